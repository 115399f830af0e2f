"""The drawing: one component that edits a graph, shows results on it, or takes clicks on its nodes."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import streamlit as st

from grncore import edit
from grncore.jit import Bits, Floats
from grncore.launch import ASSETS
from grncore.layout import Layout, placed
from grncore.problem import Problem
from grncore.project import Project
from grncore.words import percent
from pages.ui import colours, state
from pages.ui.widgets import attempt, trouble

Gesture = dict[str, Any]
Graph = dict[str, list[dict[str, Any]]]

_HTML, STYLE, SHAPES, _SCRIPT = (
    (ASSETS / "editor" / name).read_text("utf-8") for name in ("editor.html", "editor.css", "shapes.js", "editor.js")
)
LOOKS = {
    "1": {"colour": colours.ACTIVATES, "head": "arrow"},
    "-1": {"colour": colours.INHIBITS, "head": "bar"},
    "0": {"colour": colours.GREY, "head": "none"},
    "null": {"colour": colours.GREY, "head": "diamond"},
    "unknown": {"colour": colours.UNKNOWN, "head": "diamond"},
    "undirected": {"colour": colours.UNKNOWN, "head": "none"},
    "plain": {"colour": colours.GREY, "head": "arrow"},
}
LEGEND = "An arrow activates, a bar inhibits, and a dashed edge is unknown."


def draw(
    key: str,
    graph: Graph,
    height: int = 340,
    mode: str = "view",
    handle: Callable[[Gesture], object] | None = None,
    signed: bool = True,
) -> None:
    """`mode` is view, poke or edit. `handle` gets each gesture once, in order."""
    space = state.workspace()

    def received() -> None:
        sent, done = st.session_state[key].gestures, st.session_state.get(f"done {key}")
        if not handle or not sent or sent["session"] != space.name:
            return
        for gesture in sent["list"]:
            if not done or done["client"] != sent["client"] or gesture["number"] > done["number"]:
                attempt(
                    key,
                    {"undo": lambda _: state.undo(), "redo": lambda _: state.redo()}.get(gesture["kind"], handle),
                    gesture,
                )
                st.session_state[f"done {key}"] = {"client": sent["client"], "number": gesture["number"]}

    data = {"graph": graph, "looks": LOOKS, "mode": mode, "signed": signed, "height": height, "epoch": space.epoch}
    # After a server restart, waiting gestures are resent only once the work that they belong to is back.
    data |= {"session": space.name, "restored": space.restored, "done": st.session_state.get(f"done {key}")}
    component = st.components.v2.component("editor", html=_HTML, css=STYLE, js=SHAPES + _SCRIPT)
    component(key=key, data=data, on_gestures_change=received)
    trouble(key)


def plain_graph(layout: Layout, edges: Sequence[dict[str, Any]]) -> Graph:
    return {"nodes": [{"name": name, "x": x, "y": y} for name, x, y in layout], "edges": list(edges)}


def positions(project: Project) -> Layout:
    return placed(project.problem.genes, edit.cells(project.problem), project.layout)


def network_graph(
    problem: Problem, marginals: Floats | None = None, lit: Bits | None = None, badges: Mapping[str, str] | None = None
) -> Graph:
    """The project's drawing, with unknown edges coloured by `marginals` and the genes in `lit` on."""
    edges = {pair: {"from": pair[0], "to": pair[1], **cell._asdict()} for pair, cell in edit.cells(problem).items()}
    for edge, chances in zip(problem.unknown, () if marginals is None else marginals, strict=False):
        if edge.regulator is not None:
            odds = ", ".join(f"{name} {percent(p)}" for name, p in zip(problem.sign_names(edge), chances, strict=True))
            edges[edge.regulator, edge.target]["title"] = f"{edge}: {odds}"
            if chances.max() > 0.55:
                edges[edge.regulator, edge.target] |= {
                    "look": str(chances.argmax() - 1),
                    "label": f"{min(chances.max(), 0.99):.0%}",
                }
    graph = plain_graph(positions(state.project()), list(edges.values()))
    for at, (node, rule) in enumerate(zip(graph["nodes"], problem.network.rules, strict=True)):
        node |= {"title": f"{node['name']} = {rule}"[:300], "on": lit is not None and bool(lit[at])}
        node["badge"] = (badges or {}).get(node["name"], "")
    return graph


def moved(layout: Layout, gesture: Gesture) -> Layout:
    """Positions after a gesture."""
    kind, name = gesture["kind"], gesture.get("name")
    if kind == "rename":
        return tuple((gesture["to"].strip() if node == name else node, x, y) for node, x, y in layout)
    kept = tuple(spot for spot in layout if spot[0] != name and kind != "arrange")
    return (*kept, (gesture["name"], float(gesture["x"]), float(gesture["y"]))) if kind in ("add", "move") else kept


def edit_network(gesture: Gesture) -> None:
    project = state.project()
    layout, problem = moved(positions(project), gesture), project.problem
    match gesture:
        case {"kind": "add", "name": name}:
            problem = edit.add_gene(problem, name)
        case {"kind": "remove", "name": name}:
            problem = edit.remove_gene(problem, name)
        case {"kind": "rename", "name": name, "to": new}:
            state.commit(project.renamed({name: new}))
            return
        case {"kind": "edge", "from": regulator, "to": target, "sign": sign, "unknown": unknown}:
            problem = edit.set_cells(problem, {(regulator, target): edit.Cell(sign, unknown)})
    state.change(problem=problem, layout=layout)
