"""One key of a drafted spec, with the reason for its value."""

from dataclasses import dataclass
from typing import Any

import tomlkit


@dataclass(frozen=True)
class Choice:
    key: str
    value: Any  #: None leaves the key out, and only gives the reason
    reason: str
    question: str = ""  #: where the file cannot tell, what the user should check

    @property
    def line(self) -> str:
        """The key and its value in TOML.

        >>> Choice("ignore", ['say "no"', 3], "").line
        'ignore = ["say \\\\"no\\\\"", 3]'
        """
        return "" if self.value is None else tomlkit.dumps({self.key: self.value}).strip()
