"""Public names that are imported on first use, so that a program pays only for those that it needs."""

import sys
from importlib import import_module
from typing import Any


def find(package: str, name: str, homes: tuple[str, ...]) -> Any:
    """For a `package`'s `__getattr__`: one of its `__all__`, which is one of the modules `homes`, or is in one."""
    if name in vars(owner := sys.modules[package])["__all__"]:
        for home in [name] if name in homes else homes:
            module = import_module(f".{home}", package)
            if name == home or hasattr(module, name):
                return vars(owner).setdefault(name, module if name == home else getattr(module, name))
    raise AttributeError(f"module {package!r} has no attribute {name!r}")
