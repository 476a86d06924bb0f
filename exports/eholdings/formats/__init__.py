"""The formats that packages and titles can be exported in. Each module here registers one.

sink = Sink(out, scratch)
FORMATS["csv"].write([Table.of(holdings, ["titleName", "url"])], sink)
"""

from importlib import import_module
from pkgutil import iter_modules

from exports.eholdings.formats.base import CHANGE, DEFAULT_FORMAT, FORMATS, Format, Sink

__all__ = ["CHANGE", "DEFAULT_FORMAT", "FORMATS", "Format", "Sink"]

for module in iter_modules(__path__):
    import_module(f"{__name__}.{module.name}")
