"""A notebook laid out on the model's steps: runs, hidden steps, perturbations and on/off readings."""

from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from grncore.actions import FLIP, OFF, Action, find_action, moves_of
from grncore.errors import InputError, check_limit, folded
from grncore.formats.numbers import SECONDS, duration
from grncore.formats.table import located
from grncore.jit import Bits, Floats, Ints
from grncore.notebook.levels import UNREAD, Level, binarised
from grncore.notebook.record import Notebook, merged_condition
from grncore.problem import Problem
from grncore.words import counted, listed

MAX_CELLS = 20_000_000


class Steps(NamedTuple):
    """All runs, end to end."""

    seen: NDArray[np.int8]  # (steps, genes): 0, 1 or UNREAD. A gene that was set counts as unread.
    effects: Bits  # (steps, genes): what was done on the way into each step.
    starts: Bits  # (steps,): 1 where a run begins.
    reading: Ints  # (steps,): the notebook's row, or -1 for a hidden step.

    @property
    def complete(self) -> bool:
        return bool(((self.seen != UNREAD) | (self.effects > FLIP)).all())

    @property
    def states(self) -> Bits:
        """The readings taken at face value, with off for what is hidden."""
        return np.where(self.effects > FLIP, self.effects - OFF, self.seen > 0).astype(np.uint8)

    def until(self, step: int) -> Steps:
        return Steps._make(array[:step] for array in self)


class HowLongIsAStep(InputError):
    def __init__(self, times: Floats, shortest: float, unit: str) -> None:
        self.suggestion = f"{shortest:g} {unit}".strip()
        self.times = listed([f"{time:g}" for time in np.unique(times)])
        super().__init__(
            f"The times ({self.times}) are uneven. How long is one step? Give --step, such as --step {shortest:g}."
        )


@dataclass(frozen=True)
class Evidence:
    runs: list[list[int]]  # Rows of the notebook, in order of time.
    times: Floats  # Per row.
    step: float
    unit: str
    values: NDArray[np.int8]  # (rows, genes)
    held: Bits  # (rows, genes): the condition's effects,
    applied: Bits  # and those with the row's own perturbation.
    levels: dict[str, Level]
    high: str
    notices: tuple[str, ...] = ()

    @property
    def transitions(self) -> int:
        return sum(len(run) - 1 for run in self.runs)

    def steps(self, stretch: float = 1.0) -> Steps:
        """With a step `stretch` times as long, readings that then share a step give way to the first."""
        rows, holds, starts = [], [], []
        ticks = [np.floor((self.times[run] - self.times[run[0]]) / (self.step * stretch) + 0.499) for run in self.runs]
        check_limit(int(sum(tick[-1] + 1 for tick in ticks)) * self.values.shape[1], MAX_CELLS, "steps × genes")
        for run, tick in zip(self.runs, ticks, strict=True):
            reading = np.full(int(tick[-1]) + 1, -1)
            kept, first = np.unique(tick.astype(int), return_index=True)
            reading[kept] = np.array(run)[first]
            rows += reading.tolist()
            holds += [run[0]] * len(reading)
            starts += [1] + [0] * (len(reading) - 1)
        row = np.array(rows, np.int64)
        effects = np.where(row[:, None] < 0, self.held[holds], self.applied[row])
        seen = np.where((row[:, None] < 0) | (effects > FLIP), np.int8(UNREAD), self.values[row])
        return Steps(seen, effects, np.array(starts, np.uint8), row)


def evidence_of(problem: Problem, notebook: Notebook) -> Evidence:
    held, applied = effects_of(problem, notebook)
    times, unit = _times(notebook)
    runs = _runs(notebook, times, held)
    follows = [pair for run in runs for pair in pairwise(run)]
    values, levels, high = binarised(notebook, problem.genes, follows)
    gaps = np.array([times[later] - times[earlier] for earlier, later in follows])
    step, unit = _step(notebook, times, gaps, unit)
    for (earlier, later), gap in zip(follows, gaps, strict=True):
        if gap < 0.75 * step:
            first, second = notebook.readings[earlier], notebook.readings[later]
            raise InputError(
                f"A step of {step:g} {unit} is longer than the {gap:g} between "
                f"{first.place} and {second.place}. Choose a shorter one."
            )
    evidence = Evidence(runs, times, step, unit, values, held, applied, levels, high)
    return replace(evidence, notices=(*notebook.notices, *_notices(problem, notebook, evidence, gaps)))


def effects_of(problem: Problem, notebook: Notebook) -> tuple[Bits, Bits]:
    actions: dict[str, Action] = {}
    for reading in notebook.readings:
        for text in {reading.condition, reading.perturbation} - actions.keys():
            with located(reading.place.capitalize()):
                actions[text] = find_action(text, problem.genes, problem.combinations)
    effects, at = moves_of(list(actions.values()), problem.genes).effects, {text: n for n, text in enumerate(actions)}
    held = effects[[at[reading.condition] for reading in notebook.readings]]
    once = effects[[at[reading.perturbation] for reading in notebook.readings]]
    return held, np.where(once > 0, once, held)


def _times(notebook: Notebook) -> tuple[Floats, str]:
    if not any(reading.time for reading in notebook.readings):
        return np.full(len(notebook.readings), np.nan), ""
    parsed = []
    for reading in notebook.readings:
        with located(reading.place.capitalize()):
            if not reading.time:
                raise InputError("The time is missing.")
            parsed.append(duration(reading.time))
    named = {unit for amount, unit in parsed if unit}
    unit = notebook.unit or max(named, key=SECONDS.__getitem__, default="")
    if not notebook.unit and len(named) > 1 and any(amount and not own for amount, own in parsed):
        raise InputError("Times come in more than one unit, and some name none. Give each its unit.")
    return np.array([amount * SECONDS[own] / SECONDS[unit] if own else amount for amount, own in parsed]), unit


def _runs(notebook: Notebook, times: Floats, held: Bits) -> list[list[int]]:
    """Also numbers the rows of each run, where `times` has none."""
    groups: dict[object, list[int]] = defaultdict(list)
    named: list[int] = []  # The group of the last row that named a condition.
    for row, reading in enumerate(notebook.readings):
        group = groups[folded(reading.series), folded(reading.replicate), held[row].tobytes()]
        if reading.condition:
            named = group
        elif named and held[named[-1]].any() and _may_continue(notebook, times, row, named, group):
            raise merged_condition(reading, notebook.readings[named[-1]])
        group.append(row)
    runs: list[list[int]] = []
    for rows in groups.values():
        if np.isnan(times[rows[0]]):
            times[rows] = np.arange(len(rows))
        gaps = np.diff(times[rows])
        if (gaps == 0).any():
            reading = notebook.readings[rows[int(np.argmax(gaps == 0)) + 1]]
            raise InputError(
                f"{reading.place.capitalize()}: The time {reading.time} comes twice in a row. "
                "If these are replicates, number them in a replicate column."
            )
        newest_first = len(rows) > 2 and (gaps < 0).all()
        runs += (
            [rows[::-1]]
            if newest_first
            else [part.tolist() for part in np.split(np.array(rows), np.flatnonzero(gaps < 0) + 1)]
        )
    return sorted(runs, key=max)


def _may_continue(notebook: Notebook, times: Floats, row: int, perturbed: list[int], wild: list[int]) -> bool:
    """Whether a row with no condition looks like more of a perturbed run, as under a merged cell."""
    reading, above = notebook.readings[row], notebook.readings[perturbed[-1]]
    if (above.series, above.replicate) != (reading.series, reading.replicate):
        return False
    now, then, wild_time = times[row], times[perturbed[-1]], times[wild[-1]] if wild else np.nan
    if then < now:
        return not wild_time < now
    return bool(len(perturbed) == 1 and then != now and then != wild_time)  # With no times, or newest first.


def _step(notebook: Notebook, times: Floats, gaps: Floats, unit: str) -> tuple[float, str]:
    if notebook.step.strip():
        with located("The length of a step"):
            amount, own = duration(notebook.step)
            if amount < 1e-6:
                raise InputError("It must be above 0.")
        return (amount * SECONDS[own] / SECONDS[unit], unit) if own and unit else (amount, own or unit)
    if len(gaps) and gaps.max() > 1.04 * gaps.min():  # Rounded thirds of an hour are still even.
        raise HowLongIsAStep(times, float(gaps.min()), unit)
    return (float(gaps.mean()) if len(gaps) else 1.0), unit


def _notices(problem: Problem, notebook: Notebook, evidence: Evidence, gaps: Floats) -> list[str]:
    if not notebook.readings:
        return []
    column_of, places = notebook.column_of(problem.genes), [reading.place for reading in notebook.readings]
    used, values = set(column_of.values()), evidence.values
    defied = ((evidence.applied > FLIP) & (values != UNREAD) & (values != evidence.applied - OFF)).any(axis=1)
    lists = {
        "Columns that match no gene, and are not used": [
            name for at, name in enumerate(notebook.columns) if at not in used
        ],
        "Genes with no column, whose values are inferred": [gene for gene in problem.genes if gene not in column_of],
        "Flat, so treated as not measured until you set a threshold": [
            g for g, level in evidence.levels.items() if level.flat
        ],
        "Alone in their run, so they show no transition": [places[run[0]] for run in evidence.runs if len(run) == 1],
        "Rows with no value for any gene": [places[row] for row in np.flatnonzero((values == UNREAD).all(axis=1))],
        "A knocked-out or over-expressed gene reads otherwise, and is taken as set": [
            places[row] for row in np.flatnonzero(defied)
        ],
    }
    notices = [f"{title}: {listed(items, 30)}." for title, items in lists.items() if items]
    if evidence.levels:
        notices.append(
            f"{counted(len(evidence.levels), 'gene')} with continuous values got a threshold; "
            f"high means {evidence.high}."
        )
    if not notebook.readings[0].time:
        notices.append("There are no times, so the rows of a run were read as consecutive steps.")
    if (np.abs(gaps / evidence.step - np.round(gaps / evidence.step)) > 0.05).any():
        notices.append("Some times fall between steps, and were moved to the nearest.")
    return notices
