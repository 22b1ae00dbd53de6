"""Figures of families and of redrawn datasets."""

import pytest

import sweep
from sweep import figures
from sweep.figures import writing

SPHERE = {"kind": "sphere", "samples": 4, "dim": 5}


@pytest.fixture(scope="module")
def drawn():
    spec = {
        "grid": {"width": [2, 16, 128], "eta": [0.3, 0.6], "epsilon": [0.4, 0.5], "seeds": 12},
        "datasets": {
            "a": SPHERE | {"samples": [3, 5], "seed": range(6)},
            "fresh": SPHERE | {"redraw": True},
        },
    }
    return sweep.run(spec, workers=1, progress=False).load()


def test_the_curve_and_the_quantiles_are_those_of_the_analyses(drawn):
    family = drawn.sel(dataset=drawn.family == "a-m5", eta=[0.3], epsilon=[0.4])
    drawing, estimates = figures.plot_draws(family), sweep.smallest_width(family).estimate
    curve = drawing.numbers.dropna(subset="share")
    assert curve.share.tolist() == [(estimates <= width).mean() for width in (2, 16, 128)]
    quantiles = drawing.numbers.dropna(subset="quantile").estimate
    assert (
        quantiles.tolist()
        == sweep.smallest_width_quantiles(family).estimate.squeeze().values.tolist()
    )
    assert "a-m5 (6 random draws of m = 5" in drawing.caption
    with pytest.raises(sweep.InputError, match="shows one family"):
        figures.plot_draws(drawn)


def test_a_family_is_one_point_against_the_samples(drawn):
    assert figures.plot_scaling(drawn).numbers.dataset.tolist() == ["a-m3", "fresh", "a-m5"]
    assert figures.plot_scaling(drawn, "inverse_eigenvalue").numbers.draws.tolist() == [3] * 4


def test_a_large_family_gets_two_figures_in_the_report(drawn, tmp_path, monkeypatch):
    monkeypatch.setattr(writing, "dataset_figures", lambda rate: {"failure": figures.plot_failure})
    monkeypatch.setattr(writing, "comparisons", lambda rate: {})
    written = figures.write_figures(drawn.sel(dataset=drawn.family != "a-m3"), tmp_path)
    stems = [path.stem for path in written.figures]
    assert stems == ["a-m5-draws", "a-m5-predictor", "fresh-failure"]
    assert "Smallest width over the draws" in written.report.read_text("utf-8")


@pytest.mark.parametrize("name", writing.dataset_figures(1.0))
def test_a_redrawn_dataset_is_drawn_without_the_constants_of_one_draw(drawn, name):
    plot, fresh = writing.dataset_figures(1.0)[name], drawn.sel(dataset="fresh")
    if name in ("proof", "events"):
        with pytest.raises(figures.Unsupported, match="each seed draws its own data"):
            plot(fresh)
    else:
        drawing = plot(fresh)
        assert "each seed draws its own data" in drawing.caption
        assert "nan" not in drawing.caption and "= -" not in drawing.caption
        labels = [label for ax in drawing.axes for label in ax.get_legend_handles_labels()[1]]
        assert not {"Infinite width", "Stability limit"} & set(labels)
        assert ("Envelope" in labels) == (name == "anatomy")  # which shows one run
