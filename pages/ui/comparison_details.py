"""The tabs under the confidence curves."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import streamlit as st

from grncore import summary
from grncore.comparison import Comparison
from grncore.policies.explain import explain_trial
from pages.ui import colours, editor, figures, jobs, text, training_figures, widgets

_GRID_ROWS = 8


def details(now: Comparison, names: Sequence[str], finished: bool) -> None:
    views = {
        "Each edge": _edges,
        "Policy × edge grid": _grid,
        "One trial": _trial,
        "Replay the training": _replay,
        "Budget": _budget,
    }
    for tab in widgets.tabs("details", list(views)):
        views[tab](now, names)
        if tab == "Budget" and finished:
            _budget_under_noise(now, names)


def _step(now: Comparison, key: str, first: int) -> int:
    steps = now.settings.steps
    return st.slider(
        "After this many steps", 0, steps, min(first, steps), key=f"{key} {steps}", persist_state="session"
    )


def _edges(now: Comparison, names: Sequence[str]) -> None:
    step = _step(now, "edge step", 10)
    supposed = [edge.sign for edge in now.problem.unknown] if now.settings.truth == "network" else []
    panels = {colours.title_of(name): now.results[name].marginals[step] for name in names}
    text.verdict(summary.edge_verdict(now, names, step))
    figures.show_bars(now.problem, panels, "bars", supposed)
    st.caption("The probability of each sign, averaged over trials." + " ✓ marks the true sign." * bool(supposed))
    widgets.download("posteriors", lambda: summary.posterior_table(now))


def _grid(now: Comparison, names: Sequence[str]) -> None:
    edges = list(range(len(now.problem.unknown)))
    if len(edges) > _GRID_ROWS:
        labels = [str(edge) for edge in now.problem.unknown]
        edges = st.multiselect("Edges", edges, edges[:_GRID_ROWS], labels.__getitem__, max_selections=20)
    text.verdict(summary.edge_verdict(now, names, now.settings.steps))
    figures.show(training_figures.policy_edge_grid(now, names, edges), "grid")
    widgets.download("posteriors", lambda: summary.posterior_table(now))


def _trial(now: Comparison, names: Sequence[str]) -> None:
    problem = now.problem
    first, second, third = st.columns([1, 1, 3])
    usual = names.index("lookahead") if "lookahead" in names else 0
    name = first.selectbox("Policy", names, usual, colours.title_of, key="trial policy")
    trials = now.results[name].shown
    trial = trials[
        second.selectbox("Trial", range(len(trials)), format_func=lambda at: str(at + 1), key="trial number")
    ]
    with third:
        step = _step(now, "trial step", 1)
    text.verdict(
        f"Step {step}. {explain_trial(problem, trial, step, now.settings.belief)}"
        if step
        else "Before any perturbation."
    )
    drawing, bars = st.columns([2, 3])
    with drawing:
        badges = trial.actions[step - 1].badges if step else {}
        editor.draw("trial", editor.network_graph(problem, trial.marginals[step], trial.states[step], badges), 300)
    with bars:
        figures.show_bars(problem, {"": trial.marginals[step]}, "trial bars", trial.signs.tolist())
    figures.show(figures.run_picture(problem, trial.states[: step + 1], trial.actions[:step]), "trial timeline")
    st.caption("Yellow is on, and a cross marks the perturbation. ✓ marks the true sign.")
    widgets.download("trial", lambda: summary.run_table(problem, trial.states, trial.actions))


def _replay(now: Comparison, names: Sequence[str]) -> None:
    if not now.lessons or now.weights is None:
        st.info("A replay needs a finished training run of the proposed policy. Press Train again, and let it end.")
        return
    best = max(reversed(now.lessons), key=lambda lesson: lesson.score)
    text.verdict(
        f"Training took the score from {now.lessons[0].score:.2g} to {best.score:.2g}, at episode {best.episodes:,}."
    )
    figures.show(training_figures.replay(now), "replay")
    st.caption("The score is the mean confidence over the first steps, on wirings drawn from the prior.")
    widgets.download("training", lambda: pd.DataFrame(now.lessons).drop(columns="confidence"))


def _level() -> float:
    return st.session_state.get("budget level", 90) / 100


def _show_budget(table: pd.DataFrame, now: Comparison, names: Sequence[str], key: str) -> None:
    table = table[table["policy"].isin(names)].sort_values(
        "policy", key=lambda column: column.map(names.index), kind="stable"
    )
    shown = table.assign(policy=table["policy"].map(colours.title_of), noise=table["noise"].map("{:g}".format))
    for column in ("median steps", "90th percentile", "median cost"):
        shown[column] = [
            f"{value:g}" if np.isfinite(value) else f"not in {now.settings.steps} steps" for value in table[column]
        ]
    st.dataframe(
        shown,
        hide_index=True,
        height="content",
        column_config={"share reached": st.column_config.NumberColumn(format="percent")},
    )
    widgets.download(key, lambda: table)


def _budget(now: Comparison, names: Sequence[str]) -> None:
    st.slider("Confidence wanted", 5, 99, 90, format="%d%%", key="budget level", persist_state="session")
    table = summary.budget(now, _level())
    text.verdict(summary.budget_verdict(table[table["policy"].isin(names)], _level()))
    _show_budget(table, now, names, "budget")
    st.caption(f"{summary.STEP_MEANING} {summary.TRUTH_MEANING[now.settings.truth]}")


def _budget_under_noise(now: Comparison, names: Sequence[str]) -> None:
    if not st.toggle("Show how this changes with noise", key="budget noise"):
        return
    weights = () if now.weights is None else tuple(now.weights.ravel().tolist())
    watch = jobs.watch("noise", summary.under_noise, now.problem, now.settings, weights)

    def draw(runs: tuple[Comparison, ...] | None) -> None:
        progress = sum(run.progress for run in runs or ()) / len(summary.NOISES)
        jobs.status(watch, "noise", progress, "Simulating at other noise levels")
        if tables := [summary.budget(run, _level()) for run in runs or () if run.results]:
            _show_budget(pd.concat(tables), now, names, "budget-by-noise")

    jobs.live(watch, draw)
