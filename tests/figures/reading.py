"""Read numbers back from matplotlib's axes."""

import numpy as np
from matplotlib.collections import LineCollection, QuadMesh


def line(ax, label):
    [found] = [each for each in ax.lines if each.get_label().startswith(label)]
    return np.array(found.get_data(), dtype=float).reshape(2, -1)


def marked(ax, marker, filled=None):
    """(point, 2): all that is drawn with this marker."""
    lines = [each for each in ax.lines if each.get_marker() == marker]
    lines = [each for each in lines if filled in (None, each.get_mfc() != "white")]
    points = np.concatenate([np.empty((0, 2)), *(each.get_xydata() for each in lines)])
    return points[np.isfinite(points).all(axis=1)]


def solid(ax):
    """The points of each solid line that has no markers."""
    lines = [each for each in ax.lines if (each.get_marker(), each.get_ls()) == ("None", "-")]
    return [each.get_xydata() for each in lines if len(each.get_xdata())]


def bars(ax):
    """The ends of the first set of vertical bars."""
    first = next(each for each in ax.collections if isinstance(each, LineCollection))
    return np.array([segment[:, 1] for segment in first.get_segments() if len(segment)]).T


def colours(ax):
    [mesh] = [each for each in ax.collections if isinstance(each, QuadMesh)]
    return mesh.get_array().filled(np.nan)


def curve(cube):
    return cube.sel(eta=0.3).isel(dataset=0)
