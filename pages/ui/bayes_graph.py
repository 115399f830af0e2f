"""Drawing a Bayesian network, its equivalence class, and questions to it."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from grncore.bayesnet import queries
from grncore.bayesnet.equivalence import Pdag
from grncore.bayesnet.examples import EXAMPLES
from grncore.bayesnet.graph import Dag, count_dags
from grncore.bayesnet.model import BayesNet, random_network
from grncore.bayesnet.summary import MOST_LISTED, Equivalents, classifying, large
from grncore.bayesnet.work import BayesWork
from grncore.formats.bif import read_graph, write_bif
from grncore.formats.samples import write_samples
from grncore.layout import Layout, placed
from pages.ui import editor, figures, frame, jobs, state, text, widgets


def _work() -> BayesWork:
    return state.project().bayes


def _positions() -> Layout:
    return placed(_work().dag.variables, _work().dag.edges, _work().layout)


def open_graph(graph: Dag | BayesNet) -> None:
    state.open_project(state.project().changed(bayes=replace(_work().with_graph(graph), manipulated=())))


def pdag_graph(layout: Layout, pdag: Pdag, manipulated: int = 0) -> editor.Graph:
    names = [name for name, _, _ in layout]
    edges: list[dict[str, Any]] = [{"from": names[a], "to": names[b], "look": "1"} for a, b in pdag.directed]
    edges += [
        {"from": names[a], "to": names[b], "look": "undirected", "unknown": True, "title": "Either direction"}
        for a, b in pdag.undirected
    ]
    graph = editor.plain_graph(layout, edges)
    for at, node in enumerate(graph["nodes"]):
        node["on"] = bool(manipulated >> at & 1)
    return graph


def _edit(gesture: editor.Gesture) -> None:
    work, layout = _work(), editor.moved(_positions(), gesture)
    variables, edges = work.dag.variables, work.dag.edges
    match gesture:
        case {"kind": "add", "name": name}:
            variables += (name,)
        case {"kind": "remove", "name": name}:
            variables, edges = (
                tuple(v for v in variables if v != name),
                tuple(edge for edge in edges if name not in edge),
            )
        case {"kind": "rename", "name": name, "to": new}:
            state.change(bayes=work.renamed(name, new, layout))
            return
        case {"kind": "edge", "from": parent, "to": child, "sign": sign}:
            edges = tuple(edge for edge in edges if edge != (parent, child)) + ((parent, child),) * bool(sign)
    state.change(bayes=work.with_graph(Dag(variables, edges), layout))


def _sources() -> None:
    box, others = st.columns([3, 2], vertical_alignment="bottom")
    with box:
        widgets.upload(
            "Open a BIF file or a from,to list", "graph file", lambda data, name: open_graph(read_graph(data, name))
        )
    with others, st.container(horizontal=True, vertical_alignment="bottom"):
        titles = {name: title for name, (title, _) in EXAMPLES.items()}
        widgets.menu("Or an example", titles, lambda name: open_graph(EXAMPLES[name][1]), placeholder="Choose")
        widgets.button("New", lambda: open_graph(Dag()), icon=":material/add:")


def _drawing(key: str, mode: str) -> None:
    edges = [{"from": a, "to": b, "sign": 1} for a, b in _work().dag.edges]
    editor.draw(key, editor.plain_graph(_positions(), edges), 300, mode, _edit, signed=False)


def equivalence() -> None:
    _sources()
    work, size = _work(), len(_work().dag.variables)
    sentence = st.container()
    drawing, side = st.columns(2)
    with drawing:
        _drawing("dag", "edit")
        st.caption(f"There are {large(count_dags(size))} directed acyclic graphs on {size} variables.")
    with side:
        widgets.field(
            st.multiselect,
            "Manipulated so far",
            "bayes",
            "manipulated",
            options=work.dag.variables,
            placeholder="Nothing: observation only",
        )
        found: Equivalents | None = jobs.result("class", classifying, work.dag, work.manipulated) if size else None
        if not found:
            return
        editor.draw("pdag", pdag_graph(_positions(), found.pdag, work.dag.bits(work.manipulated)), 300)
        st.caption("The class. Dashed edges could run either way; yellow variables were manipulated.")
    with sentence:
        text.verdict(found.verdict)
    if found.size > 1:
        _splits(found)
    if work.network and work.network.discrete and size == 3 and np.prod([len(s) for s in work.network.states]) <= 64:
        table, facts = st.columns(2)
        table.dataframe(
            queries.joint_table(work.network),
            hide_index=True,
            column_config={"P(joint)": st.column_config.NumberColumn(format="%.4f")},
        )
        facts.markdown(text.bullets(queries.independencies(work.network)))


def _splits(found: Equivalents) -> None:
    losses, (chart, listing) = found.loss_table(), st.columns([2, 3])
    with chart:
        st.subheader("Loss of each manipulation", anchor=False)
        figures.show(
            figures.ranking(
                list(losses["variable"][:25]), list(losses["loss"][:25]), "Expected log size of the class left"
            ),
            "losses",
        )
        st.caption("Lower is better." + " Some are estimated from drawn members." * (not found.exact))
        widgets.download("losses", found.loss_table)
    with listing:
        table = found.member_table(
            st.selectbox("How manipulating this variable splits the members", losses["variable"])
        )
        st.dataframe(table, hide_index=True, height=min(38 + 35 * len(table), 320))
        if found.size > MOST_LISTED:
            st.caption(f"The first {MOST_LISTED} of {large(found.size)}.")
        widgets.download("members", table.copy)


def questions() -> None:
    _sources()
    work = _work()
    drawing, side = st.columns([2, 3])
    with drawing:
        _drawing("asked", "view")
    with side:
        if work.network:
            _query(work.network)
        else:
            _offer_parameters(work.dag)
    if work.network:
        _exports(work.network)


def _offer_parameters(dag: Dag) -> None:
    def draw(discrete: bool) -> None:
        network = random_network(dag, np.random.default_rng(state.project().settings.seed), discrete)
        state.change(bayes=_work().with_graph(network, _work().layout))

    st.info(
        "Questions need probabilities as well as a graph. "
        "Take an example, open a BIF file, fit your own table, or draw some at random."
    )
    with st.container(horizontal=True):
        widgets.button("Rain and wet grass", lambda: open_graph(EXAMPLES["wet-grass"][1]), type="primary")
        widgets.button("Random tables", partial(draw, True), disabled=not dag.variables)
        widgets.button("Random linear weights", partial(draw, False), disabled=not dag.variables)


def _query(network: BayesNet) -> None:
    names = network.dag.variables
    left, right = st.columns(2)
    target = left.selectbox("Ask about", names)
    others = [name for name in names if name != target]
    given: list[tuple[str, Any]] = []
    for name in right.multiselect("Given", others, others[-1:]):
        states, label = network.states[network.dag.index[name]], f"Value of {text.safe(name)}"
        given.append(
            (name, right.selectbox(label, states, len(states) - 1) if states else right.number_input(label, value=1.0))
        )

    table = jobs.result("query", queries.seeing_and_doing, network, target, tuple(given))
    if table is not None:
        text.verdict(queries.verdict(table, target, network.discrete))
        shown = st.column_config.NumberColumn(format="percent" if network.discrete else "%.3f")
        st.dataframe(table, hide_index=True, column_config=dict.fromkeys(table.columns[1:], shown))
        widgets.download("query", table.copy)


def _exports(network: BayesNet) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        rows = st.number_input("Rows to sample", 1, 100_000, 500, 100, width=170)
        target = st.selectbox("While manipulating", network.dag.variables, index=None, placeholder="Nothing", width=220)
        seed = state.project().settings.seed, network.dag.index.get(target or "", -1) + 1
        widgets.offer(
            "Samples (CSV)",
            "samples.csv",
            lambda: write_samples(network.sample(rows, np.random.default_rng(seed), target)),
        )
        if network.discrete:
            widgets.offer("Network (BIF)", frame.file_name(".bif"), partial(write_bif, network))
