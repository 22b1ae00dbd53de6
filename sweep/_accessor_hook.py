"""Give xarray the `sweep` accessor once it is loaded, without being the one to load it."""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType
from typing import Any


def install() -> None:
    if "xarray" in sys.modules:
        _register(import_module("xarray"))
    else:
        sys.meta_path.insert(0, _XarrayWatcher())


def _register(xarray: ModuleType) -> None:
    def accessor(cube: Any) -> Any:
        return import_module("sweep.analysis.accessor").Accessor(cube)

    if not hasattr(xarray.Dataset, "sweep"):
        xarray.register_dataset_accessor("sweep")(accessor)


class _XarrayWatcher:
    """An import finder that finds nothing itself, and adds a last step to loading xarray."""

    searching = False

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name != "xarray" or self.searching:
            return None
        self.searching = True
        try:
            spec = find_spec(name)
        finally:
            self.searching = False
        if spec is not None and spec.loader is not None:
            execute = spec.loader.exec_module

            def execute_and_register(module: ModuleType) -> None:
                execute(module)
                _register(module)

            spec.loader.exec_module = execute_and_register  # type: ignore[method-assign]
        return spec
