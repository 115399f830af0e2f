"""Getting measurements into the notebook, and saying how to read them."""

from dataclasses import replace
from functools import partial

import pandas as pd
import streamlit as st

from grncore.formats.timeseries import read_notebook, template, write_notebook
from grncore.notebook import editing
from grncore.notebook.record import Notebook
from pages.ui import frame, state, widgets

_PAGE_ROWS = 500
_HIGH = {"on": "On (expression, fluorescence)", "off": "Off (qPCR Ct)"}


def _notebook() -> Notebook:
    return state.project().notebook


def _load(data: bytes, name: str) -> None:
    adding, st.session_state.replacing = not st.session_state.get("replacing"), False
    new = read_notebook(data, state.problem().genes, name)
    state.change(notebook=editing.joined(_notebook(), new, name, state.problem().genes) if adding else new)


def bring() -> None:
    box, others = st.columns([5, 3], vertical_alignment="bottom")
    with box:
        widgets.upload("Time series (CSV, TSV or xlsx), with genes in columns or in rows", "series file", _load)
    with others:
        if _notebook().readings:
            st.checkbox("The next file replaces the readings so far", key="replacing")
        widgets.offer("Template", "template.csv", partial(template, state.problem()))


def questions() -> bool:
    """Ask what the data leave open. False until that is answered."""
    notebook = _notebook()
    if not editing.has_continuous_values(notebook, state.problem().genes):
        return True
    widgets.field(
        st.radio,
        "These values are continuous. What does a high value mean?",
        "notebook",
        "high",
        options=_HIGH,
        format_func=_HIGH.get,
        horizontal=True,
    )
    return notebook.high is not None


def records() -> None:
    views = {"Add a reading": _add_reading, "All readings": _all_readings, "Step and noise": _step_and_noise}
    st.subheader("Measurements", anchor=False)
    for tab in widgets.tabs("records", list(views)):
        views[tab]()


def _add_reading() -> None:
    problem, notebook = state.problem(), _notebook()
    suggested, turn = editing.next_labels(notebook), f"{len(notebook.readings)} {state.workspace().epoch}"
    labels = {
        "series": ("Series", "Any name. A new name starts a new run."),
        "replicate": ("Replicate", None),
        "condition": ("Condition", "Held for the whole run, such as “ATM KO”. Empty for wild type."),
        "time": ("Time", None),
        "perturbation": ("Perturbation", "Applied on the way into this reading, such as “flip ATM”."),
    }

    def add() -> None:
        typed = {name: st.session_state[f"new {name} {turn}"] for name in labels}
        on, unread = (st.session_state[f"new {name} {turn}"] for name in ("on", "unread"))
        values = {gene: "" if gene in unread else "on" if gene in on else "off" for gene in problem.genes}
        state.change(notebook=editing.with_checked_reading(_notebook(), problem, values, typed))

    with st.form("new reading", border=False):
        for column, (name, (label, hint)) in zip(st.columns(len(labels)), labels.items(), strict=True):
            column.text_input(label, suggested.get(name, ""), key=f"new {name} {turn}", help=hint)
        left, right, last = st.columns([2, 2, 1], vertical_alignment="bottom")
        left.multiselect("Genes that are on", problem.genes, key=f"new on {turn}", placeholder="None: all off")
        right.multiselect("Not measured", problem.genes, key=f"new unread {turn}", placeholder="None")
        last.form_submit_button(
            "Add reading", on_click=widgets.attempt, args=("reading", add), type="primary", width="stretch"
        )
    widgets.trouble("reading")


def _all_readings() -> None:
    notebook, genes = _notebook(), state.problem().genes
    pages = range(0, max(len(notebook.readings), 1), _PAGE_ROWS)
    start = st.selectbox("Rows", pages, format_func=lambda at: f"from {at + 1:,}", width=200) if len(pages) > 1 else 0
    rows = range(start, min(start + _PAGE_ROWS, len(notebook.readings)))
    table = editing.as_table(notebook, genes, rows)

    def apply(edited: pd.DataFrame) -> None:
        state.change(notebook=editing.from_table(_notebook(), genes, rows, edited))

    names = {str(at): st.column_config.TextColumn(gene) for at, gene in enumerate(genes)}
    widgets.sheet(
        "readings", table, apply, num_rows="dynamic", column_config=names, disabled=["place"], hide_index=True
    )
    st.caption(
        "Edit any cell. To delete rows, tick them on the left and press Delete. An empty cell is a missing value."
    )
    with st.container(horizontal=True):
        widgets.offer("Readings (CSV)", frame.file_name("-readings.csv"), partial(write_notebook, notebook))
        widgets.button("Clear the notebook", lambda: state.change(notebook=Notebook()), disabled=not notebook.readings)


def step_field(name: str = "step", placeholder: str = "the even spacing of the times") -> None:
    explanation = "The time in which a gene responds to its regulators. Longer gaps between readings are hidden steps."
    widgets.bound(
        st.text_input,
        "How long is one step?",
        _notebook().step,
        lambda step: state.change(notebook=replace(_notebook(), step=step)),
        name,
        placeholder=placeholder,
        help=explanation,
        width=320,
    )


def _step_and_noise() -> None:
    def fix(name: str, value: float | None) -> None:
        state.change_in("notebook", **{name: value})

    step, process, readout = st.columns(3)
    with step:
        step_field()
    for column, label, name in ((process, "Process noise", "noise"), (readout, "Readout noise", "readout_noise")):
        with column:
            widgets.optional_number(label, getattr(_notebook(), name), partial(fix, name), "estimated from the data")
    st.caption(
        "Process noise is the chance that a gene disobeys its rule in a step; readout noise, that a value is misread."
    )
