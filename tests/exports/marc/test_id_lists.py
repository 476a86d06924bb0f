import gzip
import random
import zipfile
from uuid import UUID

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from catalog.search.lists import id_lists
from catalog.search.lists.uuids import as_uuid, as_uuids

A, B, C = (str(UUID(int=0xABCDEF << 100 | number)) for number in range(3))


def read(path):
    return [
        (line, as_uuid(text) or text)
        for batch in id_lists.read(path, id_lists.PassedOver())
        for line, text in zip(batch.lines, batch.ids, strict=True)
    ]


@pytest.mark.parametrize(
    ("text", "entries"),
    [
        (f"{A}\n{B}", [(1, A), (2, B)]),
        (f'\ufeff"{A.upper()}"\r\n\r\n  {B} \r\n', [(1, A), (3, B)]),
        (f"{{{A}}}\n'{B.replace('-', '')}\nurn:uuid:{C}", [(1, A), (2, B), (3, C)]),
        (f"Instance UUID\n{A}", [(2, A)]),
        (f"instanceId,title\n{A},Emma", [(2, A)]),
        (f"Weeding list for May 2024\n\nTitle;999 ff $i\nEmma;{A}\nUntitled", [(4, A), (5, "")]),
        (f"Emma\t{A}\t{B}\nPersuasion\t{B}\t{C}", [(1, A), (2, B)]),
        (f"No,ID,Instance\n1,7,{A}\n2,8,{B}", [(2, A), (3, B)]),
        (f"{A},{B},{C}", [(1, A), (1, B), (1, C)]),
        (f"{A},{B}\n{C},{A},\n{B}", [(1, A), (1, B), (2, C), (2, A), (3, B)]),
        (f"{A} {B}\n{C}; {A}", [(1, A), (1, B), (2, C), (2, A)]),
        (f"UUID\n{A}\t{B[1:]}\t{C}", [(2, A), (2, B[1:]), (2, C)]),
        (f'Title,UUID\nEmma,"{A}\n{B}"', [(2, A), (2, B)]),
        (f"Instance UUID,Holdings UUID\n{A},{B}", [(2, A)]),
        ("in9,in10\n999 1000", [(1, "in9"), (1, "in10"), (2, "999"), (2, "1000")]),
        ("n  79021164;no2001012345\n85 000002", [(1, "n  79021164"), (1, "no2001012345"), (2, "85 000002")]),
        ("9912345678,1984\nin001,12", [(1, "9912345678"), (2, "in001")]),
        (f"not-a-uuid\n{A}", [(1, "not-a-uuid"), (2, A)]),
        ("Title,LCCN\nEmma,n  79021164", [(2, "n  79021164")]),
        ("Title,Control number\nEmma,007", [(2, "007")]),
        ("in001,Emma\nin002,Record", [(1, "in001"), (2, "in002")]),
        ("MMS ID\n991", [(2, "991")]),
        (f"Instances\n{A}", [(2, A)]),
        ("001\n002\n003", [(1, "001"), (2, "002"), (3, "003")]),
        ("001\nocm123", [(2, "ocm123")]),
        ("OCLC\n64758.0\n1.05", [(2, "64758"), (3, "1.05")]),
        ('Title,ISBN\nEmma,"080442957X; 9780141439587"', [(2, "080442957X"), (2, "9780141439587")]),
        (",in001\n,in002", [(1, "in001"), (2, "in002")]),
    ],
)
def test_ids_are_found_as_people_save_them(tmp_path, text, entries):
    (tmp_path / "ids").write_text(text)

    assert read(tmp_path / "ids") == entries


def test_a_workbook_and_a_gzipped_utf16_file(tmp_path):
    book = openpyxl.Workbook()
    for row in (["Title", "HRID"], ["Emma", 12345], ["Persuasion", "in7"]):
        book.active.append(row)
    book.save(tmp_path / "book")
    (tmp_path / "packed").write_bytes(gzip.compress("Title\tHRID\nEmma\t12345\nCafé\tin7".encode("utf-16")))

    assert read(tmp_path / "book") == read(tmp_path / "packed") == [(2, "12345"), (3, "in7")]


@given(st.uuids(), st.sampled_from([str, lambda u: u.hex, lambda u: u.urn, lambda u: f"{{{u}}}".upper()]))
def test_every_spelling_of_a_uuid_is_the_same_uuid(uuid, spell):
    assert as_uuid(spell(uuid)) == str(uuid)
    assert as_uuid(spell(uuid)[:-2]) == ""


@pytest.mark.parametrize("odd", ["", A[:-1] + "g", "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx", f"{A}\n{B}", A + "0"])
def test_one_odd_id_among_plain_uuids_is_noticed(odd):
    assert as_uuids([A, odd, B]) == [A, "", B]


def test_reading_goes_on_after_the_ids_that_are_done_even_in_a_later_file(tmp_path):
    with zipfile.ZipFile(tmp_path / "ids", "w") as archive:
        archive.writestr("first", "ID\n1\n2")
        archive.writestr("second", "ID\n3\n4")

    assert [(batch.sheet, batch.ids) for batch in id_lists.read(tmp_path / "ids", id_lists.PassedOver(), skip=3)] == [
        ("second", ["4"])
    ]


@pytest.mark.parametrize("seed", range(20))
def test_no_id_is_lost_however_a_list_is_spread_over_lines(tmp_path, seed):
    pick = random.Random(seed)
    make = pick.choice([lambda: str(UUID(int=pick.getrandbits(128))), lambda: f"in{pick.randrange(10**8):08}"])
    lines = [[make() for _ in range(pick.choice([1, 1, 2, 7]))] for _ in range(300)]
    text = "\n".join(pick.choice([",", ", ", ";", " ", "\t", "|"]).join(ids) for ids in lines)
    (tmp_path / "ids").write_text(text)

    assert read(tmp_path / "ids") == [(number, each) for number, ids in enumerate(lines, 1) for each in ids]
