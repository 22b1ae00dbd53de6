"""What a study counts as success, and how its runs were advanced."""

from sweep.core.options import RunOptions
from sweep.wording.numbers import label

LEAPING = (
    "The runs were advanced by leaps, which agree with exact descent in distribution but not run "
    "by run."
)
NEEDS_ENVELOPE = "needs the theorem's envelope, and success in this study is a fit"


def fit_in_words(options: RunOptions) -> str:
    """What a run must do to succeed, after "to".

    >>> fit_in_words(RunOptions(max_steps=15_000, fit_tolerance=1e-5))
    'get the loss under 1e-5 times the mean squared label within 15,000 steps'
    """
    return (
        f"get the loss under {label(options.fit_tolerance or 0)} times the mean squared label "
        f"within {options.max_steps:,} steps"
    )


def method_in_words(options: RunOptions) -> str:
    """A sentence for answers and captions. Exact descent needs none."""
    return LEAPING if options.method == "leap" else ""
