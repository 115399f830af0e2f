"""Networks in and out: the upload box, the questions that a file leaves open, and exports."""

from functools import partial
from typing import Any

import streamlit as st

from grncore import edit
from grncore.formats import EXPORTS, read_network, write_network
from grncore.formats.matrix import WhichWay
from grncore.network import Threshold
from grncore.project import Project
from grncore.words import listed
from pages.ui import frame, state, widgets
from pages.ui.network_panels import noise_and_start
from pages.ui.text import bullets, safe

_PASTE_HINT = "target\\regulator,A,B,C\nA,0,0,-1\nB,1?,0,0\nC,?,1,0"


def _load(data: bytes, name: str = "", **answers: Any) -> None:
    st.session_state.question = None
    try:
        loaded = read_network(data, name, **answers)
    except (WhichWay, edit.NotASign) as doubt:
        st.session_state.question = doubt, partial(_load, data, name, **answers)
        return
    loaded = loaded.into(state.project())
    state.open_project(loaded.project, (f"Read {edit.describe(loaded.problem)}.", *loaded.notices))


def bring() -> None:
    box, others = st.columns([5, 2], vertical_alignment="bottom")
    with box:
        widgets.upload(
            "Open a matrix (CSV, TSV, xlsx), edge list, SIF, .bnet, SBML-qual or saved project", "network file", _load
        )
    with others, st.container(horizontal=True):
        with st.popover("Paste", icon=":material/content_paste:"), st.form("paste", border=False):
            st.text_area("A matrix, edge list or rules", key="pasted", height=180, placeholder=_PASTE_HINT)
            st.form_submit_button(
                "Read it", on_click=lambda: widgets.attempt("paste", _load, st.session_state.pasted.encode())
            )
        widgets.button(
            "New", lambda: state.open_project(Project()), icon=":material/add:", help="Start from an empty canvas."
        )
    with st.container():
        widgets.trouble("paste")
        widgets.trouble("answer")
        if st.session_state.get("question"):
            _ask(*st.session_state.question)
        elif state.workspace().notices:
            _report_load()
        _offer_for_silent_genes()


def _ask(doubt: Exception, load: Any) -> None:
    if isinstance(doubt, WhichWay):
        st.warning("This matrix does not say which way its edges run. Which of these is right?")
        answers = {f"{safe(reading)} (a row is a {row})": {"rows": row} for row, reading in doubt.readings.items()}
    else:
        st.error(safe(doubt))
        answers = {"Use only the sign of each number": {"signs_only": True}}  # type: ignore[dict-item]
    with st.container(horizontal=True):
        for label, answer in answers.items():
            st.button(label, on_click=widgets.attempt, args=("answer", partial(load, **answer)))
        st.button("Cancel", on_click=st.session_state.pop, args=("question",), type="tertiary")


def _report_load() -> None:
    space, problem = state.workspace(), state.problem()
    st.success(f"**{safe(space.notices[0])}**\n{bullets(space.notices[1:])}")
    thresholds = [rule for rule in problem.network.rules if isinstance(rule, Threshold) and rule.inputs]
    with st.container(horizontal=True, vertical_alignment="center"):
        if thresholds:
            widgets.bound(
                st.toggle,
                "A tie keeps the value",
                all(rule.tie_keeps for rule in thresholds),
                lambda keeps: state.change(problem=edit.set_tie_rule(state.problem(), keeps)),
                help="When activators and inhibitors balance, a gene stays as it is. Otherwise it turns off.",
            )
        popover = st.popover("Start state", key="start popover", on_change="rerun")
        if popover.open:
            with popover:
                noise_and_start("loaded ")
        st.button("Done", on_click=setattr, args=(space, "notices", ()), type="tertiary")


def _offer_for_silent_genes() -> None:
    silent = edit.always_off(state.problem())
    if not silent or not state.workspace().notices:
        return
    st.warning(
        safe(f"Nothing can turn on {listed(silent)}, so {'it is' if len(silent) == 1 else 'each is'} always off.")
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = st.multiselect("Change these", silent, silent) if len(silent) > 1 else silent
        for label, fix in (("Make an input", edit.make_inputs), ("On unless inhibited", edit.on_unless_inhibited)):
            widgets.button(label, partial(lambda fix: state.change(problem=fix(state.problem(), chosen)), fix))


def export() -> None:
    kind = st.radio("Format", EXPORTS, format_func=lambda kind: EXPORTS[kind].label, horizontal=True)
    written = write_network(state.problem(), kind)
    if written.losses:
        st.warning(f"This format cannot hold everything. Save, in the sidebar, does.\n{bullets(written.losses)}")
    widgets.offer("Download", frame.file_name(EXPORTS[kind].suffix), lambda: written.text)
