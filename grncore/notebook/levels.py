"""From measured values to on and off, one threshold a gene."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from grncore.errors import InputError, quoted
from grncore.formats.numbers import MISSING, number
from grncore.jit import Floats
from grncore.notebook.record import Notebook

UNREAD = -1
_WORDS = dict.fromkeys(("on", "true", "yes", "+", "high"), 1.0) | dict.fromkeys(("off", "false", "no", "low"), 0.0)
_UNDETERMINED = {"undetermined", "undet", "undet.", "no ct", "noct", "no cq", "n.d.", "nd"}
_CT_RANGE = (8, 45)


class Level(NamedTuple):
    """How one gene's continuous values are split."""

    values: Floats  # Per reading: NaN if missing, infinite if undetermined.
    threshold: float
    flat: bool  # It shows no two levels, so it counts as not measured.


class WhichIsOn(InputError):
    """The values could be expression or qPCR Ct."""


def _parsed(notebook: Notebook, gene: str, column: int) -> Floats:
    texts = [reading.values[column] for reading in notebook.readings]
    meaning: dict[str, float | None] = {}
    for text in set(texts):
        word = text.strip().casefold()
        meaning[text] = (
            math.nan if word in MISSING else math.inf if word in _UNDETERMINED else _WORDS.get(word, number(word))
        )
    if "-" in meaning:  # The opposite of "+", or else a dash for "not measured".
        meaning["-"] = 0.0 if "+" in meaning else math.nan
    for reading, text in zip(notebook.readings, texts, strict=True):
        if meaning[text] is None:
            raise InputError(
                f"{reading.place.capitalize()}, {gene}: {quoted(text)} is not a number. "
                "Leave it empty if it is missing."
            )
    return np.array([meaning[text] for text in texts], float)


def _split(values: Floats) -> tuple[float, float, float]:
    """Otsu's threshold, the share of variance that it explains, and the gap between levels in standard deviations."""
    ordered, count = np.sort(values), len(values)
    below = np.arange(1, count)
    sums = (ordered - ordered.mean()).cumsum()[:-1]
    between = sums**2 / (below * (count - below))
    best = int(between.argmax())
    within = max(ordered.var() - between[best], 1e-12 * ordered.var())
    gap = -sums[best] * count / (below[best] * (count - below[best])) / math.sqrt(within)
    return ordered[best : best + 2].mean(), between[best] / ordered.var(), gap


def _level(values: Floats, follows: Sequence[tuple[int, int]], faint: bool) -> Level:
    finite = values[np.isfinite(values)]
    if len(np.unique(finite)) < 2:
        return Level(values, float(finite.max(initial=0)) + 1, not np.isinf(values).any())
    threshold, explained, gap = _split(finite)
    if finite.min() > 0 and finite.max() > 20 * finite.min() and (logs := _split(np.log(finite)))[1] > explained:
        threshold, explained, gap = math.exp(logs[0]), logs[1], logs[2]
    # Splitting pure normal noise explains 2/π of its variance, and more in small samples.
    count = len(finite)
    two_levels = explained > min(0.637 + 0.8 / count + 0.8 / math.sqrt(count), 0.96) or (gap > 7 and count > 12)
    if np.isinf(values).any() and not two_levels:
        return Level(values, float(finite.max()) + 1, False)
    products = np.prod((values - finite.mean())[np.array(follows, int).reshape(-1, 2)], axis=1) / finite.var()
    products = products[np.isfinite(products)]
    drifts = products.sum() > min(2.5, 1 + count / 30) * math.sqrt(len(products))
    return Level(values, float(threshold), not two_levels and (faint or not drifts))


def binarised(
    notebook: Notebook, genes: Sequence[str], follows: Sequence[tuple[int, int]]
) -> tuple[NDArray[np.int8], dict[str, Level], str]:
    """(readings, genes) of 0, 1 and UNREAD; the continuous genes; and what high means.

    `follows` pairs each reading with the next one of its run.
    """
    columns = notebook.column_of(genes)
    measured = {gene: _parsed(notebook, gene, column) for gene, column in columns.items()}
    continuous = {
        gene: values for gene, values in measured.items() if not (np.isin(values, (0, 1)) | np.isnan(values)).all()
    }
    finite = {gene: values[np.isfinite(values)] for gene, values in continuous.items()}
    high = notebook.high or _guess_high(continuous, np.concatenate([[], *finite.values()]))
    spreads = {
        gene: (values.std(), values.std() / (np.abs(values).mean() or 1))
        for gene, values in finite.items()
        if len(values)
    }
    usual = np.median(list(spreads.values()), axis=0) if spreads else np.zeros(2)
    chosen, levels = dict(notebook.thresholds), {}
    states = np.full((len(notebook.readings), len(genes)), UNREAD, np.int8)
    for at, gene in enumerate(genes):
        if gene in continuous:
            said = np.array([_WORDS.get(r.values[columns[gene]].strip().casefold(), UNREAD) for r in notebook.readings])
            level = _level(
                np.where(said == UNREAD, continuous[gene], np.nan),
                follows,
                bool((np.array(spreads.get(gene, 0)) < 0.12 * usual).all()),
            )
            level = levels[gene] = Level(level.values, chosen[gene], False) if gene in chosen else level
            on = np.isfinite(level.values) & ((level.values > level.threshold) == (high == "on"))
            states[:, at] = np.where(np.isnan(level.values) | level.flat, said, on)
        elif gene in measured:
            states[:, at] = np.nan_to_num(measured[gene], nan=UNREAD)
    return states, levels, high


def _in_ct_range(finite: Floats) -> bool:
    return bool(len(finite) and _CT_RANGE[0] <= finite.min() and 20 < finite.max() <= _CT_RANGE[1])


def looks_like_ct(notebook: Notebook, genes: Sequence[str]) -> bool:
    values = np.concatenate([[], *(_parsed(notebook, gene, at) for gene, at in notebook.column_of(genes).items())])
    return bool(np.isinf(values).any()) or _in_ct_range(values[np.isfinite(values) & ~np.isin(values, (0, 1))])


def _guess_high(continuous: dict[str, Floats], finite: Floats) -> str:
    if any(np.isinf(values).any() for values in continuous.values()):
        return "off"
    if _in_ct_range(finite):
        raise WhichIsOn(
            "These values could be qPCR Ct, where high means off. Give --high off, or --high on for expression."
        )
    return "on"
