"""The Network page's panels. Each shows part of the problem as a table or a few fields."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from grncore import edit, sheets
from grncore.actions import KINDS
from grncore.attractors import resting_states
from grncore.problem import Problem, parse_state
from grncore.settled import outlook
from grncore.states import state_text
from grncore.words import counted, listed, percent
from pages.ui import jobs, state, text, widgets
from pages.ui.comparison_settings import noise_field

KIND_NAMES = dict(zip(KINDS, ("Flip", "Knockout", "Over-expression", "Wait a step"), strict=True))
_BIAS = "(its bias)"
_Column = st.column_config


def _sheet(name: str, frame: pd.DataFrame, read: Callable[[Problem, pd.DataFrame], Problem], **options: Any) -> None:
    widgets.sheet(name, frame, lambda edited: state.change(problem=read(state.problem(), edited)), **options)


def what_can_be_settled() -> None:
    st.subheader("What can be settled", anchor=False)
    if not state.problem().unknown:
        st.info("No edge is marked unknown. Click an edge and choose Unknown, or type ? in the matrix.")
        return

    if found := jobs.result("outlook", outlook, state.problem()):
        with st.container(height=420, border=False):
            text.verdict(found.verdict)
            st.caption(text.bullets(found.doubts))
    st.page_link("pages/train.py", label="Train and compare", icon=":material/arrow_forward:")


def matrix() -> None:
    problem = state.problem()
    st.caption(
        "Each row is a target and each column a regulator. Type 1 (activates), -1 (inhibits), 0 (no edge) or "
        "? (unknown). 1?, -1? and 0? are unknown with a supposed sign, which simulations use as the truth."
    )
    if problem.genes:
        frame = sheets.matrix(problem)
        columns = {name: _Column.TextColumn(gene) for name, gene in zip(frame.columns[1:], problem.genes, strict=True)}
        columns["target"] = _Column.TextColumn("target \\ regulator", disabled=True, pinned=True)
        _sheet("matrix", frame, sheets.from_matrix, column_config=columns, hide_index=True, width="content")
    _add_gene()


def _add_gene() -> None:
    with st.form("new gene", clear_on_submit=True, border=False), st.container(horizontal=True):
        st.text_input(
            "New gene", key="new gene name", placeholder="Name of a new gene", label_visibility="collapsed", width=240
        )
        add = partial(
            widgets.attempt,
            "new gene",
            lambda: state.change(problem=edit.add_gene(state.problem(), st.session_state["new gene name"])),
        )
        st.form_submit_button("Add gene", on_click=add)
    widgets.trouble("new gene")


def unknown_edges() -> None:
    problem = state.problem()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        regulator = st.selectbox("Regulator", [*problem.genes, _BIAS], width=220)
        target = st.selectbox("Target", problem.genes, width=220)
        pair = (None if regulator == _BIAS else regulator, target)
        widgets.button(
            "Mark unknown",
            lambda: state.change(problem=edit.mark_unknown(state.problem(), [pair])),
            disabled=not target,
        )
    if not problem.unknown:
        return
    st.caption(
        "The three prior weights say how plausible each sign is before any data; they need not sum to 1. With a focus, "
        "policies and confidence attend to the ticked edges only. Untick Unknown to take an edge as supposed."
    )
    columns = {"Supposed": _Column.SelectboxColumn(options=list(sheets.SUPPOSED), required=True)}
    _sheet(
        "unknown",
        sheets.unknown(problem),
        sheets.from_unknown,
        column_config=columns,
        disabled=["Edge"],
        hide_index=True,
    )
    rules = st.expander("The candidate rules of a gene", key="candidates", on_change="rerun")
    if rules.open:
        gene = rules.selectbox("Gene", list(dict.fromkeys(edge.target for edge in problem.unknown)))
        rules.dataframe(sheets.candidate_rules(problem, gene), hide_index=True)


def genes() -> None:
    problem = state.problem()
    if not problem.genes:
        _add_gene()
        return
    st.caption(
        "A gene turns on when activators − inhibitors + bias is above 0. A bias of 0.5 makes it on unless inhibited; "
        "an input has no regulators and keeps its value. Or type a logic rule, such as `A & (B | !C)`."
    )

    def apply(edited: pd.DataFrame) -> None:
        project = state.project().renamed(sheets.new_names(state.problem(), edited))
        state.commit(project.changed(problem=sheets.from_genes(project.problem, edited)))

    columns = {"Logic rule": _Column.TextColumn(width="large"), "Bias": _Column.NumberColumn(step=0.5)}
    widgets.sheet("genes", sheets.genes(problem), apply, column_config=columns, hide_index=True)
    st.dataframe({"Gene": problem.genes, "Turns on when": list(map(str, problem.network.rules))}, hide_index=True)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        gene = st.selectbox("Gene to delete", problem.genes, index=None, width=240)
        widgets.button(
            "Delete gene",
            lambda: state.change(problem=edit.remove_gene(state.problem(), gene or "")),
            disabled=not gene,
        )


def perturbations() -> None:
    problem = state.problem()
    widgets.field(
        st.pills,
        "What your lab can do",
        "problem",
        "kinds",
        options=KINDS,
        format_func=KIND_NAMES.get,
        selection_mode="multi",
    )
    st.caption(f"Policies choose among {counted(len(problem.actions), 'perturbation')}. Each lasts one step.")
    single, combined = st.columns(2)
    with single:
        _sheet("targets", sheets.targets(problem), sheets.from_targets, disabled=["Gene"], hide_index=True)
    with combined:
        _sheet(
            "combinations", sheets.combinations(problem), sheets.from_combinations, num_rows="dynamic", hide_index=True
        )
        st.caption("A named combination, such as a drug with two targets: `ATM KO + Wip1 OE`.")


def noise_and_start(prefix: str = "") -> None:
    problem = state.problem()

    def start_at(digits: str) -> None:
        state.change_in("problem", start=parse_state(digits, state.problem().genes))

    if not prefix:
        noise_field()
    now, choices = state_text(problem.start_state), {"0" * len(problem.genes): "All off"}
    for attractor in (jobs.result("resting", resting_states, problem.supposed) or [])[:20]:
        digits = state_text(attractor.states[0])
        on = listed(parse_state(digits, problem.genes)) or "nothing"
        choices[digits] = f"At rest with {on} on (reached from {percent(attractor.share)} of states)"
    choices.setdefault(now, "As typed below")
    widgets.bound(
        st.selectbox,
        "Start from",
        now,
        start_at,
        f"{prefix}rest {hash(tuple(choices))}",
        options=choices,
        format_func=choices.get,
    )
    widgets.bound(
        st.multiselect,
        "Genes that are on at the start",
        list(problem.start),
        lambda on: state.change(problem=replace(state.problem(), start=tuple(on))),
        f"{prefix}start genes",
        options=problem.genes,
        placeholder="None: all off",
    )
    widgets.bound(st.text_input, "Or a digit for each gene", now, start_at, f"{prefix}digits")
