"""Logic expressions: parsing, printing, rewriting and truth tables.

An expression is a gene's name, a constant, or a tuple `(operator, operand, ...)`.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import Any

import boolean
import numpy as np

from grncore.errors import InputError, check_limit, quoted

type Expression = str | bool | tuple[Any, ...]

MAX_DEPTH = 150
MAX_SYMBOLS = 50_000

_TOKEN = re.compile(r'"(?:[^"]|"")+"|[\w.]+|&&|\|\||\S')
_KEYWORDS = {
    spelling: token
    for token, spellings in {
        boolean.TOKEN_AND: "& && and *",
        boolean.TOKEN_OR: "| || or +",
        boolean.TOKEN_NOT: "! ~ not",
        boolean.TOKEN_LPAR: "(",
        boolean.TOKEN_RPAR: ")",
        boolean.TOKEN_TRUE: "1 true",
        boolean.TOKEN_FALSE: "0 false",
    }.items()
    for spelling in spellings.split()
}
_ALGEBRA = boolean.BooleanAlgebra()


def parse(text: str) -> Expression:
    """Read `A & !(B | "APC/C")`. Names that are not plain words go in double quotes."""
    return _from_library(_ALGEBRA.parse(list(_tokens(text))))


def _tokens(text: str) -> Iterator[tuple[int, str, int]]:
    """Split a rule, checking its grammar: boolean.py accepts some broken rules and has no limit on depth."""
    wants_operand, negations = True, [0]
    for count, match in enumerate(_TOKEN.finditer(text), 1):
        word = match.group()
        token = _KEYWORDS.get(word.lower(), boolean.TOKEN_SYMBOL)
        starts_operand = token not in (boolean.TOKEN_AND, boolean.TOKEN_OR, boolean.TOKEN_RPAR)
        stray = token == boolean.TOKEN_SYMBOL and not re.match(r'[\w.]|".', word)
        if stray or starts_operand != wants_operand or (word == ")" and len(negations) == 1):
            raise InputError(f"{quoted(word)} is out of place at character {match.start() + 1} of the rule.")
        if word == "(":
            negations.append(0)
        elif token == boolean.TOKEN_NOT:
            negations[-1] += 1
        else:
            if word == ")":
                negations.pop()
            negations[-1] = 0
            wants_operand = token in (boolean.TOKEN_AND, boolean.TOKEN_OR)
        check_limit(len(negations) + sum(negations), MAX_DEPTH, "levels of nesting in a rule")
        check_limit(count, MAX_SYMBOLS, "symbols in a rule")
        yield token, word[1:-1].replace('""', '"') if word[0] == '"' else word, match.start()
    if wants_operand or len(negations) > 1:
        raise InputError("The rule ends too early: a gene or a closing bracket is missing.")


def _from_library(node: Any) -> Expression:
    if isinstance(node, boolean.Symbol):
        return str(node.obj)
    if not node.args:
        return bool(node)
    operands = [_from_library(operand) for operand in node.args]
    if isinstance(node, boolean.NOT):
        return negated(operands[0])
    return joined("and" if isinstance(node, boolean.AND) else "or", operands)


def negated(expression: Expression) -> Expression:
    if isinstance(expression, bool):
        return not expression
    return expression[1] if isinstance(expression, tuple) and expression[0] == "not" else ("not", expression)


def joined(operator: str, operands: Iterable[Expression]) -> Expression:
    """`and` or `or` of the operands, flattened, without constants that change nothing."""
    neutral = operator == "and"
    flat: list[Expression] = []
    for operand in operands:
        if isinstance(operand, tuple) and operand[0] == operator:
            flat.extend(operand[1:])
        elif operand is not neutral:
            flat.append(operand)
    return (operator, *flat) if len(flat) > 1 else flat[0] if flat else neutral


def written(expression: Expression, within: str = "") -> str:
    """The text that `parse` reads back."""
    if isinstance(expression, bool):
        return str(int(expression))
    if isinstance(expression, str):
        plain = re.fullmatch(r"[\w.]+", expression) and expression.lower() not in _KEYWORDS
        return expression if plain else '"' + expression.replace('"', '""') + '"'
    operator, *operands = expression
    parts = [written(operand, operator) for operand in operands]
    if operator == "not":
        return "!" + parts[0]
    text = (" & " if operator == "and" else " | ").join(parts)
    return f"({text})" if within else text


def names_in(expression: Expression) -> tuple[str, ...]:
    if isinstance(expression, tuple):
        return tuple(dict.fromkeys(name for operand in expression[1:] for name in names_in(operand)))
    return (expression,) if isinstance(expression, str) else ()


def rewritten(expression: Expression, replace: Callable[[str], Expression | None]) -> Expression | None:
    """Replace each gene. One replaced by None is dropped, and so is any part left empty."""
    if not isinstance(expression, tuple):
        return replace(expression) if isinstance(expression, str) else expression
    operator = expression[0]
    kept = [part for operand in expression[1:] if (part := rewritten(operand, replace)) is not None]
    if not kept:
        return None
    return negated(kept[0]) if operator == "not" else joined(operator, kept)


def evaluate(expression: Expression, gene: Callable[[str], tuple[Any, Any]]) -> tuple[Any, Any]:
    """Evaluate many cases at once, one a bit.

    `gene` gives, and the result is, a pair of bit sets: where it is on, and where it is not dropped.
    """
    if not isinstance(expression, tuple):
        return gene(expression) if isinstance(expression, str) else (-int(expression), -1)
    operator = expression[0]
    on, present = evaluate(expression[1], gene)
    if operator == "not":
        return ~on & present, present
    for operand in expression[2:]:
        other_on, other_present = evaluate(operand, gene)
        either = present | other_present
        on = on | other_on if operator == "or" else (on | ~present) & (other_on | ~other_present) & either
        present = either
    return on, present


@cache
def _column(position: int, count: int) -> int:
    packed = np.packbits(np.arange(2**count) >> position & 1, bitorder="little")
    return int.from_bytes(packed.tobytes(), "little")


def truth_table(expression: Expression, genes: Sequence[str]) -> int:
    """Bit `i` is the value when gene `j` equals bit `j` of `i`."""
    columns = {name: (_column(position, len(genes)), -1) for position, name in enumerate(genes)}
    return int(evaluate(expression, columns.__getitem__)[0]) & ((1 << 2 ** len(genes)) - 1)


def signs_in(expression: Expression) -> dict[str, int | None]:
    """Each regulator's effect; None where it acts both ways or not at all."""
    genes = names_in(expression)
    table = truth_table(expression, genes)
    signs: dict[str, int | None] = {}
    for position, name in enumerate(genes):
        column = _column(position, len(genes))
        when_off, when_on = table & ~column, (table & column) >> 2**position
        signs[name] = bool(when_on & ~when_off) - bool(when_off & ~when_on) or None
    return signs


def at_least(needed: int, operands: Sequence[Expression]) -> Expression:
    """True when `needed` operands are. Splitting in halves keeps 20 operands to about 1,500 terms."""
    if not 0 < needed <= len(operands):
        return needed <= 0
    if needed in (1, len(operands)):
        return joined("or" if needed == 1 else "and", operands)
    left, right = operands[: len(operands) // 2], operands[len(operands) // 2 :]
    shares = range(max(0, needed - len(right)), min(needed, len(left)) + 1)
    return joined("or", [joined("and", [at_least(n, left), at_least(needed - n, right)]) for n in shares])
