import sweep
from tests.cube.test_s3 import bucket  # noqa: F401
from tests.engine.studies import assert_same_runs, study


def test_a_study_grows_on_s3_though_its_workers_have_no_keys(client, undisturbed, bucket):  # noqa: F811
    sweep.run(study(width=[32], seeds=5), f"{bucket}/engine.zarr", client, progress=False)
    events = []
    sweep.run(study(), f"{bucket}/engine.zarr", client, progress=events.append)
    assert events[-1].done == 48 - 10
    assert_same_runs(sweep.open_cube(f"{bucket}/engine.zarr"), undisturbed)
