"""Widgets that show the project and change it. A refused change says why, in place, and changes nothing."""

import mimetypes
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import pandas as pd
import streamlit as st

from grncore.errors import InputError, quoted
from grncore.formats.numbers import number
from grncore.formats.table import write_frame
from pages.ui import state
from pages.ui.text import safe


def attempt(place: str, action: Callable[..., object], *arguments: Any) -> None:
    """For callbacks, which cannot draw: keep any error for `trouble(place)` to show."""
    try:
        action(*arguments)
    except InputError as error:
        st.session_state[f"trouble {place}"] = str(error)
    else:
        state.workspace().revision += 1


def trouble(place: str) -> None:
    if message := st.session_state.pop(f"trouble {place}", None):
        st.error(safe(message))


@contextmanager
def guarded() -> Iterator[None]:
    """Show an input error in place of the rest of the block."""
    try:
        yield
    except InputError as error:
        st.error(safe(error))


def _watch(widget: Any, subject: Any, key: str, changed: Callable[[Any], None], **options: Any) -> None:
    """Draw a widget, and call `changed` once with each new value.

    A slow browser repeats the last value of a widget that has gone, and Streamlit takes that for a change.
    """
    seen = deepcopy(st.session_state.get(key))

    def reported() -> None:
        nonlocal seen
        if (value := st.session_state[key]) != seen:
            seen = deepcopy(value)
            changed(value)

    widget(subject, key=key, on_change=reported, **options)
    seen = deepcopy(st.session_state[key])


def bound(widget: Any, label: str, value: Any, apply: Callable[[Any], object], name: str = "", **options: Any) -> None:
    """A widget that shows `value`, and is replaced by a new one when anything else changes that.

    Setting its state would not do: a widget in a closed popover misses that, and later reports its default as a change.
    """
    name = f"{name or label} {state.workspace().epoch}"
    generation = st.session_state.setdefault(f"{name} generation", 0)
    if st.session_state.get(f"{name} {generation}", value) != value:
        generation = st.session_state[f"{name} generation"] = generation + 1
    key, choices = f"{name} {generation}", list(options.get("options", ()))
    if "options" not in options:
        options["value"] = value
    elif isinstance(value, list):
        options["default"] = [item for item in value if item in choices]
    else:
        options["index"] = choices.index(value) if value in choices else None
    _watch(widget, label, key, lambda new: attempt(name, apply, new), **options)
    trouble(name)


def optional_number(
    label: str, value: float | None, apply: Callable[[Any], object], placeholder: str, whole: bool = False
) -> None:
    """A number that can be left empty, which `st.number_input` allows only if it starts so."""

    def read(typed: str) -> None:
        amount = number(typed.strip().replace(",", "" if whole else "."))
        if typed.strip() and (amount is None or (whole and not amount.is_integer())):
            raise InputError(f"{label}: {quoted(typed)} is not a {'whole ' * whole}number.")
        apply(int(amount) if whole and amount is not None else amount)

    bound(st.text_input, label, "" if value is None else f"{value:.12g}", read, placeholder=placeholder)


def field(widget: Any, label: str, part: str, name: str, **options: Any) -> None:
    """A widget for one field of the project's problem, settings, notebook or Bayesian network."""
    value = getattr(getattr(state.project(), part), name)

    def apply(new: Any) -> None:
        state.change_in(part, **{name: tuple(new) if isinstance(value, tuple) else new})

    bound(widget, label, list(value) if isinstance(value, tuple) else value, apply, f"{part} {name}", **options)


def menu(label: str, names: Mapping[Any, str], act: Callable[[Any], object], **options: Any) -> None:
    """A list that acts on the item chosen, and is then empty again."""
    choices: dict[str, Any] = {"options": list(names), "format_func": names.get}
    bound(st.selectbox, label, None, lambda key: key is None or act(key), **choices, **options)


def button(label: str, action: Callable[[], object], key: str = "", **options: Any) -> None:
    st.button(label, key=key or None, on_click=attempt, args=(key or label, action), **options)
    trouble(key or label)


def upload(label: str, key: str, take: Callable[[bytes, str], object], **options: Any) -> None:
    """An upload box that hands over each file once and is then empty again."""
    count = st.session_state.setdefault(f"{key} count", 0)

    def received() -> None:
        # A rerun that overtakes a slow read reports the same file again.
        if (file := st.session_state[f"{key} {count}"]) and st.session_state[f"{key} count"] == count:
            st.session_state[f"{key} count"] += 1
            attempt(key, take, file.getvalue(), file.name)

    st.file_uploader(label, key=f"{key} {count}", on_change=received, **options)
    trouble(key)


def tabs(key: str, labels: Sequence[str]) -> Iterator[str]:
    """Yield the open tab's label, inside that tab. Hidden tabs cost nothing, and the choice outlives the page."""
    kept = st.session_state.setdefault(f"open {key}", labels[0])
    if key not in st.session_state and kept in labels:
        st.session_state[key] = kept
    for label, tab in zip(labels, st.tabs(labels, key=key, on_change="rerun"), strict=True):
        if tab.open:
            st.session_state[f"open {key}"] = label
            with tab, guarded():
                yield label


def offer(label: str, name: str, write: Callable[[], str], **options: Any) -> None:
    """A download, written only when it is asked for. Excel needs a byte-order mark to read UTF-8."""
    encoding = "utf-8-sig" if name.endswith(".csv") else "utf-8"
    options = {"icon": ":material/download:", "on_click": "ignore", **options}
    st.download_button(label, lambda: write().encode(encoding), name, mimetypes.guess_type(name)[0], **options)


def download(name: str, table: Callable[[], pd.DataFrame]) -> None:
    offer("Numbers (CSV)", f"{name}.csv", lambda: write_frame(table()), key=f"download {name}", type="tertiary")


@dataclass
class _Sheet:
    """A table editor reports its edits against the frame that it was first given."""

    base: pd.DataFrame
    generation: int
    expected: pd.DataFrame | None  # The frame that agrees with the edits; None right after one was accepted.


def sheet(name: str, frame: pd.DataFrame, apply: Callable[[pd.DataFrame], object], **options: Any) -> None:
    """An editable table. It keeps the keyboard focus through its own edits, and starts over after any other."""
    kept: _Sheet = st.session_state.setdefault(f"sheet {name}", _Sheet(frame, 0, frame))
    shown = f"{name} {kept.generation}" in st.session_state
    if not shown or not frame.equals(frame if kept.expected is None else kept.expected):
        kept.base, kept.generation = frame, kept.generation + 1
    kept.expected, key = frame, f"{name} {kept.generation}"

    def edited(edits: Any) -> None:
        if key == f"{name} {kept.generation}":  # Late edits to an earlier table would land on other rows.
            attempt(name, apply, _with_edits(kept.base, edits))
            kept.expected = pd.DataFrame() if f"trouble {name}" in st.session_state else None

    _watch(st.data_editor, kept.base, key, edited, placeholder="", **options)
    trouble(name)


def _with_edits(base: pd.DataFrame, edits: Any) -> pd.DataFrame:
    """Empty cells are None. Rows keep their index; added ones follow."""
    frame = base.astype(object).where(base.notna(), None)
    for row, cells in edits["edited_rows"].items():
        for column, value in cells.items():
            frame.at[frame.index[int(row)], column] = value
    frame = frame.drop(frame.index[edits["deleted_rows"]])
    for index, cells in enumerate(edits["added_rows"], len(base) + 1):
        frame.loc[index] = pd.Series([cells.get(name) for name in base], base.columns, object)
    return frame
