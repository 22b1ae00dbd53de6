import re
from pathlib import Path
from pkgutil import resolve_name

TESTS = Path(__file__).parents[1]


def test_the_manuals_map_of_the_paper_names_functions_and_tests_that_exist():
    page = (TESTS.parent / "docs/paper.md").read_text(encoding="utf-8")
    rows = re.findall(r"\| `([\w.]+)` \| `(\S+)::(\w+)` \|", page)
    assert len(rows) == page.count("::") > 0
    for function, file, test in rows:
        assert callable(resolve_name(f"sweep.{function}"))
        assert f"def {test}(" in (TESTS / file).read_text(encoding="utf-8")
