"""Measurements as the user gave them, and the choices about how to read them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from grncore.actions import renamed_action
from grncore.errors import MAX_ROWS, InputError, check_choice, check_limit, folded, quoted

LABELS = ("series", "replicate", "condition", "time", "perturbation")


class Reading(NamedTuple):
    place: str  # Such as "line 12", for messages.
    series: str
    replicate: str
    condition: str  # Held for the whole run.
    time: str
    perturbation: str  # Applied on the way into this reading.
    values: tuple[str, ...]


def merged_condition(empty: Reading, above: Reading) -> InputError:
    return InputError(
        f"{empty.place.capitalize()}: The condition is empty, but {quoted(above.condition)} "
        f"on {above.place}. Fill it in on every row, with WT for none."
    )


@dataclass(frozen=True)
class Notebook:
    columns: tuple[str, ...] = ()  # Including those that match no gene, yet.
    readings: tuple[Reading, ...] = ()
    unit: str = ""  # Of times that name none.
    step: str = ""  # How long one step is. Evenly spaced times need none.
    high: str | None = None  # Whether a high value means "on" or "off".
    thresholds: tuple[tuple[str, float], ...] = ()  # Per gene, where the user has moved one.
    noise: float | None = None  # None is estimated from the data.
    readout_noise: float | None = None
    notices: tuple[str, ...] = ()  # From reading the file.

    def __post_init__(self) -> None:
        check_limit(len(self.readings), MAX_ROWS, "rows of data")
        check_choice("The unit of time", self.unit, ("", "s", "min", "h", "d"))
        check_choice("What a high value means", self.high or "on", ("on", "off"))
        for name, noise in (("Noise", self.noise), ("Readout noise", self.readout_noise)):
            if not 0 <= (noise or 0) < 0.5:
                raise InputError(f"{name} must be at least 0 and below 0.5, not {noise:g}.")
        if any(len(reading.values) != len(self.columns) for reading in self.readings):
            raise InputError("Every reading needs one value for each column.")

    def column_of(self, genes: Collection[str]) -> dict[str, int]:
        """Match by name, in any letter case where that leaves no doubt."""
        found = {}
        for gene in genes:
            exact = [at for at, name in enumerate(self.columns) if name == gene]
            loose = [at for at, name in enumerate(self.columns) if folded(name) == folded(gene) and name not in genes]
            if len(exact or loose) > 1:
                raise InputError(f"The measurements have more than one column for {gene}. Keep one, or average them.")
            if exact or loose:
                found[gene] = (exact or loose)[0]
        return found

    def with_columns(self, genes: Sequence[str]) -> Notebook:
        """Add an empty column for each gene that has none."""
        known = self.column_of(genes)
        new = tuple(gene for gene in genes if gene not in known)
        readings = tuple(reading._replace(values=reading.values + ("",) * len(new)) for reading in self.readings)
        return replace(self, columns=self.columns + new, readings=readings)

    def with_reading(self, values: Mapping[str, str], **labels: str) -> Notebook:
        wide = self.with_columns(list(values))
        cells = {at: values[gene] for gene, at in wide.column_of(values).items()}
        row = tuple(cells.get(at, "") for at in range(len(wide.columns)))
        series, replicate, condition, time, perturbation = (labels.get(name, "").strip() for name in LABELS)
        reading = Reading(f"row {len(self.readings) + 1}", series, replicate, condition, time, perturbation, row)
        return replace(wide, readings=(*wide.readings, reading))

    def renamed(self, genes: Sequence[str], names: Mapping[str, str]) -> Notebook:
        """Follow genes to their new names, in columns, thresholds and perturbations."""
        new = {at: names[gene] for gene, at in self.column_of(genes).items() if gene in names}
        texts = {text for reading in self.readings for text in (reading.condition, reading.perturbation)}
        written = {text: renamed_action(text, genes, names) for text in texts}
        return replace(
            self,
            columns=tuple(new.get(at, name) for at, name in enumerate(self.columns)),
            thresholds=tuple((names.get(gene, gene), level) for gene, level in self.thresholds),
            readings=tuple(
                r._replace(condition=written[r.condition], perturbation=written[r.perturbation]) for r in self.readings
            ),
        )
