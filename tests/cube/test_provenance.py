import json

import pytest

from sweep.core.fingerprints import code_version, stream_digest
from sweep.cube import merge, provenance, survey
from sweep.errors import InputError
from tests.cube.checks import files_of
from tests.cube.studies import complete, fill, study


def test_the_store_records_the_code_and_the_stream():
    cube, *_ = fill(None, study())
    assert json.loads(cube.attrs["versions"])["numerical code"] == code_version()
    assert json.loads(cube.attrs["study"])["stream"] == stream_digest()


def test_another_stream_can_neither_resume_nor_join_a_store(store, tmp_path, request):
    complete(store, study())
    before = files_of(store)
    request.getfixturevalue("other_stream")
    with pytest.raises(InputError, match="other random starts"):
        complete(store, study(seeds=6))
    with pytest.raises(InputError, match="other random starts"):
        survey(store, study(), study().load_datasets())
    complete(tmp_path / "other", study(width=[16]))
    with pytest.raises(InputError, match="random stream"):
        merge(tmp_path / "other", store)
    assert files_of(store) == before
    assert (
        merge(store, tmp_path / "copy").attrs["study"]
        == json.loads(before[store / "zarr.json"])["attributes"]["study"]
    )


def test_other_code_is_recorded_through_a_resume_and_a_merge(store, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setitem(provenance.installed_versions(), "numerical code", "0.0+older")
        complete(store, study())
    for cube in (merge(store, tmp_path / "copy"), fill(store, study(seeds=6))[0]):
        assert (
            json.loads(cube.attrs["versions"])["numerical code"] == f"0.0+older, {code_version()}"
        )
