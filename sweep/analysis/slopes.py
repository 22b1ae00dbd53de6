"""Least-squares slopes through groups of points, each group with an intercept of its own."""

from dataclasses import dataclass

import numpy as np

from sweep.core.arrays import Booleans, Floats, Integers

#: Values of x that differ by less than this are the same, and give no slope.
RESOLUTION = 1e-9


@dataclass(frozen=True, eq=False)
class Fit:
    """The points are the last axis of `y`, and those whose x or y is not finite are left out."""

    x: Floats  #: (point,)
    members: Floats  #: (point, group): 1 where the point is in the group

    @classmethod
    def within(cls, x: Floats, *fixed: Floats | Integers) -> "Fit":
        """A fit among the points that agree in each of `fixed`."""
        keys, group = np.unique(np.transpose(fixed), axis=0, return_inverse=True)
        return cls(x, np.eye(len(keys))[group.ravel()])

    def slope(self, y: Floats) -> Floats:
        """NaN where x does not vary within any group."""
        return (self._weights(y) * np.where(np.isfinite(y), y, 0)).sum(axis=-1) * self._defined(y)

    def line(self, y: Floats) -> Floats:
        """The fitted value at each point of one set, or NaN where the point is not `used`."""
        used, slope = self.used(y), self.slope(y)
        offsets = np.where(used, y, 0) - slope * np.where(used, self.x, 0)
        intercepts = offsets @ self.members / np.maximum(used @ self.members, 1)
        return np.where(used, self.members @ intercepts + slope * self.x, np.nan)

    def used(self, y: Floats) -> Booleans:
        """The points that lie in groups that give a slope."""
        informative = (self._weights(y) != 0) @ self.members > 0
        return self._usable(y) & (informative @ self.members.T > 0)

    def enclosure(self, y: Floats, low: Floats, high: Floats) -> tuple[Floats, Floats]:
        """The least and the largest slope while each point stays between `low` and `high`."""
        weights, defined = self._weights(y), self._defined(y)
        sides = [weights > 0, weights < 0]
        least, most = (
            (weights * np.select(sides, ends)).sum(axis=-1) for ends in ([low, high], [high, low])
        )
        return least * defined, most * defined

    def _usable(self, y: Floats) -> Booleans:
        return np.isfinite(y) & np.isfinite(self.x)

    def _defined(self, y: Floats) -> Floats:
        return np.where(self._weights(y).any(axis=-1), 1.0, np.nan)

    def _weights(self, y: Floats) -> Floats:
        """The slope is the sum of the points with these weights."""
        usable, x = self._usable(y), np.nan_to_num(self.x)
        means = (usable * x) @ self.members / np.maximum(usable @ self.members, 1)
        centred = usable * (x - means @ self.members.T)
        centred = np.where(np.abs(centred) > RESOLUTION, centred, 0)
        spread = (centred**2).sum(axis=-1, keepdims=True)
        return centred / np.where(spread > 0, spread, 1)
