import sweep
from tests.engine.studies import study


def test_a_plan_counts_runs_and_writes_nothing(client, tmp_path):
    fresh = sweep.plan(study(), tmp_path / "s")
    assert (fresh.runs, fresh.done, fresh.missing) == (48, 0, 48)
    assert min(fresh.cpu_seconds, fresh.task_bytes, fresh.store_bytes) > 0
    assert not list(tmp_path.iterdir())

    sweep.run(study(), tmp_path / "s", client, progress=False)
    assert sweep.plan(study(), tmp_path / "s").cpu_seconds == 0
    grown = sweep.plan(study(seeds=20), tmp_path / "s")
    assert (grown.runs, grown.done, grown.missing) == (80, 48, 32)


def test_a_plan_notes_unstable_step_sizes_and_too_few_seeds():
    unstable, *_, seeds = sweep.plan(study(eta=[0.2, 30, 60]) | {"train": {}}).notes
    assert "η from 30 up is beyond its stability limit" in unstable
    assert seeds.startswith("12 seeds cannot certify ε = 0.1")
    assert sweep.plan(study(seeds=100)).notes[-1].startswith("100 seeds can certify")
