"""Tell MARC-8 from Windows-1252, whose accented letters have the bytes of MARC-8's accents.

The same five bytes are "Pérez" in one and "Přez" in the other. One record often cannot tell, but its file can.
The patterns show bytes as Latin-1 does, so MARC-8's "é" is "âe" here.
"""

import re
from typing import NamedTuple

MARC8, WINDOWS = "marc-8", "cp1252"
# A file is in one encoding if that has this many times the other's signs.
CLEAR_LEAD = 4

# Accents before a capital or a vowel; then ś, ç, ñ, ḥ and t͡s; then ł, ø, © and £.
_MARC8 = re.compile(
    r"[à-þ][A-Z]|[âåæè][aeiouy]|[áä][ao]|áe(?!n?z)|ã[aiu]|ã[eo][a-rt-z]"
    r"|â[sz]|âc(?![hl])|ð[cs]|[aeiou]än|ò[dhkstvz]|ë..?ì"
    r"|[a-zA-Z][±²¸§][a-z]|(?<!\S)Ã(?![a-zA-Z])|¹\d"
)
# Bytes that MARC-8 lacks; accents that would stand on no letter or an unlikely one; capitals, © and degrees.
_WINDOWS = re.compile(
    r"[\x80-\x87\x8a-\x8c\x8f-\xa0¯»¾¿É-ßüýÿ]|[à-þ](?=[à-þ]{2}|[ -%'-@]|$)"
    r"|[àáäèêîø][b-df-hj-mp-tv-xz]|ç[aou]|ö[bcfgmpr]|é[abfimopqvx]|[Á-Æ][a-z]|(?<![\w-])©|\d°"
)
_ACCENT = re.compile("[à-þ]")
_SUBFIELD_CODE = re.compile("\x1f.")


class Signs(NamedTuple):
    """How many spellings speak for each encoding."""

    marc8: int = 0
    windows: int = 0
    accents: int = 0  # in either

    @property
    def encoding(self) -> str:
        """Of a file, or "" if it is mixed. Accents with none of MARC-8's usual spellings are not MARC-8's."""
        if self.marc8 > self.windows * CLEAR_LEAD:
            return MARC8
        return WINDOWS if self.windows > self.marc8 * CLEAR_LEAD or (self.accents and not self.marc8) else ""


def signs(data: bytes, earlier: Signs | None = None) -> Signs:
    text = _foreign_words(data)
    counts = (len(pattern.findall(text)) for pattern in (_MARC8, _WINDOWS, _ACCENT))
    return Signs(*map(sum, zip(counts, earlier or Signs(), strict=True)))


def doubtful_word(data: bytes) -> bytes:
    """The word that looks least like MARC-8."""
    words = _foreign_words(data).split(" ")
    return next(filter(_WINDOWS.search, words), words[0]).encode("latin-1")


def _foreign_words(data: bytes) -> str:
    """Those of the fields, or lines, that are neither UTF-8 nor in MARC-8's other alphabets."""
    fields = [field for field in data.replace(b"\n", b"\x1e").split(b"\x1e") if not field.isascii()]
    text = b" ".join([field for field in fields if 0x1B not in field and not is_utf8(field)]).decode("latin-1")
    return " ".join([word for word in _SUBFIELD_CODE.sub(" ", text).split(" ") if not word.isascii()])


def is_utf8(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return True
