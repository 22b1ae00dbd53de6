"""Parts of a cube on several threads give what one loop over them would."""

import threading
import warnings

import numpy as np
import pytest
import xarray as xr

from sweep.cube import parts
from sweep.cube.parts import in_threads, parts_of

CUBE = xr.Dataset({"value": (("width", "seed"), np.arange(60).reshape(5, 12))})
PARTS = parts_of(CUBE, ["width", "seed"], lambda part: part.value.size <= 3)


@pytest.fixture(autouse=True)
def three_threads(monkeypatch):
    monkeypatch.setattr(parts, "THREADS", 3)


def test_results_keep_their_order_when_the_first_part_ends_last():
    third_ended = threading.Event()

    def values(part):
        found = part.value.values.ravel().tolist()
        if 0 in found:
            assert third_ended.wait(60)
        if 6 in found:
            third_ended.set()
        return found

    assert [value for found in in_threads(values, PARTS) for value in found] == list(range(60))


def test_only_a_few_parts_are_read_ahead_and_an_error_ends_the_rest():
    begun = []

    def fail(part):
        begun.append(part)
        raise KeyError("damaged")

    with pytest.raises(KeyError, match="damaged"):
        list(in_threads(fail, PARTS))
    assert len(begun) == 4 < len(PARTS)


def test_the_threads_get_the_callers_settings_and_leave_its_filters_alone():
    def setting(part):
        warnings.simplefilter("ignore")
        return np.geterr()["divide"]

    filters = list(warnings.filters)
    with np.errstate(divide="ignore"):
        assert set(in_threads(setting, PARTS)) == {"ignore"}
    assert warnings.filters == filters
