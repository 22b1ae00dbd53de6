import pytest

import sweep
from sweep.engine.clusters import ClusterChoice
from tests.engine.studies import study


@pytest.fixture(scope="package")
def client():
    with ClusterChoice(workers=2).connect(most_runs=2, run_bytes=0) as pool:
        pool.client.wait_for_workers(2)
        yield pool.client


@pytest.fixture(scope="package")
def undisturbed(client):
    return sweep.run(study(), client=client, progress=False).load()
