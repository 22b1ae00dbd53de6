"""Figures that compare widths across ε and datasets draw exactly what they fit."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from sweep import InputError, analysis, figures
from sweep.analysis.crossing import crossing_widths
from sweep.core.options import RunOptions
from sweep.figures.writing import comparisons
from tests.analysis.cubes import cube_of, failing, fill
from tests.figures.reading import colours, line, marked, solid

WIDTHS = 16 * 2 ** np.arange(6)
FIT = RunOptions(max_steps=100, fit_tolerance=1e-3)


def made_up(crossings, epsilon=(0.25,), **constants):
    """Datasets whose failure probability falls like 1/width, and is 0.25 at these widths."""
    shares = (0.25 * np.reshape(crossings, (-1, 1, 1)) / WIDTHS[:, None]).clip(max=1)
    cube = cube_of(failing(np.round(400 * shares), 400), width=WIDTHS, epsilon=epsilon)
    usual = {"samples": 4, "dim": 4, "lambda_min_g": 0.1, "lambda_min_h": 0.1, "eta_absolute": 0.1}
    return fill(cube, log10_width_min=20, **usual | constants)


def slope_of(points):
    return np.polyfit(*np.log(points).T, 1)[0]


def test_the_slope_is_that_of_the_points_that_are_drawn_and_listed():
    cube = made_up([40], epsilon=(0.05, 0.1, 0.25, 0.3))
    drawing = figures.plot_threshold(cube)
    ax, slope = drawing.axes[1], analysis.scaling_exponents(cube).estimate.values[0, -1]
    points = line(ax, f"Interpolated, slope ≈ {slope:.1f} (unbounded)").T
    assert_allclose(points, drawing.numbers[["inverse_epsilon", "crossing"]])
    assert_allclose(points[:, 1], 10 * points[:, 0], rtol=0.05)
    [fitted] = solid(ax)
    assert_allclose(np.polyfit(*np.log(fitted).T, 1), np.polyfit(*np.log(points).T, 1))
    assert slope_of(points) == pytest.approx(slope)
    assert_allclose(ax.get_xticks(), [1 / 0.3, 4, 10, 20])
    assert set(ax.get_yticks()) <= set(WIDTHS)


def test_two_points_get_no_line_and_no_slope():
    two = made_up([40, 80], epsilon=(0.1, 0.25), samples=[4, 8])
    for drawing in (figures.plot_threshold(two.isel(dataset=[0])), figures.plot_scaling(two)):
        labels = [each.get_label() for ax in drawing.axes for each in ax.lines]
        assert "slope" not in " ".join([drawing.caption, *labels])
        assert not solid(drawing.axes[1])
        assert drawing.numbers.slope_estimate.isna().all()


def test_a_dataset_beyond_the_grid_is_a_triangle_and_is_not_fitted():
    drawing = figures.plot_scaling(made_up([20, 40, 80, 5000], samples=[2, 4, 8, 16]))
    ax = drawing.axes[1]
    assert slope_of(marked(ax, "o", filled=True)) == pytest.approx(
        drawing.numbers.slope_estimate[0]
    )
    assert marked(ax, "^", filled=False)[:, 0].tolist() == [16]
    assert drawing.numbers.fitted.notna().tolist() == [True, True, True, False]


def test_too_few_seeds_do_not_put_a_crossing_beyond_the_grid():
    cube = cube_of(failing([40, 0], 50), epsilon=(1e-3,))
    assert np.isnan(crossing_widths(cube).estimate.item())
    assert crossing_widths(cube.isel(width=[0])).estimate.item() == np.inf


def test_datasets_that_differ_in_both_sizes_show_no_law():
    cube = made_up([20, 40, 80], samples=[2, 4, 8], dim=[3, 5, 7], lambda_min_g=[0.3, 0.2, 0.1])
    for against in ("samples", "inverse_eigenvalue"):
        assert figures.plot_scaling(cube, against).numbers.fitted.isna().all()
    with pytest.raises(figures.Unsupported, match="samples alone"):
        comparisons(1.0)["scaling-samples"](cube)
    with pytest.raises(figures.Unsupported, match="do not differ in dim"):
        figures.plot_scaling(made_up([20, 40]), "dim")


def test_the_best_predictor_is_chosen_with_the_draws_beyond_the_grid():
    widths = np.array([4, 20, 40, 80, 160, 320, 9000])
    cube = made_up(
        widths,
        label_complexity=np.arange(1, 8),
        # This one would do as well, but for the two draws outside the grid.
        closest_cosine=[0.9, 0.2, 0.3, 0.4, 0.5, 0.6, 0.1],
    )
    drawing = figures.plot_predictor(cube)
    [ax] = drawing.axes
    assert ax.get_xlabel().startswith("Label complexity")
    assert_allclose(marked(ax, "o"), np.column_stack([range(2, 7), widths[1:-1]]), rtol=0.02)
    assert (marked(ax, "v")[0, 0], marked(ax, "^")[0, 0]) == (1, 7)
    assert "correlation is 1.00, against −0.29 for the cosine" in drawing.caption
    assert figures.plot_predictor(cube, "closest_cosine").axes[0].get_xlabel().startswith("Cosine")
    with pytest.raises(InputError, match="against is one of"):
        figures.plot_predictor(cube, "luck")
    with pytest.raises(figures.Unsupported, match="more than 5"):
        figures.plot_predictor(cube.isel(dataset=slice(5)))


@pytest.mark.parametrize("epsilon", [0.1, 0.25])
def test_a_predicted_width_is_equated_only_with_one_for_the_same_epsilon(epsilon):
    pressure = [40, 60, 50, 80, 100, 90, 300]
    measures = {"label_complexity": 1, "travel": 1, "sliding_pressure": pressure}
    cube = made_up([20, 30, 40, 60, 80, 160, 9000], (epsilon,), **measures)
    drawing = figures.plot_predictor(cube, "predicted_width")
    [ax], [rank] = drawing.axes, drawing.numbers.dropna(subset="lower").itertuples()
    assert len(solid(ax)) == (epsilon == 0.1)
    assert ax.get_xlabel().endswith("ε = 0.1") and ax.get_ylabel().endswith(f"ε = {epsilon}")
    assert -1 < rank.lower < rank.correlation <= rank.upper <= 1


def test_only_points_at_one_position_are_shifted_and_alike_in_both_panels():
    cube = made_up([20, 40, 80], samples=[2, 4, 8], lambda_min_g=[0.4, 0.1, 0.1])
    drawing = figures.plot_scaling(cube, "inverse_eigenvalue")
    above, below = ([marked(ax, m, filled=True)[0, 0] for m in "osD"] for ax in drawing.axes)
    assert above == below and above[0] == 2 and above[1] < 5 < above[2]
    assert "shifted sideways" in drawing.caption


def test_fitting_over_the_width_and_the_dimension(monkeypatch):
    cube = made_up([80, 20], samples=128, dim=[8, 2])
    with pytest.raises(figures.Unsupported, match="is a fit"):
        figures.plot_fitting(cube)
    monkeypatch.setattr("sweep.figures.view.options_of", lambda cube: FIT)
    drawing = figures.plot_fitting(cube)
    (left, right), expected = drawing.axes, analysis.failure_probability(cube).estimate.squeeze()
    assert_array_equal(colours(left), expected[::-1])
    assert [tick.get_text() for tick in left.get_yticklabels()] == ["2", "8"]
    # Width 64 is the third, and width 16 the first.
    assert line(left, "From here")[0].tolist() == [1.5, 1.5, -0.5, -0.5]
    assert_array_equal(line(right, "dim 8"), [WIDTHS / 16, expected[0]])
    assert "from 0.25 to 4 weights per sample" in drawing.caption
