"""The encodings that a user can name for a text file, and a sample by which to check the choice."""

import codecs
import unicodedata
from argparse import ArgumentParser
from collections.abc import Sequence
from typing import Any

from django import forms
from django.core.exceptions import ValidationError

from common.errors import InputError
from common.forms import named_problems

# By Python's canonical names.
ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "utf-16-le": "UTF-16LE (without a byte-order mark)",
    "cp1252": "Windows-1252 (Western European)",
    "cp1250": "Windows-1250 (Central European)",
    "cp1251": "Windows-1251 (Cyrillic)",
    "cp1253": "Windows-1253 (Greek)",
    "cp1254": "Windows-1254 (Turkish)",
    "cp1255": "Windows-1255 (Hebrew)",
    "cp1256": "Windows-1256 (Arabic)",
    "cp1257": "Windows-1257 (Baltic)",
    "cp1258": "Windows-1258 (Vietnamese)",
    "cp874": "Windows-874 (Thai)",
    "mac-roman": "Mac Roman",
    "mac-latin2": "Mac Central European",
    "mac-cyrillic": "Mac Cyrillic",
    "iso8859-1": "ISO 8859-1 (Latin-1)",
    "iso8859-2": "ISO 8859-2 (Central European)",
    "iso8859-5": "ISO 8859-5 (Cyrillic)",
    "iso8859-7": "ISO 8859-7 (Greek)",
    "iso8859-9": "ISO 8859-9 (Turkish)",
    "iso8859-15": "ISO 8859-15 (Western European)",
    "koi8-r": "KOI8-R (Russian)",
    "koi8-u": "KOI8-U (Ukrainian)",
    "cp437": "DOS 437 (US)",
    "cp850": "DOS 850 (Western European)",
    "cp852": "DOS 852 (Central European)",
    "cp866": "DOS 866 (Cyrillic)",
    "gb18030": "GB 18030 (Simplified Chinese)",
    "big5": "Big5 (Traditional Chinese)",
    "shift_jis": "Shift JIS (Japanese)",
    "cp932": "Windows-932 (Japanese)",
    "euc_jp": "EUC-JP (Japanese)",
    "euc_kr": "EUC-KR (Korean)",
}
SAMPLE_NAMES = 5
SAMPLE_CHARACTERS = 200


def short_name(encoding: str) -> str:
    """`cp1250` as `Windows-1250`."""
    return ENCODINGS.get(codecs.lookup(encoding).name, encoding).partition(" (")[0]


class EncodingField(forms.ChoiceField):
    """Takes any usual spelling, such as `windows-1250`, `cp1250` or `MacRoman`."""

    def __init__(self) -> None:
        super().__init__(
            choices=[("", "Work it out: UTF-8, UTF-16 or Windows-1252"), *ENCODINGS.items()],
            required=False,
            help_text="Name one if the file is refused, or if a dry run shows garbled letters.",
            error_messages={"invalid_choice": f"Name one of: {', '.join(ENCODINGS)}."},
        )

    def to_python(self, value: Any) -> str:
        name = str(value or "").strip()
        try:
            return name and codecs.lookup(name).name
        except (LookupError, ValueError) as error:
            raise ValidationError(self.error_messages["invalid_choice"]) from error


class AccentedNames(list[str]):
    """The first few names that would be garbled in a wrong encoding."""

    def look_at(self, *columns: Sequence[str]) -> None:
        for column in columns:
            if len(self) < SAMPLE_NAMES and not "".join(column).isascii():
                found = (name[:SAMPLE_CHARACTERS] for name in column if _is_accented(name))
                self[:] = list(dict.fromkeys([*self, *found]))[:SAMPLE_NAMES]

    def result(self, encoding: str) -> dict[str, Any]:
        """For a job's result. A workbook has no encoding to get wrong."""
        return {"encoding": encoding and short_name(encoding), "accented_names": self if encoding else []}


def _is_accented(name: str) -> bool:
    """Dashes and quotation marks prove little, since they are alike in all of Windows' encodings."""
    return not name.isascii() and any(not each.isascii() and unicodedata.category(each)[0] != "P" for each in name)


class EncodingForm(forms.Form):
    """A file's encoding, and whether to make a dry run."""

    encoding = EncodingField()
    dry_run = forms.BooleanField(required=False)

    def options(self) -> dict[str, Any]:
        if not self.is_valid():
            raise InputError(" ".join(named_problems(self)))
        return self.cleaned_data


def add_options(parser: ArgumentParser) -> None:
    """A command's options for EncodingForm."""
    parser.add_argument("--encoding", metavar="NAME", help="Such as windows-1250, windows-1251 or mac-roman.")
    parser.add_argument("--dry-run", action="store_true", help="Show what would happen, and change nothing.")
