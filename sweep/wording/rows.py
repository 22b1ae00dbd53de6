"""Samples by the numbers that the user knows them by."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

#: A list names at most this many samples.
MOST_NAMED = 6


@dataclass(frozen=True)
class RowNames:
    """Names a dataset's samples by their rows in its source, or by their order if those are lost.

    >>> RowNames([4, 9, 30]).of([2, 0]), RowNames(None).of([1])
    ('rows 4 and 30', 'sample 2')
    """

    rows: Sequence[int] | None

    @property
    def noun(self) -> str:
        return "sample" if self.rows is None else "row"

    def number(self, position: int) -> int:
        return position + 1 if self.rows is None else self.rows[position]

    def of(self, positions: Iterable[int]) -> str:
        """The samples at these positions. Of a long list, the first are named."""
        numbers = [self.number(position) for position in positions]
        words = [str(number) for number in sorted(numbers[:MOST_NAMED])]
        if len(numbers) > MOST_NAMED:
            words.append(f"{len(numbers) - MOST_NAMED:,} more")
        if len(words) == 1:
            return f"{self.noun} {words[0]}"
        return f"{self.noun}s {', '.join(words[:-1])} and {words[-1]}"

    @property
    def caveat(self) -> str:
        """A sentence to add where the numbers are not the source's."""
        if self.rows is not None:
            return ""
        return (
            "Samples are counted from 1 in the cube's order; run the study again to get the row "
            "numbers of their source."
        )
