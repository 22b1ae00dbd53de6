"""Figures of all of training, from a study whose runs stopped at their verdicts."""

import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

import sweep
from sweep import InputError, Verdict, analysis, figures
from sweep.engine import full_runs, replay_cost
from sweep.figures.writing import _jobs
from tests.figures.reading import curve, line, marked, solid


@pytest.fixture
def runs(cube):
    return curve(full_runs.full_runs(cube, 0.3).cube)


@pytest.fixture
def descents(monkeypatch):
    """The (width, η) of each run that is trained from here on."""
    calls, descend = [], full_runs.descend

    def counted(problem, start, eta, options):
        calls.append((len(start.output), eta))
        return descend(problem, start, eta, options)

    monkeypatch.setattr(full_runs, "descend", counted)
    monkeypatch.setattr(full_runs, "_outcomes", {})
    return calls


def test_where_most_runs_fail_their_losses_are_seen_to_cross_the_envelope(cube):
    drawing = figures.plot_loss(cube.sel(width=[4]))
    [ax], first = drawing.axes, curve(cube).sel(width=4, seed=range(10))
    (start, end), (top, bottom) = line(ax, "Envelope")
    assert (start, top, bottom) == (0, 1, pytest.approx(1e-20, rel=0.5))
    above = [run[-1, 1] > bottom and run[-1, 0] == end for run in solid(ax)]
    assert above == first.first_violation.notnull().values.tolist()
    assert sum(above) > 5
    assert_array_equal(marked(ax, "|")[:, 0], first.first_violation.dropna("seed"))
    assert "the first 10 seeds of each width, whatever the verdict" in drawing.caption


def test_the_runs_that_are_not_replayed_are_drawn_up_to_their_verdicts(cube):
    drawing = figures.plot_loss(cube.sel(width=[4]), replays=1)
    [ax], first = drawing.axes, curve(cube).sel(width=4, seed=range(10))
    ends = [run[-1, 0] for run in solid(ax)]
    assert ends[0] > first.steps[0] and ends[1:] == first.steps.values[1:].tolist()
    assert len(marked(ax, "|")) + len(marked(ax, "o")) == (first.verdict == Verdict.FAILS).sum()
    assert "The first is replayed to the end" in drawing.caption


def test_a_run_that_stops_above_the_floor_has_an_end_mark(cube):
    [ax] = figures.plot_loss(cube.sel(width=[256]), replays=1).axes
    ends = np.array([run[-1] for run in solid(ax)])
    stopped = ends[ends[:, 1] > 1e-20]
    assert len(stopped)
    assert_array_equal(marked(ax, "s"), stopped)


def test_a_small_study_still_gets_one_replay_of_each_width(cube, monkeypatch):
    monkeypatch.setattr(replay_cost, "STARTING_CYCLES", 0)
    assert replay_cost.affordable_seeds(cube.isel(seed=[0, 1]), 0.3) == 1


def test_a_large_family_pays_for_the_replays_of_the_datasets_beside_it(both, monkeypatch):
    monkeypatch.setattr(replay_cost, "FREE_CYCLES", 0)
    monkeypatch.setattr(replay_cost, "STARTING_CYCLES", 0)
    lone = both.isel(dataset=[0])
    cube = both.isel(dataset=[0, *[1] * 6]).assign_coords(dataset=[lone.dataset.item(), *"abcdef"])
    cube["family"] = "dataset", ["", *["draws"] * 6]
    [rate] = [plot for _, name, plot in _jobs(cube, 1.0, None) if name.endswith("-rate")]
    assert rate.keywords["replays"] > 3 * replay_cost.affordable_seeds(lone, 0.3) > 0


def test_every_width_is_measured_at_the_same_step(cube):
    data, full = curve(cube), full_runs.full_runs(cube, 0.3, seeds=1)
    assert len(np.unique(data.steps.sel(seed=0))) == 3
    x, y = data.x.dropna("sample", how="all"), data.y.dropna("sample")
    for width in cube.width.values:
        run = sweep.train(x, y, width=width, eta=0.3, steps=int(full.last_step))
        moved = np.linalg.norm(run.weights.hidden - run.start.hidden, axis=1).max()
        assert full.cube.weight_movement_final.sel(width=width).item() == pytest.approx(moved, 1e-3)
    assert f"after step {full.last_step:,.0f}" in figures.plot_movement(cube, replays=1).caption


@pytest.mark.parametrize(
    ("plot", "panel", "label", "name"),
    [
        (figures.plot_gram, 2, r"$\mathcal{G}$", "drift_g_final"),
        (figures.plot_movement, 1, "Activations", "flipped_share_final"),
    ],
)
def test_a_power_law_is_fitted_to_the_medians_that_are_drawn(cube, runs, plot, panel, label, name):
    ax = plot(cube, interval="fixed").axes[panel]
    slope = analysis.width_slopes(runs, name, interval="fixed")
    words = "{}, slope {:.2f} ({:.2f} to {:.2f})".format(
        label, *map(xr.DataArray.item, slope.values())
    )
    drawn = line(ax, words.replace("-", "−"))
    expected = analysis.diagnostic_quantiles(runs, name, 0.5).estimate.squeeze()
    assert_array_equal(drawn, [cube.width, expected])
    assert_allclose(np.polyfit(*np.log(solid(ax)[0]).T, 1), np.polyfit(*np.log(drawn), 1))


def test_two_widths_get_no_slope(cube):
    assert "slope" not in figures.plot_movement(cube.sel(width=[32, 256]), replays=1).caption


def test_the_rate_has_a_median_between_its_runs(cube, runs):
    [ax] = figures.plot_rate(cube).axes
    expected = analysis.rate_quantiles(runs, 0.5).estimate_high.squeeze()
    assert_array_equal(solid(ax)[0][:, 1], expected)
    # Most runs of the narrowest width never converge, so their rate is only bounded.
    assert (marked(ax, "v", filled=False)[-1, 0], marked(ax, "o")[-1, 0]) == (4, 256)
    assert 1 < expected[-1] < line(ax, "Infinite width")[1, 0] == curve(cube).rate_infinite_width
    assert len(marked(ax, ".")) + len(marked(ax, "1")) == (runs.rate_high >= 0).sum()
    assert len(marked(ax, "1")) >= (np.isinf(runs.rate_low) & (runs.rate_high >= 0)).sum() > 0
    assert sum(len(each.get_segments()) for each in ax.collections) == 3  # No median looks exact.


def test_training_and_the_proof(cube, runs):
    probes, drawn = line(figures.plot_training(cube).axes[1], "Width 256")
    expected = analysis.diagnostic_quantiles(runs, "weight_movement_probe", 0.5).estimate
    assert_array_equal(drawn, expected.sel(width=256).squeeze()[1 : len(probes) + 1])
    assert probes[-1] == runs.steps.max()

    [ax] = figures.plot_proof(cube).axes
    moved = analysis.proof_trajectory(runs.sel(epsilon=0.5), 0.5)
    moved = moved.sel(quantity="weight_movement", quantile=0.5)
    ratio = line(ax, "Movement / radius of Proposition 4.2")[1]
    assert_allclose(ratio, moved.estimate.max("probe") / moved.radius)


def test_only_what_is_drawn_is_replayed_and_only_once(cube, descents):
    for plot in (figures.plot_loss, figures.plot_rate, figures.plot_training):
        plot(cube, replays=2)
    assert sorted(descents) == [(width, 0.3) for width in (4, 4, 32, 32, 256, 256)]


def test_the_seeds_are_the_first_that_count_whatever_their_verdicts(cube):
    cube.verdict.loc[{"width": 4, "seed": 1}] = Verdict.PENDING
    cube.verdict.loc[{"width": 32, "seed": 0}] = Verdict.ERROR
    masked = cube.assign(verdict=cube.verdict.where((cube.width < 256) | (cube.seed > 4)))
    verdict = curve(full_runs.full_runs(masked, 0.3, seeds=2).cube).verdict
    assert [each.dropna("seed").seed.values.tolist() for each in verdict] == [[0], [0, 1], [5, 6]]
    assert verdict.sel(width=32, seed=0) == Verdict.ERROR


def test_replays_that_would_cost_more_than_a_tenth_of_the_study_must_be_asked_for(
    cube, descents, monkeypatch
):
    monkeypatch.setattr(replay_cost, "FREE_CYCLES", 0)
    monkeypatch.setattr(replay_cost, "STARTING_CYCLES", 0)
    assert 1 <= replay_cost.affordable_seeds(cube, 0.3) <= 0.1 * 2 * 20
    few = cube.isel(seed=[0, 1])
    with pytest.raises(figures.Unsupported, match="--replays 1"):
        figures.plot_rate(few)
    assert "as far as they are stored" in figures.plot_loss(few).caption
    assert not descents
    assert figures.plot_rate(few, replays=1).numbers.runs.max() == 1
    with pytest.raises(InputError, match="replays must be"):
        figures.plot_rate(few, replays=-1)


def test_a_copy_without_the_data_says_so(cube, descents):
    for copy in (cube.drop_vars("x"), cube.assign(x=cube.x * np.nan)):
        with pytest.raises(figures.Unsupported, match="replay needs"):
            figures.plot_rate(copy)


def test_starts_from_another_stream_are_not_passed_off_as_the_stored_runs(cube, descents):
    cube.loss_initial[:] *= 1.001
    for plot in (figures.plot_movement, figures.plot_anatomy):
        with pytest.raises(figures.Unsupported, match="other random starts"):
            plot(cube)
    drawing = figures.plot_gram(cube)
    assert [text.get_text() for text in drawing.axes[2].texts] == ["Not measured"]
    assert not drawing.numbers.quantity.str.endswith("final").any()
    assert not descents


def test_a_study_that_did_not_stop_early_is_drawn_from_all_its_runs(cube, descents):
    cube.attrs["study"] = cube.attrs["study"].replace('"stop_early": true', '"stop_early": false')
    cube.flipped_share_final[:] = 0
    drawing = figures.plot_movement(cube)
    assert set(drawing.numbers.runs) == {20} and not descents
    assert [text.get_text() for text in drawing.axes[1].texts] == ["Zero"]


def test_the_anatomy_is_that_of_the_replay(cube):
    drawing = figures.plot_anatomy(cube)
    seen = sweep.failed_seeds(cube.sel(eta=[0.3])).dropna(subset="first_violation")
    first = seen[seen.width == seen.width.max()].iloc[0]
    again = sweep.replay(cube, width=first.width, eta=0.3, seed=first.seed)
    left, centre, right = drawing.axes
    (steps, loss), (_, limit) = line(left, "Width"), line(left, "Envelope")
    assert_array_equal(loss, again.run.loss[steps.astype(int)] / again.run.loss[0])
    assert steps[loss > limit].tolist() == [first.first_violation]
    assert (
        centre.get_yticklabels()[0].get_text() == f"Row {again.rows[again.explanation.carriers[0]]}"
    )
    assert_array_equal([bar.get_width() for bar in right.patches], again.explanation.rates)
    assert set(figures.plot_anatomy(cube, width=4).numbers.width) == {4}
    with pytest.raises(InputError, match="No run fails there"):
        figures.plot_anatomy(cube, seed=99)
