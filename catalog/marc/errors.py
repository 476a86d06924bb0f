"""Why one record could not be read. The messages are written for a librarian."""


class RecordError(Exception):
    """A record is lost, but its neighbours are not."""


class TruncatedRecordError(RecordError):
    """The record stops before its end."""


class MalformedRecordError(RecordError):
    """The record breaks the rules of its format in a way that leaves its meaning in doubt."""


class UnknownEncodingError(RecordError):
    """Reading the record's text would garble it."""


class NotMarc21Error(RecordError):
    """The record is sound, but its tags mean other things than in MARC 21."""


class NothingToLoadError(RecordError):
    """What stands in a record's place is no fault, but no record either. An import skips it."""
