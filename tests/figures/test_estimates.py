"""Figures draw splitting's estimates apart from what is counted."""

import numpy as np
import pytest

from sweep import figures
from sweep.figures import writing
from tests.analysis.estimates import WIDTHS, estimated_cube, logarithmic


def squares(ax):
    points = np.concatenate([line.get_xydata() for line in ax.lines if line.get_marker() == "s"])
    return points[np.isfinite(points).all(axis=1)]


def test_the_failure_curve_goes_on_in_open_squares():
    drawing = figures.plot_failure(estimated_cube())
    curve = np.column_stack([WIDTHS, logarithmic(WIDTHS)])[3:]
    np.testing.assert_allclose(squares(drawing.axes[0]), [*curve, (400, 1e-9), (280, 1e-5)])
    assert drawing.axes[0].get_ylim()[0] < curve[-1, 1]
    assert "certify nothing" in drawing.caption
    assert (drawing.numbers.quantity == "failure probability by splitting").sum() == 4


@pytest.mark.parametrize("epsilon", [(1e-9, 1e-5, 0.2), (1e-9, 1e-5)])
def test_the_smallest_width_goes_on_in_open_squares(epsilon):
    cube = estimated_cube(epsilon=epsilon).assign(lambda_min_g=("dataset", [0.1]))
    drawing = figures.plot_threshold(cube)
    np.testing.assert_allclose(squares(drawing.axes[-1]), [(1e5, 280), (1e9, 400)])
    assert "certify nothing" in drawing.caption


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
    assert [path.stem for path in written.figures] == ["laws"]
    assert "Estimated failure probability" in written.report.read_text("utf-8")
