import pytest

from tests.cli.commands import SPEC, sweep


@pytest.fixture(scope="package")
def finished(tmp_path_factory):
    """The spec of a small study, its store, and the result of running it."""
    spec = tmp_path_factory.mktemp("cli") / "small study.toml"
    spec.write_text(SPEC, encoding="utf-8")
    result = sweep("run", spec, "--workers", 1)
    return spec, spec.with_suffix(".zarr"), result


@pytest.fixture
def spec(finished):
    return finished[0]


@pytest.fixture
def store(finished):
    return finished[1]


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
