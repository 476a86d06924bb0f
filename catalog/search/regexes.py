"""Users' regular expressions, run by RE2, which takes time in proportion to the text whatever the pattern."""

from functools import lru_cache
from typing import Any

import re2

from common.errors import InputError

LONGEST_PATTERN = 1000


@lru_cache(maxsize=128)
def compile_regex(pattern: str, *, ignore_case: bool = False) -> Any:
    """An object with the methods of `re.Pattern`. It cannot be pickled."""
    if len(pattern) > LONGEST_PATTERN:
        raise InputError(f"A regular expression may have up to {LONGEST_PATTERN:,} characters.")
    options = re2.Options()
    options.log_errors, options.case_sensitive, options.max_mem = False, not ignore_case, 2**21
    try:
        return re2.compile(pattern, options)
    except re2.error as error:
        reason = error.args[0].decode(errors="replace")
        hint = " Look-around and back-references are not supported." if "perl" in reason or "escape" in reason else ""
        raise InputError(f"The regular expression is not valid ({reason}).{hint}") from None
