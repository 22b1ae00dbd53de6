"""Studies that leap, or that ask for a fit, through the engine, the store and the reports."""

import pytest

import sweep
from sweep import InputError, StopReason
from sweep.figures import write_figures
from sweep.tables.answer import answer
from sweep.tables.results import failure_table, threshold_table
from tests.engine.studies import assert_same_runs, study

LEAPING = study(width=[16, 256], eta=[1e-7]) | {"train": {"method": "leap"}}
FITTING = study(width=[2, 8, 64], eta=[0.3]) | {
    "train": {},
    "success": {"kind": "fit", "tolerance": 1e-3, "steps": 300},
}


def words(text):
    return " ".join(text.split())


@pytest.fixture(scope="module")
def leapt(client, tmp_path_factory):
    store = tmp_path_factory.mktemp("leapt") / "s"
    sweep.run(LEAPING, store, client, progress=False)
    return store


@pytest.fixture(scope="module")
def fitted(client, tmp_path_factory):
    store = tmp_path_factory.mktemp("fitted") / "s"
    sweep.run(FITTING, store, client, progress=False)
    return store


def test_leaps_give_the_same_bits_for_any_number_of_workers(leapt):
    cube = sweep.open_cube(leapt)
    assert cube.steps.max() > 10**9
    assert_same_runs(sweep.run(LEAPING, workers=1, progress=False), cube)
    assert sweep.replay(leapt, width=16, seed=3).identical


def test_a_leap_study_names_its_method_and_claims_no_proof(leapt, tmp_path):
    cube = sweep.open_cube(leapt)
    assert cube.attrs["method"] == "leap"
    assert (cube.stop_reason == StopReason.EXTRAPOLATED).any()
    assert ((cube.stop_reason != StopReason.PROVED) | (cube.steps <= 16)).all()
    written = write_figures(cube, tmp_path)
    captions = [figure.with_suffix(".txt").read_text("utf-8") for figure in written.figures]
    tables = [table(cube).attrs["caption"] for table in (failure_table, threshold_table)]
    assert len(captions) > 5
    assert all("advanced by leaps" in words(text) for text in (answer(cube), *tables, *captions))


def test_a_store_never_mixes_methods_or_meanings_of_success(leapt, fitted, tmp_path):
    with pytest.raises(InputError, match='method = "leap", not "exact"'):
        sweep.run(LEAPING | {"train": {}}, leapt)
    longer = FITTING | {"success": FITTING["success"] | {"steps": 400}}
    with pytest.raises(InputError, match=r"in 300 steps.*not.*in 400 steps"):
        sweep.run(longer, fitted)
    with pytest.raises(InputError, match="method"):
        sweep.merge([leapt, fitted], tmp_path / "both")


def test_probabilities_and_reports_follow_the_fit(fitted, tmp_path):
    cube = sweep.open_cube(fitted)
    reached = cube.loss_final <= 1e-3 * (cube.y**2).mean("sample")
    assert 0 < reached.mean() < 1
    assert (sweep.failure_probability(cube).failures == (~reached).sum("seed")).all()
    assert (cube.steps.where(reached) < 300).any()
    assert "under 0.001 times the mean squared label within 300 steps" in words(answer(cube))
    assert sweep.replay(fitted, width=64, seed=0).identical

    written = write_figures(cube, tmp_path)
    assert "needs the theorem's envelope" in written.skipped["rate"]
    for figure in written.figures:
        assert "envelope" not in figure.with_suffix(".txt").read_text("utf-8")
    assert "stays under the envelope" not in written.report.read_text("utf-8")


@pytest.mark.parametrize(
    "analysis",
    [
        sweep.rate_quantiles,
        sweep.violation_quantiles,
        sweep.failure_by_step,
        lambda cube: sweep.smallest_width(cube, rate=0.5),
    ],
)
def test_what_needs_the_envelope_says_so(fitted, analysis):
    with pytest.raises(InputError, match="needs the theorem's envelope"):
        analysis(sweep.open_cube(fitted))


@pytest.mark.parametrize("spec", [LEAPING, FITTING], ids=["leap", "fit"])
def test_a_search_closes_its_bracket(spec, client):
    grid = spec["grid"] | {"width": [2, 8, 32, 128, 512], "seeds": 60, "epsilon": [0.4]}
    cube = sweep.search(spec | {"grid": grid}, client=client, factor=4, progress=False)
    bracket = sweep.smallest_width(cube)
    assert 2 < bracket.upper <= 4 * bracket.lower


@pytest.mark.parametrize(
    ("tables", "cause"),
    [
        ({"train": {"method": "leaps"}}, "'exact' or 'leap'"),
        ({"success": {"kind": "fit", "steps": 9}}, "needs both"),
        ({"success": {"tolerance": 0.1}}, 'need kind = "fit"'),
        ({"success": FITTING["success"] | {"tolerance": 1e-30}}, "between 1e-20"),
        ({"train": {"rates": [2]}}, "rates belong to the envelope"),
        ({"train": {"max_steps": 5}}, "ends at its own `steps`"),
    ],
)
def test_a_spec_that_contradicts_itself_is_refused(tables, cause):
    with pytest.raises(InputError, match=cause):
        sweep.load_spec(FITTING | tables)
