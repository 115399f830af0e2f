"""The one error that bad input raises, and the limits past which input is refused."""

import difflib
import unicodedata
from collections.abc import Collection, Iterable

MAX_FILE_BYTES = 20 * 2**20
MAX_GENES = 500
MAX_UNKNOWN = 300
MAX_UNKNOWN_PER_GENE = 10
MAX_LOGIC_REGULATORS = 20
MAX_ROWS = 100_000
MAX_VARIABLES = 200
MAX_NAME_LENGTH = 200


class InputError(ValueError):
    """Input that cannot be used. The message names the place and the cause."""


def check_limit(count: int, limit: int, things: str) -> None:
    if count > limit:
        raise InputError(f"{count:,} {things} is past the limit of {limit:,}.")


def check_range(name: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        raise InputError(f"{name} must be between {low:,} and {high:,}, not {value}.")


def check_choice(name: str, value: str, choices: Iterable[str]) -> None:
    if value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {quoted(value)}.")


def check_names(names: Iterable[str], thing: str = "gene") -> None:
    seen = set()
    for name in names:
        if not name.strip():
            raise InputError(f"A {thing} has no name.")
        if name != name.strip() or not name.isprintable():
            raise InputError(f"The {thing} name {quoted(name)} has a stray space or a control character.")
        check_limit(len(name), MAX_NAME_LENGTH, f"characters in the name {quoted(name)}")
        if name in seen:
            raise InputError(f"The {thing} name {quoted(name)} is used twice.")
        seen.add(name)


def folded(name: str) -> str:
    """What is compared of a name: not its letter case, nor whether an accent is stored with its letter or after it."""
    return unicodedata.normalize("NFC", name.casefold())


def find_name(typed: str, names: Collection[str], thing: str = "gene") -> str:
    """Return the name that `typed` means: itself, or the only one that differs from it in letter case."""
    if typed in names:
        return typed
    matches = [name for name in names if folded(name) == folded(typed.strip())]
    if len(matches) == 1:
        return matches[0]
    close = matches or difflib.get_close_matches(typed[:MAX_NAME_LENGTH], names, n=1)
    hint = f" Did you mean {quoted(close[0])}?" if close else ""
    raise InputError(f"There is no {thing} named {quoted(typed)}.{hint}")


def quoted(text: object) -> str:
    """Users' text, fit for a one-line message."""
    line = "".join(letter if letter.isprintable() else " " for letter in str(text)[:61])
    return f"“{line[:60]}…”" if len(line) > 60 else f"“{line}”"
