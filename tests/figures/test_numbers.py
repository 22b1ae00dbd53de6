"""What is on the axes, and in the table beside them, is what the analyses say."""

import numpy as np
import pytest
from matplotlib.markers import CARETDOWN
from numpy.testing import assert_allclose, assert_array_equal

from sweep import InputError, Verdict, analysis, figures
from sweep.core.deciding.verdict import StopReason
from sweep.figures.view import table
from sweep.figures.writing import dataset_figures
from tests.analysis.cubes import cube_of, failing, fill
from tests.figures.reading import bars, colours, curve, line, marked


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
    "one width": (lambda cube: cube.sel(width=4), "threshold phase gram movement proof"),
    "no failures": (no_failures, "horizon anatomy"),
    "only failures": (only_failures, "threshold anatomy"),
    "unfinished": (unfinished, ""),
    "only errors": (
        only_errors,
        "threshold horizon loss rate anatomy gram movement training proof",
    ),
    "diverged": (lambda cube: cube.sel(eta=1e6), "threshold phase rate movement training proof"),
}


#: These draw replays, which made-up verdicts do not change.
REPLAYED = {"rate", "gram", "movement", "training", "proof"}


@pytest.mark.parametrize("kind", KINDS)
def test_each_figure_is_drawn_or_refused_with_a_reason(cube, kind):
    change, expected = KINDS[kind]
    cube, refused = change(cube), []
    for name, plot in dataset_figures(1.0).items():
        if kind.endswith("failures") and name in REPLAYED:
            continue
        try:
            drawing = plot(cube)
        except figures.Unsupported as reason:
            assert str(reason).endswith(".")
            refused.append(name)
        else:
            assert len(drawing.numbers)
            assert all(ax.has_data() or ax.texts for ax in drawing.axes)
            assert "nan" not in drawing.caption.split()
    assert refused == expected.split()


def test_a_caption_explains_no_mark_that_is_absent(cube):
    clean = no_failures(cube)
    clean.verdict.loc[{"width": 4}] = Verdict.FAILS
    clean.preprocessing[:] = "a long log"
    for plot in (figures.plot_failure, figures.plot_threshold, figures.plot_phase):
        text = plot(clean).caption
        for absent in (
            "arrowhead",
            "triangle",
            "Undecided",
            "slope",
            "splitting",
            "no tile",
            "log",
        ):
            assert absent not in text.split() and f"{absent} " not in text
    assert "arrowhead" in figures.plot_failure(clean.sel(width=[32, 256])).caption
    assert "Undecided runs (1 of" in figures.plot_failure(unfinished(clean)).caption


@pytest.mark.parametrize("kind", ["one width", "no failures", "only failures", "unfinished"])
def test_failure(cube, kind):
    cube = KINDS[kind][0](cube)
    drawing = figures.plot_failure(cube, confidence=0.9)
    expected = table(analysis.failure_probability(cube.sel(eta=0.3), confidence=0.9))
    expected, [ax] = expected[expected.runs > 0], drawing.axes

    columns = ["width", "runs", "estimate", "lower", "upper"]
    rows = drawing.numbers.query("quantity == 'failure probability'")
    assert_array_equal(rows[columns], expected[columns])
    assert_array_equal(marked(ax, "o"), expected[["width", "estimate"]])
    assert_array_equal(bars(ax), [expected.lower, expected.upper])

    # The bracket is that of the whole grid, as `sweep threshold` gives it, and covers no bar.
    smallest = analysis.smallest_width(curve(cube), confidence=0.9).sortby("epsilon", False)
    ends = ["estimate", "lower", "upper"]
    rows = drawing.numbers.query("quantity == 'smallest width'")
    assert_array_equal(rows[ends].T, smallest[ends].to_dataarray())
    [strip] = ax.child_axes
    drawing.figure.draw_without_rendering()
    assert strip.bbox.y0 > ax.bbox.y1
    assert_array_equal(
        marked(strip, "o", filled=True)[:, 0], smallest.estimate[np.isfinite(smallest.estimate)]
    )


def test_with_many_seeds_a_width_without_failures_is_an_upper_bound():
    cube = fill(cube_of(failing([150, 10, 0], 200)), samples=4, dim=4, eta_absolute=0.1)
    [ax] = figures.plot_failure(cube).axes
    assert ax.get_yscale() == "log"
    assert_array_equal(marked(ax, "o"), [[16, 0.75], [32, 0.05]])
    # The triangle is on the axis, where it cannot read as a rise, under a bar up to the bound.
    assert_array_equal(marked(ax, "v"), [[64, ax.get_ylim()[0]]])
    assert bars(ax)[1, -1] == analysis.failure_probability(cube).upper.min()


def test_the_smallest_width_has_a_tick_and_a_cut_interval_has_an_arrow():
    cube = cube_of(failing([200, 70, 19, 1, 0], 240), width=[16, 64, 96, 128, 512], epsilon=(0.1,))
    [ax] = figures.plot_failure(fill(cube, samples=4, dim=4, eta_absolute=0.1)).axes
    assert 96 in ax.get_xticks()
    assert_array_equal(marked(ax, CARETDOWN), [[128, ax.get_ylim()[0]]])


@pytest.mark.parametrize("plot", [figures.plot_failure, figures.plot_threshold, figures.plot_phase])
def test_a_headline_says_how_many_failures_were_never_seen(cube, plot):
    cube = no_failures(cube)
    cube.verdict.loc[{"width": 4}], cube.first_violation.loc[{"width": 4}] = Verdict.FAILS, 1
    assert "inferred" not in plot(cube).caption
    run = {"width": 32, "eta": 0.3, "seed": 0}
    cube.verdict.loc[run], cube.stop_reason.loc[run] = Verdict.FAILS, StopReason.CONVERGED
    assert "1 is inferred from that rate, with no crossing seen (1 of 1 at" in plot(cube).caption


@pytest.mark.parametrize("plot", [figures.plot_threshold, figures.plot_events])
def test_the_theorem_comes_with_its_step_size(cube, plot):
    cube = cube.sel(eta=[0.3])
    for log10, words in (-7, "1.0e-7, so it does not cover"), (0, "1.0e0, and these runs keep"):
        cube.log10_eta_max[:] = log10
        assert f"step size of at most {words}" in plot(cube).caption


def test_phase_tells_an_estimate_from_a_certified_width():
    cube = cube_of(failing([[[150, 150], [19, 0], [0, 0]]], 200), eta=[0.1, 0.3], epsilon=(0.1,))
    [ax] = figures.plot_phase(fill(cube, samples=4, dim=4, eta_absolute=0.1)).axes
    frames = {(*each.get_center().round(), each.get_linestyle()) for each in ax.patches}
    assert frames == {(1, 0, ":"), (2, 0, "-"), (1, 1, "-")}


def test_a_caption_says_how_the_data_were_made(both):
    text = figures.plot_failure(both.sel(dataset=["larger"])).caption
    assert "random unit inputs, normal labels" in text and "one hidden ReLU layer" in text
    assert "normal labels" not in figures.plot_failure(both.assign_coords(dataset=[*"ab"])).caption


def test_datasets_are_overlaid_under_their_names(both):
    drawing = figures.plot_failure(both.assign_coords(dataset=["_a $b$", "c"]))
    [ax] = drawing.axes
    assert [text.get_text() for text in ax.get_legend().texts] == [r" _a \$b\$", "c"]
    expected = analysis.failure_probability(both.sel(eta=0.3)).estimate
    assert_array_equal([marked(ax, marker)[:, 1] for marker in "os"], expected)
    with pytest.raises(InputError, match="up to 6 datasets"):
        figures.plot_failure(cube_of(failing(np.zeros((7, 2, 1)), 5)))


def test_the_rate_and_the_confidence_reach_the_figure_and_its_caption(cube):
    drawing = figures.plot_failure(cube, rate=2.5, confidence=0.8)
    expected = analysis.failure_probability(curve(cube), rate=2.5, confidence=0.8)
    assert_array_equal(drawing.numbers.upper[:3], expected.upper)
    for words in ("2.5 times the rate", "6 samples in 5 dim", "η = 0.3", "20 seeds", "80% conf"):
        assert words in drawing.caption


@pytest.mark.parametrize("name", dataset_figures(1.0))
def test_each_figure_refuses_a_fixed_interval_on_a_searched_cube(cube, name):
    with pytest.raises(InputError, match="A search chose"):
        dataset_figures(1.0)[name](cube.assign_coords(adaptive=True), interval="fixed")


@pytest.mark.parametrize("interval", ["anytime", "fixed"])
def test_the_interval_reaches_the_numbers(cube, interval):
    drawing = figures.plot_failure(cube, interval=interval)
    assert ("confidence sequences" in drawing.caption) == (interval == "anytime")
    expected = analysis.failure_probability(curve(cube), interval=interval)
    assert_array_equal(drawing.numbers.upper[:3], expected.upper)


def test_a_bracket_between_two_grid_widths_is_drawn_from_one_to_the_other(cube):
    cube = no_failures(cube)
    cube.verdict.loc[{"width": 4}] = Verdict.FAILS
    [strip] = figures.plot_failure(cube).axes[0].child_axes
    assert {tuple(each.get_segments()[0][:, 0]) for each in strip.collections} == {(4, 32)}
    assert_array_equal(bars(figures.plot_threshold(cube).axes[1]), [[4, 4], [32, 32]])
    assert figures.plot_events(cube).axes[1].texts[0].get_text() == "32 (above 4, at most 32)"


def test_no_width_is_drawn_for_an_epsilon_that_the_seeds_cannot_resolve(cube):
    cube = no_failures(cube).isel(seed=[0, 1])
    [strip] = figures.plot_failure(cube).axes[0].child_axes
    assert not marked(strip, "o", filled=True).size
    with pytest.raises(figures.Unsupported, match="too few"):
        figures.plot_threshold(cube)


def test_horizon(cube):
    [ax] = figures.plot_horizon(cube.sel(width=[4])).axes
    steps, share = line(ax, "Width 4")
    runs = curve(cube).sel(width=4)
    assert_array_equal(share, analysis.failure_by_step(runs, steps).estimate)
    assert share[-1] == analysis.failure_by_step(runs).estimate[-1] > 0
    # The curve ends where the envelope reaches the floor.
    assert (1 - runs.eta_absolute * runs.decay) ** steps[-1] == pytest.approx(1e-20, 0.5, 0)
    limit = analysis.failure_probability(curve(cube).sel(width=4))
    assert_array_equal(bars(ax).ravel(), [limit.lower, limit.upper])


def test_phase_has_one_named_row_for_each_eta_and_none_across_the_limit(cube):
    cube = unfinished(cube)
    [ax] = figures.plot_phase(cube).axes
    expected = analysis.failure_probability(cube).isel(dataset=0)
    assert_array_equal(colours(ax), expected.estimate.T)
    assert [tick.get_text() for tick in ax.get_yticklabels()] == ["0.3", "$10^{6}$"]
    assert (ax.get_yticks().tolist(), line(ax, "Stability limit")[1, 0]) == ([0, 1], 0.5)


def test_events_rise_with_what_is_bad_like_the_failures_beside_them(cube):
    left, right = figures.plot_events(cube).axes
    cube = curve(cube).sel(epsilon=0.5)
    expected = analysis.event_frequencies(cube)
    for event in expected.event.values:
        [name] = [each.get_label() for each in left.lines if event in each.get_label()]
        missed = 1 - expected.estimate.sel(event=event)
        assert name.startswith("Never") == (not missed.any())
        assert_array_equal(line(left, name)[1], missed if missed.any() else [])
    assert_array_equal(line(left, "Its run fails")[1], analysis.failure_probability(cube).estimate)
    widths = np.log10([analysis.smallest_width(cube).estimate, expected.concentration_width])
    assert_allclose([bar.get_width() for bar in right.patches], [*widths, *cube.log10_width_min])


def test_the_proof_is_not_drawn_where_the_theorem_does_not_apply(cube):
    cube.applies[:], cube.binding[:], cube.log10_width_min[:] = False, "the reason", np.nan
    with pytest.raises(figures.Unsupported, match="does not apply: the reason"):
        figures.plot_events(cube)
    assert len(figures.plot_threshold(cube).axes) == 1
