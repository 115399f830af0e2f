"""Tables of samples: a row for each sample and a column for each variable."""

from grncore.bayesnet.samples import Samples
from grncore.bayesnet.work import SampleTable
from grncore.errors import MAX_VARIABLES, InputError, check_limit
from grncore.formats.numbers import guarded_value, number, with_decimal_points
from grncore.formats.table import Source, headed, opened, read_table, write_table


def read_samples(source: Source, name: str = "") -> SampleTable:
    with opened(source, name) as (data, _):
        rows, notices = headed(read_table(data))
        header, *body = with_decimal_points(rows)
        check_limit(header.filled - 20, MAX_VARIABLES, "variables")  # Some columns are labels.
        if all(number(cell) is not None for cell in header.cells if cell) and len(set(header.cells)) < len(
            header.cells
        ):
            raise InputError(f"Line {header.number}: The first row must name the variables.")
        body = [row for row in body if row.cells != header.cells]
        used = [at for at, cell in enumerate(header.cells) if cell or any(any(row.cells[at : at + 1]) for row in body)]
        if not body:
            raise InputError("The table has a header but no rows.")
        cells = tuple(tuple(row.cells[at] if at < len(row.cells) else "" for at in used) for row in body)
        return SampleTable(
            tuple(header.cells[at] for at in used), cells, tuple(row.number for row in body), notices=tuple(notices)
        )


def write_samples(samples: Samples) -> str:
    return write_table(map(guarded_value, row) for row in samples.rows())
