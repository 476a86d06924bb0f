import pytest

from catalog.marc import stored
from catalog.marc.reading import frames
from tests.catalog.marc.samples import outcomes, raw, shown, titled, titles

ONE, TWO, THREE = titled(b"One"), titled(b"Two"), titled(b"Three")
REBUILT = "The directory did not fit the fields, and was rebuilt from them."


def test_frames_keep_position_offset_and_bytes_and_skip_padding(file_of):
    path = file_of(b"\xef\xbb\xbf", ONE, b"\r\n", TWO, b"\x00\x00  \x1a")

    assert [(each.position, each.offset, each.data) for each in frames(path)] == [(1, 3, ONE), (2, len(ONE) + 5, TWO)]
    assert [frame.position for frame in frames(path, start=1)] == [2]


@pytest.mark.parametrize(
    ("damaged", "repair"),
    [
        (b"00004" + TWO[5:], "wrong record length"),
        (b"%05d" % len(TWO + THREE) + TWO[5:], "wrong record length"),
        (b"     " + TWO[5:], "wrong record length"),
        (TWO[:12] + b"00031" + TWO[17:], "wrong base address"),
        (TWO[:10] + b"  " + TWO[12:20] + b"45zz" + TWO[24:], "Leader/10-11"),
        (TWO[:23] + TWO[24:], "The leader had 23 characters"),
        (TWO.replace(b"2450008", b"2450011"), REBUILT),
        (TWO[:-1], "missing record terminator"),
        (TWO[:-2] + b"\x1d", "last field's missing terminator"),
    ],
)
def test_damaged_structure_is_repaired_and_reported(file_of, damaged, repair):
    first, second, third = outcomes(file_of(ONE, damaged, THREE))

    assert (first.data, second.data, third.data) == (ONE, TWO, THREE)
    assert repair in " ".join(second.repairs)
    assert first.repairs == third.repairs == ()


@pytest.mark.parametrize(
    ("damaged", "error"),
    [
        (TWO[:-4], "TruncatedRecordError"),
        (TWO[:30], "TruncatedRecordError"),
        (b"not a record\x1d", "MalformedRecordError"),
        (TWO.replace(b"Two", b"T\x1e\x1e\x1e\x1eo"), "MalformedRecordError"),
    ],
)
def test_an_unreadable_record_costs_no_other(file_of, damaged, error):
    assert titles(file_of(ONE, damaged, THREE, damaged)) == ["One", error, "Three", error]


def test_a_directory_out_of_data_order_is_trusted(file_of):
    swapped = ONE[:24] + ONE[36:48] + ONE[24:36] + ONE[48:]

    [parsed] = outcomes(file_of(swapped))

    assert (shown(parsed.record), parsed.repairs) == ([("245", "10$aOne"), ("001", "1")], ())


@pytest.mark.parametrize("sizes", [[12_000, 10], [9_000] * 13])
def test_fields_and_records_past_the_limits_are_kept_whole(file_of, sizes):
    fields = [("500", b"  $a" + b"x" * size) for size in sizes]
    data = raw(*fields)
    if len(data) > 99_999:
        data = b"99999" + data[6:]

    oversize, following = outcomes(file_of(data, ONE))

    assert shown(stored.decode(oversize.data)) == [(tag, text.decode()) for tag, text in fields]
    assert REBUILT in oversize.repairs
    assert following.data == ONE


@pytest.mark.parametrize(
    ("tag", "written", "kept", "repair"),
    [
        ("CAT", b"  $aAleph", "  $aAleph", None),
        ("0 2", b"  $a1", "  $a1", "not valid in MARC"),
        ("651", b"0$aPlace", "0 $aPlace", "missing indicators"),
        ("520", b"  goes on", "  $agoes on", "outside any subfield"),
        ("520", b"goes on", "  $agoes on", "outside any subfield"),
        ("020", b"  $$a1", "  $a1", "no code or text"),
        ("035", b"  $ (X)1", "  $a(X)1", "no valid code"),
        ("500", b"  $aa\x00b", "  $aab", "(U+0000) were removed"),
        ("500", b"  $aa\r\nb", "  $aa b", "were made a blank"),
        ("500", b"\\\x14$aa", "  $aa", "in the indicators"),
        ("008", b"96\\\\s\x14", "96  s ", "made blanks"),
    ],
)
def test_odd_fields_keep_their_data(file_of, tag, written, kept, repair):
    [parsed] = outcomes(file_of(raw(("001", b"1"), (tag, written), ("900", b"  $ax"))))

    assert shown(parsed.record)[1] == (tag, kept)
    assert repair in parsed.repairs[0] if repair else parsed.repairs == ()
