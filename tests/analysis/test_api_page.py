import inspect
import re
from pathlib import Path

import pytest

import sweep

PAGE = (Path(__file__).parents[2] / "docs" / "api.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", sweep.__all__)
def test_the_page_has_each_public_name_with_its_parameters(name):
    assert f"`sweep.{name}" in PAGE
    if inspect.isfunction(function := getattr(sweep, name)):
        shown = re.search(rf"`sweep\.{name}\((.*?)\)`", PAGE, re.DOTALL)[1]
        parameters = re.findall(r"(?:^|,\s+)([a-z_]+)", shown)
        assert parameters == list(inspect.signature(function).parameters)
