"""Figures draw splitting's estimates apart from what is counted."""

import numpy as np
import pytest

from sweep import figures
from sweep.figures import writing
from tests.analysis.estimates import WIDTHS, estimated_cube, logarithmic
from tests.figures.reading import marked


def test_the_failure_curve_goes_on_in_open_markers():
    drawing = figures.plot_failure(estimated_cube())
    [ax], curve = drawing.axes, np.column_stack([WIDTHS, logarithmic(WIDTHS)])[3:]
    np.testing.assert_allclose(marked(ax, "o", filled=False), curve)
    assert ax.get_ylim()[0] < curve[-1, 1]
    assert [text.get_text() for text in ax.child_axes[0].texts][1:] == [
        "ε = 1e-5: ≈ 280",
        "ε = 1e-9: ≈ 400",
    ]
    assert "certify nothing" in drawing.caption


def test_the_rare_curve_is_straight_on_its_linear_axis():
    drawing = figures.plot_rare(estimated_cube())
    [ax] = drawing.axes
    assert (ax.get_xscale(), ax.get_yscale()) == ("linear", "log")
    assert marked(ax, "o")[:, 0].tolist() == WIDTHS.tolist()
    [(widths, heights)] = [each.get_data() for each in ax.lines if len(each.get_xdata()) == 2]
    np.testing.assert_allclose(widths, -18 * np.log(heights), rtol=0.03)
    tenfold = -np.diff(widths).item() / np.diff(np.log10(heights)).item()
    assert f"tenfold with every {tenfold:.0f} more neurons" in drawing.caption
    with pytest.raises(figures.Unsupported, match="sweep rare"):
        figures.plot_rare(estimated_cube().isel(width=[0, 1]))


@pytest.mark.parametrize("epsilon", [(1e-9, 1e-5, 0.2), (1e-9, 1e-5)])
def test_the_smallest_width_goes_on_in_open_squares(epsilon):
    cube = estimated_cube(epsilon=epsilon).assign(lambda_min_g=("dataset", [0.1]))
    drawing = figures.plot_threshold(cube)
    np.testing.assert_allclose(marked(drawing.axes[-1], "s"), [(1e5, 280), (1e9, 400)])
    assert "certify nothing" in drawing.caption and "triangle" not in drawing.caption


def test_the_laws_are_drawn_with_their_verdict():
    drawing = figures.plot_laws(estimated_cube())
    (line,) = (each for each in drawing.axes[0].lines if "supported" in each.get_label())
    assert line.get_label().startswith("Logarithm")
    np.testing.assert_allclose(line.get_ydata(), 18 * np.log(line.get_xdata()), rtol=0.05)
    with pytest.raises(figures.Unsupported, match="sweep rare"):
        figures.plot_laws(estimated_cube().isel(width=[0, 1]))


def test_the_report_has_the_laws_and_the_table_of_estimates(tmp_path, monkeypatch):
    monkeypatch.setattr(writing, "dataset_figures", lambda rate: {})
    written = figures.write_figures(estimated_cube(), tmp_path)
    assert [path.stem for path in written.figures] == ["rare", "laws"]
    assert "Estimated failure probability" in written.report.read_text("utf-8")
