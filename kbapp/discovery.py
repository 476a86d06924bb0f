from collections.abc import Iterable
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType


def modules_named(name: str, apps: Iterable[str]) -> dict[str, ModuleType]:
    """The module of that name in each app that has one. kbapp's own is the one that gathers the others."""
    return {app: import_module(f"{app}.{name}") for app in apps if app != "kbapp" and find_spec(f"{app}.{name}")}
