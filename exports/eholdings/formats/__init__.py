"""The formats that packages and titles can be exported in, one a module.

sink = Sink(out, scratch)
FORMATS["csv"].write([Table.of(holdings, ["titleName", "url"])], sink)
"""

from exports.eholdings.formats.base import Format, Sink
from exports.eholdings.formats.csv import Csv
from exports.eholdings.formats.folio import Folio
from exports.eholdings.formats.kbart import Kbart
from exports.eholdings.formats.marc import Marc
from exports.eholdings.formats.xlsx import Xlsx

__all__ = ["FORMATS", "Format", "Sink"]

FORMATS: dict[str, Format] = {each.name: each() for each in (Csv, Xlsx, Kbart, Folio, Marc)}
