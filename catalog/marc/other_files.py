"""What a file is, when it holds no MARC records."""

import re

NOT_MARC = "holds no MARC records in ISO 2709 (.mrc), MARCXML, MARC-in-JSON or .mrk form."
EMPTY = "is empty, so it has no MARC records."
NONE_MATCH = "is a server's answer that no records match."
OFFICE = "is an Excel or Word file, which holds no MARC records. If it is a title list, use Load KBART."

_ASK_FOR_MARCXML = "records, not MARC. Ask for MARCXML, which OAI-PMH usually calls marc21 or marcxml."
# The first pattern that matches the file's beginning names it. A group's text fills the {}.
_KINDS = {
    rb"\A\s*\Z": EMPTY,
    rb"\A%PDF": "is a PDF, which holds no MARC records.",
    rb"\A\xd0\xcf\x11\xe0": OFFICE,
    rb"\A(?:PK\x03\x04|\x1f\x8b)": "holds another zip or gzip file. Unpack it first.",
    rb"\A(?:7z\xbc\xaf|Rar!|BZh\d|\xfd7zXZ|.{257}ustar)": "is a tar, 7-Zip, RAR, bzip2 or xz archive. Unpack it first.",
    rb"<!DOCTYPE html|<html\b": "is a web page, with no MARC records. The download may have stopped at a sign-in page.",
    rb"<error\s+code=.noRecordsMatch|numberOfRecords>0<(?!.*diagnostic)": NONE_MATCH,
    rb"(?:<error\s+code=[^<>]*|diagnostic\b.{0,500}?message)>([^<]{1,300})<": "is a server's error: “{}”.",
    rb"<(?:\w+:)?dc[\s>]": f"holds Dublin Core {_ASK_FOR_MARCXML}",
    rb"<(?:\w+:)?mods(?:Collection)?[\s>]": f"holds MODS {_ASK_FOR_MARCXML}",
    rb"<ONIXmessage": "holds ONIX, the book trade's format, and no MARC records.",
    rb"\A[^\n]*\bpublication_title\b": "is a KBART title list, with no MARC records. Use Load KBART.",
    rb'"instanceTypeId"': "holds FOLIO instances, and no MARC records. Use Load non-MARC bibs, on Bibs.",
}
_OF_RECORDS = re.compile(r"\.(?:mrc|marc|mrk|marcxml|dat|jsonl|zip|t?gz|tar|7z|rar|bz2|xz)\d*$", re.IGNORECASE)


def was_meant_as_records(name: str, head: bytes) -> bool:
    """Whether a zip file's member should have held records. Unrecognised XML or JSON is taken for a report."""
    if name.lower().endswith((".xml", ".json")):
        return explain(head) not in (NOT_MARC, EMPTY, NONE_MATCH)
    return bool(head.strip() and _OF_RECORDS.search(name))


def explain(head: bytes) -> str:
    """The end of a sentence that begins with the file's name."""
    for pattern, explanation in _KINDS.items():
        if found := re.search(pattern, head[: 2**14], re.IGNORECASE | re.DOTALL):
            quoted = found[found.lastindex] if found.lastindex else b""
            return explanation.format(" ".join(quoted.decode(errors="replace").split()))
    return NOT_MARC
