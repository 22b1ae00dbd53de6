"""A first spec for a data file, as `sweep init --data` writes it.

All guessing about a file belongs here, where the user sees each guess and can edit it.
"""

from sweep.drafting.draft import Draft, draft_for

__all__ = ["Draft", "draft_for"]
