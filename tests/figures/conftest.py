import pytest

import sweep

#: Mathtext, HTML, LaTeX, a spreadsheet and a path would each take a part of this for a command.
AWKWARD = r"=$\é_1$ <b>5%/[x]"


@pytest.fixture(scope="session")
def store(tmp_path_factory):
    """Real runs on both sides of the transition, and of the stability limit."""
    path = tmp_path_factory.mktemp("figures") / "study.zarr"
    sphere = {"kind": "sphere", "samples": 6, "dim": 5}
    spec = {
        "grid": {"width": [4, 32, 256], "eta": [0.3, 1e6], "epsilon": [0.2, 0.5], "seeds": 20},
        "datasets": {AWKWARD: sphere, "larger": sphere | {"samples": 8}},
    }
    sweep.run(spec, path, workers=1, progress=False)
    return path


@pytest.fixture(scope="session")
def both(store):
    return sweep.open_cube(store).load()


@pytest.fixture
def cube(both):
    return both.sel(dataset=[AWKWARD]).copy(deep=True)
