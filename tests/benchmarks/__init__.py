"""Benchmarks: each module with a `measure(tiny)` that gives rows is a topic."""

from pathlib import Path


def topics():
    modules = sorted(Path(__file__).parent.glob("[a-z]*.py"))
    return [path.stem for path in modules if "\ndef measure(" in path.read_text(encoding="utf-8")]
