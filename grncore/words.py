"""Small pieces of the sentences that results are described with."""

from collections.abc import Sequence


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}" + ("" if count == 1 else "s")


def listed(items: Sequence[str], most: int = 8, last: str = "and") -> str:
    if len(items) > most:
        items = [*items[:most], f"{len(items) - most:,} more"]
    return f"{', '.join(items[:-1])} {last} {items[-1]}" if len(items) > 1 else "".join(items)


def percent(share: float) -> str:
    """A percentage that never rounds doubt to 100% or a chance to 0%."""
    if 0.995 <= share < 1 - 1e-12:
        return "over 99%"
    return "under 1%" if 0 < share < 0.005 else f"{share:.0%}"
