"""Poking the supposed network by hand."""

from dataclasses import dataclass, field
from functools import partial

import streamlit as st

from grncore import what_if
from grncore.actions import Action
from grncore.dynamics import run
from grncore.jit import Bits
from grncore.layout import trees
from grncore.problem import Problem
from grncore.states import state_text
from grncore.summary import run_table
from pages.ui import editor, figures, jobs, state, text, widgets

_MOST_STEPS = 300


@dataclass
class Culture:
    genes: tuple[str, ...]
    origin: tuple[str, ...]  # The project's start state,
    start: set[str]  # and this run's.
    actions: list[Action] = field(default_factory=list)
    off: list[str] = field(default_factory=list)
    on: list[str] = field(default_factory=list)

    @property
    def held(self) -> Action:
        return Action(off=tuple(self.off), on=tuple(self.on))

    def advance(self, count: int, flip: str | None = None) -> None:
        off, on = (tuple(gene for gene in genes if gene != flip) for genes in (self.off, self.on))
        self.actions = (self.actions + [Action((flip,) if flip else (), off, on)] * count)[:_MOST_STEPS]

    def back(self) -> None:
        del self.actions[-1:]

    def poke(self, gene: str) -> None:
        if self.actions:
            self.advance(1, gene)
        else:
            self.start ^= {gene}

    def hold(self, genes: list[str], on: bool) -> None:
        others = [gene for gene in (self.off if on else self.on) if gene not in genes]
        self.off, self.on = (others, genes) if on else (genes, others)


def _culture(problem: Problem) -> Culture:
    kept = st.session_state.get("culture")
    if not kept or (kept.genes, kept.origin) != (problem.genes, problem.start):
        st.session_state.culture = Culture(problem.genes, problem.start, set(problem.start))
    return st.session_state.culture


def show() -> None:
    problem = state.problem()
    culture = _culture(problem)
    with jobs.brief_wait():
        states = run(problem.supposed, problem.state_with(culture.start), culture.actions)
        text.verdict(what_if.describe_run(problem, states, culture.held))
    drawing, controls = st.columns([5, 6])
    with drawing:
        graph = editor.network_graph(problem, lit=states[-1], badges=culture.held.badges)
        editor.draw("poke", graph, 340, "poke", lambda gesture: culture.poke(gesture["name"]))
        click = "flip it in the next step" if culture.actions else "switch it on or off before the run starts"
        st.caption(f"Yellow is on. Click a gene to {click}. Unknown edges act as supposed, and there is no noise.")
    with controls:
        _controls(problem, culture)
        figures.show(figures.run_picture(problem, states, culture.actions), "poke timeline")
        widgets.download("run", lambda: run_table(problem, states, culture.actions))
    views = {
        "Attractors": _attractors,
        "All states": _all_states,
        "Try each sign": _signs,
        "Why not just watch?": _watching,
    }
    for tab in widgets.tabs("what if views", list(views)):
        views[tab](problem, culture, states)


def _controls(problem: Problem, culture: Culture) -> None:
    with st.container(horizontal=True):
        full = len(culture.actions) >= _MOST_STEPS
        st.button(
            "Step", on_click=culture.advance, args=(1,), type="primary", icon=":material/skip_next:", disabled=full
        )
        st.button("Run 10", on_click=culture.advance, args=(10,), icon=":material/fast_forward:", disabled=full)
        st.button("Back", on_click=culture.back, disabled=not culture.actions)
        st.button("Restart", on_click=culture.actions.clear, disabled=not culture.actions)
        st.button("Reset", on_click=st.session_state.pop, args=("culture",), help="Also the start and the held genes.")
    off, on, flip = st.columns(3, vertical_alignment="bottom")
    holds = ((off, "Hold knocked out", culture.off, False), (on, "Hold over-expressed", culture.on, True))
    for column, label, genes, value in holds:
        with column:
            hold = partial(culture.hold, on=value)
            widgets.bound(st.multiselect, label, genes, hold, options=problem.genes, placeholder="None")
    with flip:
        label = "Flip and step" if culture.actions else "Switch at the start"
        widgets.menu(label, {gene: gene for gene in problem.genes}, culture.poke, placeholder="A gene")


def _attractors(problem: Problem, culture: Culture, states: Bits) -> None:
    found = jobs.result("attractors", what_if.before_and_after, problem.supposed, culture.held)
    if not found:
        return
    text.verdict(found[2])
    share = {
        "basin": st.column_config.ProgressColumn(
            format="percent", min_value=0, max_value=1, help="The share of states that end here."
        )
    }
    sides = {"Left alone": found[0]} | ({"With the held genes": found[1]} if culture.held.genes else {})
    for title, side in sides.items():
        table = what_if.attractor_table(problem.genes, side)
        st.caption(title)
        st.dataframe(table, hide_index=True, column_config=share)
        widgets.download(f"attractors {title.lower()}", table.copy)


def _all_states(problem: Problem, culture: Culture, states: Bits) -> None:
    if len(problem.genes) > what_if.MOST_DRAWN_GENES:
        st.info(f"The graph of all states is drawn for up to {what_if.MOST_DRAWN_GENES} genes. See Attractors instead.")
        return
    with jobs.brief_wait():
        arrows = what_if.transitions(problem.supposed, culture.held)
    graph = editor.plain_graph(trees(dict(arrows)), [{"from": a, "to": b, "look": "plain"} for a, b in arrows])
    for node in graph["nodes"]:
        node["on"] = node["name"] == state_text(states[-1])
    text.verdict(
        f"Each of the {len(arrows)} states leads to exactly one other. "
        f"Digits are {', '.join(problem.genes)}; yellow is now."
    )
    editor.draw("states", graph, 460)


def _signs(problem: Problem, culture: Culture, states: Bits) -> None:
    problem.require_unknown()
    labels = [str(edge) for edge in problem.unknown]
    edge = labels.index(st.selectbox("Unknown edge", labels, width=320))
    actions = culture.actions or [culture.held] * 8
    runs, sentence = what_if.under_each_sign(problem, edge, states[0], actions)
    text.verdict(sentence)
    for column, name, outcome in zip(st.columns(3), problem.sign_names(problem.unknown[edge]), runs, strict=True):
        with column:
            st.caption(f"If {name}")
            figures.show(figures.run_picture(problem, outcome, actions), f"if {name}")
            widgets.download(f"run if {name}", lambda outcome=outcome: run_table(problem, outcome, actions))  # type: ignore[misc]


def _watching(problem: Problem, culture: Culture, states: Bits) -> None:
    problem.require_unknown()
    with jobs.brief_wait():
        watched, bits, sentence = what_if.watching(problem, states[0])
    text.verdict(sentence)
    left, right = st.columns(2)
    with left:
        figures.show(figures.timeline(problem.genes, watched), "watched")
    with right:
        steps = range(1, len(bits) + 1)
        y_axis = figures.axis("Expected bits", range=[-0.05, max(1, *bits) * 1.05])
        figures.show(
            figures.figure(figures.curve("none", steps, bits), 220, xaxis=figures.axis("Step"), yaxis=y_axis),
            "watched bits",
        )
    widgets.download("watching", lambda: run_table(problem, watched, [Action()] * len(bits)).assign(bits=[0, *bits]))
