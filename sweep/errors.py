"""The failures that sweep can explain in a line."""


class SweepError(Exception):
    """A failure whose message names the cause and the next step."""


class InputError(SweepError, ValueError):
    """A spec, dataset, store or argument that cannot be used as given."""
