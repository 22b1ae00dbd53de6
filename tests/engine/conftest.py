import pytest

import sweep
from sweep.engine.clusters import ClusterChoice
from tests.engine.real_cluster import RealCluster
from tests.engine.studies import faulty, study


@pytest.fixture(scope="package")
def client():
    with ClusterChoice(workers=2).connect(most_runs=2, run_bytes=0) as pool:
        pool.client.wait_for_workers(2)
        yield pool.client


@pytest.fixture(scope="package")
def undisturbed(client):
    return sweep.run(study(), client=client, progress=False).load()


@pytest.fixture
def real(tmp_path, request):
    with RealCluster(tmp_path, *getattr(request, "param", ["--no-dashboard"])) as cluster:
        yield cluster


@pytest.fixture
def script_faults(monkeypatch):
    """Make the workers that start from now on act out these faults."""

    def script(**faults):
        for name, value in faulty(**faults).items():
            monkeypatch.setenv(name, value)

    return script


@pytest.fixture
def dataset_task(monkeypatch):
    """Give even a tiny dataset a task of its own, which a worker can lose or hold up."""
    monkeypatch.setattr("sweep.engine.link.TINY", 0)
