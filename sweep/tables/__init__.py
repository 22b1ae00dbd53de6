"""Results as tables and as plain words. In every format, a user's text stays text."""

from sweep.tables.formats import readable, to_csv, to_json, to_latex, to_text
from sweep.tables.frames import tidy

__all__ = ["readable", "tidy", "to_csv", "to_json", "to_latex", "to_text"]
