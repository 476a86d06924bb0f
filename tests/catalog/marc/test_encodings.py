import pytest

from catalog.marc import framing, marc8
from catalog.marc.errors import UnknownEncodingError
from catalog.marc.formats import MARCXML, MRK
from catalog.marc.reading import frames, pack, parse, unpack
from tests.catalog.marc.samples import outcomes, titled


@pytest.mark.parametrize(
    ("data", "text"),
    [
        (b"Caf\xe2e \xa1\xe2od\xe2z", "Cafe\u0301 Ło\u0301dz\u0301"),
        (b"Vi\xf2\xe3et", "Vie\u0323\u0302t"),
        (b"\xebi\xeca \xfan\xfbg", "i\u0361a n\u0360g"),
        (b"\x88The \x89end\x8d", "\x98The \x9cend\u200d"),
        (b"last\xe2", "last\u0301"),
        (b"H\x1bb2\x1bsO", "H₂O"),
        (b"\x1b(NmIR\x1b(B!", "Мир!"),
        (b"\x1b)N\xed\xc9\xd2\x1b)!E\xe2e", "Мирe\u0301"),
        (b"\x1b(NmIR\x1fbmIR", "Мир\x1fbМир"),
        (b"\x1b$1!0!\x1b(B.", "一."),
        (b"\x1b$1!0!\x1fd1970-", "一\x1fd1970-"),
        (b"\x1b$1!0!!0\x1fbok", "一\ufffd\ufffd\x1fbok"),
        (b"Soci\x1bte", "Soci\ufffdte"),
        (b"\xe2&#x0259; u&#x0304;n &#x001F;", "ə\u0301 u\u0304n &#x001F;"),
        (b"\x1b(3G{u0654}\x1b(B", "\u0627\u0654"),
    ],
)
def test_marc8(data, text):
    assert marc8.decode(data) == text


@pytest.mark.parametrize(
    ("written", "coding", "title", "repair"),
    [
        ("Café".encode(), b"a", "Café", None),
        (b"Caf\xe2e", b" ", "Cafe\u0301", None),
        (b"&#x0E01;", b" ", "ก", None),
        ("Café".encode(), b" ", "Café", "marked as MARC-8 but is in UTF-8"),
        (b"Caf\xe2e", b"a", "Cafe\u0301", "marked as UTF-8 but is in MARC-8"),
        (b"H\x1bb2\x1bsO", b"a", "H₂O", "marked as UTF-8 but is in MARC-8"),
        ("été ".encode() + b"\xb9", b"a", "été \ufffd", "Field 245: bytes that are not valid"),
        (b"G\xe4vle \xd6st", b" ", "Gävle Öst", "encoding is uncertain"),
        (b"Caf\xe9 noir", b"a", "Café noir", "encoding is uncertain"),
        (b"Fran\xe7ois", b" ", "François", "read as Windows-1252 (“François”), not MARC-8 (“Frano\u0307is”)"),
        (b"Espa\xf1a", b" ", "España", "encoding is uncertain"),
        (b"L\xe4nder", b" ", "Länder", "encoding is uncertain"),
        (b"Emma \xa92005", b" ", "Emma ©2005", "encoding is uncertain"),
        (b"P\xe9rez", b" ", "Pérez", "read as Windows-1252 (“Pérez”), not MARC-8 (“Pr\u030cez”)"),
        (b"a\xe9ronautique", b" ", "aéronautique", "read as Windows-1252 (“aéronautique”)"),
        (b"P\xe9rez", b"a", "Pérez", "read as Windows-1252"),
        (b"Dvo\xe9r\xe2ak, Bed\xe9rich", b" ", "Dvor\u030ca\u0301k, Bedr\u030cich", None),
        (b"Caf\xe2e \xe1a Gen\xe8ve", b" ", "Cafe\u0301 a\u0300 Genv\u0308e", "Windows-1252 (“Genève”)"),
        (b"Caf&#xE9;", b"a", "Café", "Field 245: character references"),
        ("rÃ¶misch".encode(), b"a", "rÃ¶misch", "encoded twice"),
        ("São João, très âgé".encode(), b"a", "São João, très âgé", None),
    ],
)
def test_each_record_decides_its_own_encoding(file_of, written, coding, title, repair):
    [parsed] = outcomes(file_of(titled(written, coding=coding)))

    assert parsed.data == titled(title.encode())
    assert [repair in message for message in parsed.repairs] == ([True] if repair else [])


MARC8, WINDOWS = b"Caf\xe2e M\xe8uller", "Café à Genève".encode("cp1252")


@pytest.mark.parametrize(
    ("written", "others", "title", "is_doubted"),
    [
        (b"a\xe9ronautique", WINDOWS, "aéronautique", True),
        (b"Sk\xe5ee", WINDOWS, "Skåee", True),
        (b"Sk\xe5ee", MARC8, "Ske\u0304e", False),
        (b"Bene\xe9s", MARC8, "Benes\u030c", True),
        (b"\xa2rnsbo", MARC8, "Ørnsbo", False),
        (b"Link\xf6ping", MARC8, "Linköping", True),
        (b"\xd6stersund", MARC8, "Östersund", True),
    ],
)
@pytest.mark.parametrize("place", [0, 10], ids=["first", "last"])
def test_the_file_settles_what_a_record_cannot(file_of, monkeypatch, written, others, title, is_doubted, place):
    monkeypatch.setattr(framing, "CHUNK_SIZE", 200)
    records = [titled(others, coding=b" ")] * 10
    records.insert(place, titled(written, coding=b" "))

    parsed = parse(unpack(pack(list(frames(file_of(*records)))))[place])

    assert parsed.data == titled(title.encode())
    assert ["encoding is uncertain" in message for message in parsed.repairs] == [True] * is_doubted


def test_a_frame_that_an_earlier_release_packed_is_read():
    data = titled(b"Caf\xe2e", coding=b" ")
    [frame] = unpack(b'[[1,0,%d,"marc","",0,""]]\n' % len(data) + data)

    assert parse(frame).data == titled("Cafe\u0301".encode())


def test_a_code_page_must_be_named(file_of):
    path = file_of(titled("Основы химии".encode("cp1251"), coding=b" "))

    assert isinstance(outcomes(path)[0], UnknownEncodingError)
    assert outcomes(path, encoding="cp1251")[0].data == titled("Основы химии".encode())


def test_naming_a_code_page_spares_the_records_in_utf8(file_of):
    path = file_of(titled("Основы".encode("cp1251")) + titled("Основы".encode()))

    assert [(parsed.data, parsed.repairs) for parsed in outcomes(path, encoding="cp1251")] == [
        (titled("Основы".encode()), ()),
        (titled("Основы".encode()), ("The record is in UTF-8, not Cyrillic (Windows-1251), and was read as that.",)),
    ]


@pytest.mark.parametrize("format", [MRK, MARCXML])
def test_marc8_escapes_are_decoded_in_text_formats_too(file_of, format):
    [parsed] = outcomes(file_of(format.document([titled(b"?!")]).replace(b"?!", b"\x1b(NmIR\x1b(B")))

    assert parsed.data == titled("Мир".encode())


@pytest.mark.parametrize(
    ("written", "title"),
    [("rÃ¶misch â€” Ã‰", "römisch — É"), ("Mèunchen, Lesabâendio", "Mu\u0308nchen, Lesabe\u0301ndio")],
)
def test_double_encoding_is_undone_on_request(file_of, written, title):
    [parsed] = outcomes(file_of(titled(written.encode())), repair_double_encoding=True)

    assert parsed.data == titled(title.encode())
    assert parsed.repairs == ("The text had been encoded twice; the second encoding was undone.",)
