"""What is on the axes, and in the table beside them, is what the analyses say."""

import numpy as np
import pytest
from matplotlib.collections import LineCollection, QuadMesh
from numpy.testing import assert_allclose, assert_array_equal

from sweep import InputError, Verdict, analysis, figures
from sweep.figures.writing import dataset_figures


def line(ax, label):
    [found] = [each for each in ax.lines if each.get_label().startswith(label)]
    return np.array(found.get_data(), dtype=float).reshape(2, -1)


def is_bars(collection):
    return isinstance(collection, LineCollection)


def bars(ax):
    """The ends of the first set of vertical bars."""
    first = next(filter(is_bars, ax.collections))
    return np.array([segment[:, 1] for segment in first.get_segments() if len(segment)]).T


def colours(ax):
    [mesh] = [each for each in ax.collections if isinstance(each, QuadMesh)]
    return mesh.get_array().filled(np.nan)


def curve(cube):
    return cube.sel(eta=0.3).isel(dataset=0)


def no_failures(cube):
    cube.verdict[:], cube.first_violation[:] = Verdict.HOLDS, np.nan
    cube.rate_low[:], cube.rate_high[:] = 2, 3
    return cube


def only_failures(cube):
    cube.verdict[:], cube.first_violation[:] = Verdict.FAILS, 1
    cube.rate_low[:], cube.rate_high[:] = -np.inf, 0.5
    return cube


def unfinished(cube):
    cube.verdict.loc[{"width": 4, "seed": 11}] = Verdict.PENDING
    cube.verdict.loc[{"width": 32, "seed": 2}] = Verdict.ERROR
    cube.verdict.loc[{"width": 256, "eta": 0.3}] = Verdict.PENDING
    return cube


def only_errors(cube):
    cube.verdict[:] = Verdict.ERROR
    return cube


# Each kind of cube, and the figures that it cannot support.
KINDS = {
    "whole": (lambda cube: cube, ""),
    "one width": (lambda cube: cube.sel(width=4), "threshold phase proof gram movement"),
    "no failures": (no_failures, "horizon"),
    "only failures": (only_failures, "threshold"),
    "unfinished": (unfinished, ""),
    "only errors": (only_errors, "horizon threshold loss rate proof gram movement training"),
    "diverged": (lambda cube: cube.sel(eta=1e6), "threshold phase rate"),
}


@pytest.mark.parametrize("kind", KINDS)
def test_each_figure_is_drawn_or_refused_with_a_reason(cube, kind):
    change, expected = KINDS[kind]
    cube, refused = change(cube), []
    for name, plot in dataset_figures(1.0).items():
        try:
            drawing = plot(cube)
        except figures.Unsupported as reason:
            assert str(reason).endswith(".")
            refused.append(name)
        else:
            assert len(drawing.numbers)
            assert all(ax.has_data() for ax in drawing.axes)
            assert "nan" not in drawing.caption.split()
    assert refused == expected.split()


@pytest.mark.parametrize(
    "kind", ["whole", "one width", "no failures", "only failures", "unfinished"]
)
def test_failure(cube, kind):
    cube = KINDS[kind][0](cube)
    drawing = figures.plot_failure(cube, confidence=0.9)
    expected = analysis.failure_probability(curve(cube), confidence=0.9)
    width, runs, estimate, lower, upper = np.atleast_1d(
        *(expected[name].values for name in ("width", "runs", "estimate", "lower", "upper"))
    )
    [ax], seen, unseen = drawing.axes, estimate > 0, estimate == 0

    rows = drawing.numbers.query("quantity == 'failure probability'")
    assert_array_equal(
        rows[["width", "runs", "estimate", "lower", "upper"]].T,
        np.array([width, runs, estimate, lower, upper]),
    )
    if seen.any():
        x, y = line(ax, "Estimate")
        assert_array_equal([x[y > 0], y[y > 0]], [width[seen], estimate[seen]])
        assert_array_equal(bars(ax), [np.maximum(lower[seen], ax.get_ylim()[0]), upper[seen]])
    if unseen.any():
        assert_array_equal(line(ax, "None failed"), [width[unseen], upper[unseen]])

    # The bracket is that of the whole grid, as `sweep threshold` gives it.
    smallest = analysis.smallest_width(curve(cube), confidence=0.9)
    ends = ["estimate", "lower", "upper"]
    rows = drawing.numbers.query("quantity == 'smallest width'")
    assert_array_equal(rows[ends].T, smallest[ends].to_dataarray())
    assert_array_equal(line(ax, "Smallest width"), [smallest.estimate, smallest.epsilon])


def test_the_rate_and_the_confidence_reach_the_figure_and_its_caption(cube):
    drawing = figures.plot_failure(cube, rate=2.5, confidence=0.8)
    expected = analysis.failure_probability(curve(cube), rate=2.5, confidence=0.8)
    assert_array_equal(drawing.numbers.upper[:3], expected.upper)
    assert "(m = 6, dimension 5); η = 0.3. 20 seeds per cell; rate 2.5; 80% conf" in drawing.caption


@pytest.mark.parametrize("name", dataset_figures(1.0))
def test_each_figure_takes_a_fixed_interval_unless_the_cube_was_searched(cube, name):
    plot = dataset_figures(1.0)[name]
    assert "chosen beforehand" in plot(cube, interval="fixed").caption
    with pytest.raises(InputError, match="A search chose"):
        plot(cube.assign_coords(adaptive=True), interval="fixed")


@pytest.mark.parametrize("interval", ["anytime", "fixed"])
def test_the_interval_reaches_the_numbers(cube, interval):
    drawing = figures.plot_failure(cube, interval=interval)
    assert ("confidence sequences" in drawing.caption) == (interval == "anytime")
    expected = analysis.failure_probability(curve(cube), interval=interval)
    assert_array_equal(drawing.numbers.upper[:3], expected.upper)


def test_a_bracket_between_two_grid_widths_is_drawn_from_one_to_the_other(cube):
    cube = no_failures(cube)
    cube.verdict.loc[{"width": 4}] = Verdict.FAILS
    for plot in (figures.plot_failure, figures.plot_phase):
        *_, brackets = filter(is_bars, plot(cube).axes[0].collections)
        assert {tuple(bar[:, 0]) for bar in brackets.get_segments()} == {(4, 32)}
    assert_array_equal(bars(figures.plot_threshold(cube).axes[1]), [[4, 4], [32, 32]])
    assert figures.plot_events(cube).axes[1].texts[0].get_text() == "32 (above 4, at most 32)"


def test_no_width_is_drawn_for_an_epsilon_that_the_seeds_cannot_resolve(cube):
    cube = no_failures(cube).isel(seed=[0, 1])
    assert np.isnan(line(figures.plot_failure(cube).axes[0], "Smallest width")[0]).all()
    with pytest.raises(figures.Unsupported, match="too few"):
        figures.plot_threshold(cube)


def test_horizon(cube):
    [ax] = figures.plot_horizon(cube.sel(width=[4])).axes
    steps, share = line(ax, "4")
    expected = analysis.failure_by_step(curve(cube).sel(width=4)).estimate
    assert_array_equal(share, expected.sel(step=steps))
    assert share[-1] == expected[-1] > 0
    limit = analysis.failure_probability(curve(cube).sel(width=4))
    assert_array_equal(bars(ax).ravel(), [limit.lower, limit.upper])


def test_phase(cube):
    cube = unfinished(cube)
    [ax] = figures.plot_phase(cube).axes
    expected = analysis.failure_probability(cube).isel(dataset=0)
    assert_array_equal(colours(ax), expected.estimate.T)
    assert line(ax, "Stability limit")[1, 0] == cube.stability_limit.item()
    width, eta = np.nonzero(expected.undecided.values)
    assert_array_equal(line(ax, "Some undecided"), [cube.width[width], cube.eta[eta]])


def test_threshold(cube):
    above, below = figures.plot_threshold(cube).axes
    cube = curve(cube).sortby("epsilon", ascending=False)
    assert_array_equal(
        line(below, "Measured"), [1 / cube.epsilon, analysis.smallest_width(cube).estimate]
    )
    assert_array_equal(line(above, "Theorem")[1], cube.log10_width_min.sel(result="theorem_4_3"))


def test_scaling(both):
    drawing = figures.plot_scaling(both, "samples")
    part = both.sel(eta=0.3, epsilon=0.5)
    assert_array_equal(
        line(drawing.axes[1], "Measured"), [[6, 8], analysis.smallest_width(part).estimate]
    )
    fit = analysis.scaling_exponents(part).sel(quantity="samples")
    assert_array_equal(drawing.numbers.slope_estimate, [fit.estimate] * 2)
    with pytest.raises(figures.Unsupported, match="do not differ in dim"):
        figures.plot_scaling(both, "dim")


def test_loss(cube):
    [ax] = figures.plot_loss(cube).axes
    steps, drawn = line(ax, "Width 32")
    expected = analysis.loss_quantiles(curve(cube), 0.5).sel(width=32, step=steps).squeeze()
    assert_array_equal(drawn[drawn > 0], expected.estimate_high[drawn > 0])
    assert_allclose(line(ax, "Envelope")[1], (1 - 0.3 * cube.decay.item()) ** steps)


def test_the_median_loss_ends_where_stopped_runs_would_bias_it(cube):
    cube.loss.loc[{"width": 32, "seed": slice(0, 11), "step": slice(11, None)}] = np.nan
    steps, drawn = line(figures.plot_loss(cube).axes[0], "Width 32")
    assert steps[drawn > 0].max() == 10 < steps.max()


def test_rate(cube):
    cube.rate_high[:] = cube.rate_low.values[:] = np.arange(20) / 10 + 1
    [ax] = figures.plot_rate(cube).axes
    expected = analysis.rate_quantiles(curve(cube), 0.5).squeeze()
    assert_array_equal(line(ax, "Median")[1], [1.9] * 3)
    assert_array_equal(bars(ax), [expected.lower, expected.upper])
    assert line(ax, "Infinite width")[1, 0] == curve(cube).rate_infinite_width


@pytest.mark.parametrize(
    ("plot", "panel", "label", "name"),
    [
        (figures.plot_gram, 1, r"$\mathcal{H}$", "distance_h_initial"),
        (figures.plot_gram, 2, r"$\mathcal{G}$", "drift_g_final"),
        (figures.plot_movement, 0, "Biases", "bias_movement_final"),
        (figures.plot_movement, 1, "Activations", "flipped_share_final"),
    ],
)
def test_diagnostics(cube, plot, panel, label, name):
    slope = analysis.width_slopes(curve(cube), name).estimate.item()
    drawn = line(plot(cube).axes[panel], f"{label}, slope {slope:.2f}".replace("-", "−"))
    expected = analysis.diagnostic_quantiles(curve(cube), name, 0.5).estimate.squeeze()
    assert_array_equal(drawn, [cube.width, expected])


def test_a_panel_with_nothing_to_show_says_why(cube):
    cube.flipped_share_final[:] = 0
    assert [text.get_text() for text in figures.plot_movement(cube).axes[1].texts] == [
        "Zero or diverged"
    ]


def test_training(cube):
    probes, drawn = line(figures.plot_training(cube).axes[1], "Width 256")
    expected = analysis.diagnostic_quantiles(curve(cube), "weight_movement_probe", 0.5).estimate
    assert_array_equal(drawn, expected.sel(width=256, probe=probes).squeeze())


def test_events(cube):
    left, right = figures.plot_events(cube).axes
    cube = curve(cube).sel(epsilon=0.5)
    expected = analysis.event_frequencies(cube)
    assert_array_equal(colours(left), expected.estimate.T)
    widths = np.log10([analysis.smallest_width(cube).estimate, expected.concentration_width])
    assert_allclose([bar.get_width() for bar in right.patches], [*widths, *cube.log10_width_min])


def test_proof(cube):
    [ax] = figures.plot_proof(cube).axes
    expected = analysis.proof_trajectory(curve(cube).sel(epsilon=0.5), 0.5)
    moved = expected.sel(quantity="weight_movement", quantile=0.5)
    assert_allclose(line(ax, "Movement (4.2)")[1], moved.estimate.max("probe") / moved.radius)


def test_the_proof_is_not_drawn_where_the_theorem_does_not_apply(cube):
    cube.applies[:], cube.binding[:], cube.log10_width_min[:] = False, "the reason", np.nan
    with pytest.raises(figures.Unsupported, match="does not apply: the reason"):
        figures.plot_events(cube)
    assert len(figures.plot_threshold(cube).axes) == 1
