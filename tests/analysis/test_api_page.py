import inspect
import re
from pathlib import Path

import pytest

import sweep
from sweep import analysis, figures, tables

PAGE = (Path(__file__).parents[2] / "docs" / "api.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", sweep.__all__)
def test_the_page_has_each_public_name_with_its_parameters(name):
    assert f"`sweep.{name}" in PAGE
    if inspect.isfunction(function := getattr(sweep, name)):
        shown = re.search(rf"`sweep\.{name}\((.*?)\)`", PAGE, re.DOTALL)[1]
        parameters = re.findall(r"(?:^|,\s+)([a-z_]+)", shown)
        assert parameters == list(inspect.signature(function).parameters)


@pytest.mark.parametrize("package", [analysis, figures, tables], ids=lambda each: each.__name__)
def test_each_public_function_documents_its_parameters(package):
    functions = [getattr(package, name) for name in package.__all__]
    for function in filter(inspect.isfunction, functions):
        section = inspect.getdoc(function).split("Parameters\n----------\n")[1].split("\n\n")[0]
        documented = ", ".join(re.findall(r"^\S.*", section, re.MULTILINE)).split(", ")
        assert documented == list(inspect.signature(function).parameters), function.__name__
