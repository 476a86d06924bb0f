"""One hostile string is made every name, title and note, and then looked for in every page and file."""

import csv
import io
import re
import zipfile
from urllib.parse import unquote, urljoin, urlsplit

import lxml.html
import openpyxl
from lxml import etree

from exports.eholdings.formats import FORMATS
from tests.kbapp.library import Script, fill

TEXT = "=1+1 <zz>\"' zz=1 x='\" zz=1 ../\nX-Zz: é"
LINE = TEXT.replace("\n", " ")


def crawl(browser):
    """The answer at every address that a link leads to from the home page, with one query string for each."""
    waiting, seen = ["/"], set()
    while waiting:
        url = waiting.pop()
        address = urlsplit(url)
        if address.netloc or address.scheme or (key := (address.path, bool(address.query))) in seen:
            continue
        seen.add(key)
        response = browser.get(url, follow=True)
        assert response.status_code in (200, 400), url  # Some buttons need what a form beside them holds.
        has_markup = "html" in response["Content-Type"] and response.text.strip()
        page = lxml.html.fromstring(response.text) if has_markup else None
        if page is not None:
            waiting += [urljoin(url, link) for link in page.xpath("//a/@href | //@hx-get")]
        yield url, response, page


def cells_of(name, content):
    if name.endswith(".xlsx"):
        cells = [cell for sheet in openpyxl.load_workbook(io.BytesIO(content)) for row in sheet for cell in row]
        assert "f" not in {cell.data_type for cell in cells}, name
        return [cell.value or "" for cell in cells]
    if name.endswith(".csv"):
        cells = [cell for row in csv.reader(io.StringIO(content.decode("utf-8-sig"), "")) for cell in row]
        assert [cell for cell in cells if cell.startswith("=")] == [], name
        return [cell.removeprefix("'") for cell in cells]
    if name.endswith(".xml"):
        assert not etree.fromstring(content).xpath("//*[local-name() = 'zz']"), name
        return list(etree.fromstring(content).itertext())
    if name.endswith(".zip"):
        assert all(map(is_plain_name, zipfile.ZipFile(io.BytesIO(content)).namelist()))
    return []


def is_plain_name(name):
    return re.fullmatch(r"\w[\w.-]*", name) and ".." not in name


def test_markup_formulas_quotes_nul_newlines_and_paths_stay_text(api_for, client_for, admin):
    script, browser = Script(api_for(admin)), client_for(admin)
    package, holding = fill(script, TEXT, file_name=f"../{LINE.replace('/', '')}\0.txt")
    script.upload("kbart-loads", "nul.txt", b"publication_title\ttitle_id\nNu\0l\t1\n", provider="P", package="Nul")
    script.send("exports/eholdings", holding=holding)
    for name in FORMATS:
        script.send("exports/eholdings", packages=[package], format=name)
    script.send("marc-exports", source="all", record_type="bib", format="marcxml")
    with_nul = browser.post(f"/packages/{package}/notes/new/", {"type": "Note", "title": "Nu\0l"})
    shown_in, cells = set(), {}

    for url, response, page in crawl(browser):
        assert "X-Zz" not in response.headers
        if page is not None:
            assert not page.xpath("//zz | //@zz"), url
            if LINE in page.text_content():
                shown_in.add(re.sub(r"[\da-f-]{36}|\d+", "N", urlsplit(url).path))
        elif disposition := response.get("Content-Disposition"):
            name = unquote(re.fullmatch(r"""attachment; filename(?:="|\*=utf-8'')([^"]+)"?""", disposition)[1])
            assert is_plain_name(name), url
            cells.setdefault(name.rpartition(".")[2], []).extend(cells_of(name, response.getvalue()))

    assert "Null characters are not allowed" in with_nul.text
    assert [each["title"] for each in script.get("holdings?q=nul")["items"]] == ["Nul"]
    assert shown_in >= {"/", "/jobs/", "/jobs/N/", "/packages/N/", "/holdings/N/", "/catalog/records/N/"}
    assert all(LINE in cells[extension] for extension in ("csv", "xlsx", "xml"))
    assert any(TEXT in cell for cell in cells["csv"])
