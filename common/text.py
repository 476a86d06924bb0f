"""Text made comparable, or safe to use as a file name."""

import re
import unicodedata

# Letters that Unicode does not decompose but that readers take for accented or joined ones.
PLAIN_LETTERS = {"æ": "ae", "œ": "oe", "þ": "th", "ð": "d", "đ": "d", "ø": "o", "ł": "l", "ı": "i", "ħ": "h"}
APOSTROPHES = dict.fromkeys("ʻʼʹʺ", "") | dict.fromkeys("‘’", "'")
NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
UNSAFE_IN_FILE_NAMES = re.compile(r"[^\w-]+")


class _Folds(dict[int, str]):
    def __missing__(self, code: int) -> str:
        character = chr(code)
        invisible = unicodedata.combining(character) or unicodedata.category(character) == "Cf"
        folded = self[code] = "" if invisible else (PLAIN_LETTERS | APOSTROPHES).get(character, character)
        return folded


_FOLDS = _Folds()


def fold(text: str) -> str:
    """Text without case, accents or Unicode form: `Dvořák` becomes `dvorak`."""
    if text.isascii():
        return text.lower()
    decomposed = unicodedata.normalize("NFKD", text).casefold()
    return NOT_ASCII.sub(lambda run: run[0].translate(_FOLDS), decomposed)


def file_name_part(name: str, fallback: str = "untitled") -> str:
    """A name without spaces or unsafe characters, short enough for any file system."""
    safe = UNSAFE_IN_FILE_NAMES.sub("", unicodedata.normalize("NFC", name))
    return safe.encode()[:120].decode(errors="ignore") or fallback


def file_name_words(name: str) -> str:
    """`Big Deal` as `Big-Deal`, for a file whose name follows no standard or published pattern."""
    return file_name_part("-".join(re.findall(r"\w+", re.sub("['’]", "", unicodedata.normalize("NFC", name)))))


def storable(text: str) -> str:
    """Without what PostgreSQL cannot hold: NUL, and lone surrogates from a file name's undecodable bytes."""
    return text.replace("\0", "").encode(errors="replace").decode()


def is_id(text: str) -> bool:
    """Whether it is a number that a bigint column can hold."""
    return text.isascii() and text.isdigit() and len(text) < 19


def words(key: str) -> str:
    """`not_found` as `Not found`."""
    return key.replace("_", " ").capitalize()
