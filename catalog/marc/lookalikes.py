"""Tell MARC-8 from Windows-1252, whose accented letters have the bytes of MARC-8's accents.

The same five bytes are "Pérez" in one and "Přez" in the other. What gives an encoding away is a spelling
that the other hardly has. The patterns show bytes as Latin-1 does, so MARC-8's "é" is "âe" here.
"""

import re
from typing import NamedTuple

_VOWELS = "aeiouy"
# Each MARC-8 accent, and the small letters that some language or romanisation puts it on.
_ACCENTS = {
    "à": _VOWELS,  # hook above
    "á": _VOWELS,  # grave
    "â": _VOWELS + "cgklnrsz",  # acute
    "ã": _VOWELS + "cghjswz",  # circumflex
    "ä": _VOWELS + "n",  # tilde
    "å": _VOWELS + "lnr",  # macron
    "æ": _VOWELS + "g",  # breve
    "ç": "cefgmnsyz",  # dot above
    "è": _VOWELS,  # umlaut
    "é": "cdeglnrstz",  # caron
    "ê": "au",  # ring
    "ë": "adikptz",  # ligature, first half
    "ì": "aeghinostuz",  # ligature, second half
    "í": "dglt",  # comma above, to the right
    "î": "ou",  # double acute
    "ï": "aeimnou",  # candrabindu
    "ð": "cegklnrst",  # cedilla
    "ñ": "aeiou",  # ogonek
    "ó": "dhlstz",  # two dots below
    "ô": "lr",  # ring below
    "õ": "g",  # double underscore
    "ö": "dghklnrstz",  # underscore
    "÷": "cgklnrst",  # comma below
    "ø": "aeo",  # right cedilla
    "ù": "h",  # breve below
    "ú": "nt",  # double tilde, first half
    "û": "gs",  # double tilde, second half
}
_SIGNS_OF_MARC8 = re.compile(
    "|".join(
        [
            "[à-þ][A-Z]",  # a small letter before a capital
            "[âèå][aeiouy]|á[ao]|áe(?!n?z)|ã[aiu]|ã[eo][a-rt-z]|ä[ao]",  # vowels that do not meet
            "æ[aiu]|æo(?!log)|êa|å&",
            "â[sz]|âc(?![hl])|âns[kt]|ð[acs]|[^aeiou]ñ[ae]|[^aeiounr]çe",  # ś, ć, ń, ç, ą, ė
            "[aeiou]än|÷[st]|ò[dhkstvz]|ë..?ì|[aeiy]é[cz]|[aeoy]é[nr]|[aeiuy]és[a-z]",  # ñ, ș, ḥ, t͡s, č, ř, š
            r"[¡-¨®°-¶¸¼½\x88\x89][a-zà-þ]|[a-z][§±·](?![l0-9])|(?<!\S)°[A-Z]",  # ± within a word is meant as ł
            r"(?<!\S)[ÂÃ](?![^\s\d])|¹\d|\d[À§·]",  # ©, £ and degrees
        ]
    )
)
_SIGNS_OF_WINDOWS = re.compile(
    "|".join(
        [
            "[\x80-\x87\x8a-\x8c\x8f-\xa0¯»¾¿É-ßüýÿ]",  # not in MARC-8 at all
            r"[à-þ](?=[à-þ]{2}|[ -%'-@]|$)",  # accents piled up, or on no letter
            *(f"{accent}(?![{letters} ])[a-z]" for accent, letters in _ACCENTS.items()),
            r"[^aeiouAEIOU ]än|[aeou]ñ[aeo]|ãos?\b",  # Länder, España, São
            r"[Á-Æ][a-z]|(?<!\S)[©£§](?![^\s\d])|\d°",  # as MARC-8: © in a word, and ♭ or Đ by a number
        ]
    )
)
_SUBFIELD_CODE = re.compile("\x1f.")


class Signs(NamedTuple):
    """How many spellings speak for each encoding."""

    marc8: int
    windows: int


def signs(data: bytes) -> Signs:
    text = _foreign_words(data)
    return Signs(len(_SIGNS_OF_MARC8.findall(text)), len(_SIGNS_OF_WINDOWS.findall(text)))


def doubtful_word(data: bytes) -> bytes:
    """The word that looks least like MARC-8."""
    words = _foreign_words(data).split(" ")
    return next(filter(_SIGNS_OF_WINDOWS.search, words), words[0]).encode("latin-1")


def _foreign_words(data: bytes) -> str:
    fields = b" ".join([field for field in data.split(b"\x1e") if not field.isascii()]).decode("latin-1")
    return " ".join([word for word in _SUBFIELD_CODE.sub(" ", fields).split(" ") if not word.isascii()])
