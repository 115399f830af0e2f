"""What the notebook's measurements say, and what to do next."""

from dataclasses import fields
from functools import partial

import numpy as np
import pandas as pd
import streamlit as st

from grncore import edit
from grncore.network import Threshold
from grncore.notebook.analysis import Analysis
from grncore.notebook.inference import Findings
from grncore.notebook.misfit import Misfit
from grncore.notebook.plans import Design, experiment_table
from grncore.words import listed, percent
from pages.ui import colours, editor, figures, frame, jobs, report, state, text, widgets
from pages.ui.notebook_entry import step_field


def design() -> Design:
    return st.session_state.get("design", Design())


def show(now: Analysis, watch: jobs.Watch) -> None:
    if now.question:
        st.warning(text.safe(f"The times ({now.question.times}) are uneven, so they cannot all be one step apart."))
        widgets.button(
            f"One step is {now.question.suggestion}", partial(_set, step=now.question.suggestion), type="primary"
        )
        step_field("asked step", "or another length, such as 30 min")
        return
    # While it works, the last results stay, faded. Without them the page would jump from under an edit.
    last: Analysis | None = st.session_state.get("last analysis")
    stays = last and last.findings and last.findings.problem == state.problem() and watch.running and not now.plans
    with st.container(key="outdated" if stays else "current"):
        jobs.status(watch, "notebook", now.progress, now.doing, now.findings.method if now.findings else "")
    now = st.session_state["last analysis"] = last if last and stays else now
    if now.findings:
        with st.container(key="results"):
            _results(now, now.findings, watch)


def _results(now: Analysis, found: Findings, watch: jobs.Watch) -> None:
    text.verdict(found.verdict)
    marginals = found.marginals
    drawing, bars = st.columns([2, 3])
    with drawing:
        editor.draw("findings", editor.network_graph(found.problem, marginals), 280)
    with bars:
        figures.show_bars(found.problem, {"": marginals}, "findings bars")
        with st.container(horizontal=True):
            widgets.download("edges", found.edge_table)
            page = partial(report.html_report, state.project(), now, editor.network_graph(found.problem, marginals))
            widgets.offer(
                "Report (HTML)", frame.file_name("-report.html"), page, type="tertiary", disabled=not watch.finished
            )
    with st.container():
        _cautions(found)
    views = {
        "Next experiment": _plans,
        "Next single step": _advice,
        "Leading wirings": _models,
        "Reading by reading": _history,
    }
    for tab in widgets.tabs("findings views", [*views, *["Thresholds"] * bool(found.evidence.levels)]):
        views.get(tab, _thresholds)(now, found)


def _set(**changes: object) -> None:
    state.change_in("notebook", **changes)


def _cautions(found: Findings) -> None:
    for caution in found.cautions:
        st.warning(text.safe(caution))
    if found.misfits:
        with st.container(border=True, gap="xxsmall", height=260 if len(found.misfits) > 4 else "content"):
            for misfit in found.misfits:
                _misfit(misfit)
    if found.evidence.notices:
        st.info(text.bullets(found.evidence.notices))


def _misfit(misfit: Misfit) -> None:
    problem, gene = state.problem(), misfit.gene
    rule, doubted = problem.network.rule(gene), {edge.pair for edge in problem.unknown}
    offers: dict[str, list[tuple[str | None, str]]] = {"Mark its edges unknown": [(name, gene) for name in rule.signs]}
    offers["Mark its bias unknown"] = [(None, gene)] if isinstance(rule, Threshold) else []
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f":orange[:material/warning:] {text.safe(misfit)}", width="stretch")
        for label, pairs in offers.items():
            if set(pairs) - doubted:
                widgets.button(label, partial(_doubt, pairs), f"{label} {gene}")


def _doubt(pairs: list[tuple[str | None, str]]) -> None:
    state.change(problem=edit.mark_unknown(state.problem(), pairs))


def _plans(now: Analysis, found: Findings) -> None:
    def choose(name: str, value: int) -> None:
        st.session_state.design = Design(**vars(design()) | {name: value})

    text.verdict(now.plans.verdict if now.plans else "")
    with st.container(horizontal=True):
        for part, label in zip(fields(Design), ("Time points", "Replicates", "Experiments in a batch"), strict=True):
            widgets.bound(
                st.number_input, label, getattr(design(), part.name), partial(choose, part.name), step=1, width=170
            )
    if not now.plans:
        return
    parts = {
        "batch": ("The best batch, with what each adds to those above it", now.plans.batch),
        "experiments": ("Every experiment on its own", now.plans.ranked),
    }
    for name, (title, experiments) in parts.items():
        table = experiment_table(experiments)
        st.caption(title)
        st.dataframe(table, hide_index=True, height=min(38 + 35 * len(table), 250))
        widgets.download(name, table.copy)
    st.caption(
        "One bit halves the number of plausible wirings. Knockouts and over-expression are held for the whole run."
    )


def _advice(now: Analysis, found: Findings) -> None:
    found.problem.require_actions()
    if now.advice:
        text.verdict(now.advice[0].reason)
        st.markdown(text.bullets(f"Or: {advice.reason}" for advice in now.advice[1:]))
        origin = "the last reading" if found.evidence.runs else "the start state"
        st.caption(
            f"For a culture that you can steer, from {origin}. "
            "Perturb, read every gene, add the reading below, and ask again."
        )


def _models(now: Analysis, found: Findings) -> None:
    table = found.model_table()
    text.verdict(f"These {len(table)} wirings hold {percent(table['probability'].sum())} of the probability.")
    st.dataframe(table, hide_index=True, column_config={"probability": st.column_config.NumberColumn(format="percent")})
    widgets.download("wirings", table.copy)


def _history(now: Analysis, found: Findings) -> None:
    if len(now.history) < 2:
        st.caption("This curve appears once there are at least two readings.")
        return
    counts, levels = zip(*now.history, strict=True)
    text.verdict(f"Confidence went from {percent(levels[0])} to {percent(levels[-1])} over {counts[-1]:,} readings.")
    figures.show(
        figures.confidence(
            figures.curve("you", counts, levels, mode="lines+markers", showlegend=False), "Readings, run after run", {}
        ),
        "history",
    )
    widgets.download("confidence-by-reading", lambda: pd.DataFrame(now.history, columns=["readings", "confidence"]))


def _thresholds(now: Analysis, found: Findings) -> None:
    levels, chosen = found.evidence.levels, dict(state.project().notebook.thresholds)
    gene = st.selectbox("Gene", list(levels), key="threshold gene", persist_state="session", width=320)
    if flat_genes := [name for name, level in levels.items() if level.flat]:
        st.caption(text.safe(f"Flat: {listed(flat_genes)}."))
    level, states = levels[gene], found.evidence.values[:, found.problem.network.index[gene]]
    finite = np.isfinite(level.values)
    flat = "It shows no two levels, so it counts as not measured. Move the threshold to use it anyway."
    text.verdict(
        f"{gene}: {flat if level.flat else f'{(states == 1).sum()} readings are on and {(states == 0).sum()} off.'}"
    )
    traces = [
        {
            "type": "scatter",
            "mode": "markers",
            "name": name,
            "marker": {"color": colour, "symbol": symbol},
            "showlegend": True,
        }
        | {
            "x": (np.flatnonzero(finite & (states == value)) + 1).tolist(),
            "y": level.values[finite & (states == value)].tolist(),
        }
        for value, name, colour, symbol in (
            (1, "on", colours.ACTIVATES, "circle"),
            (0, "off", colours.INHIBITS, "x"),
            (-1, "not used", colours.GREY, "circle-open"),
        )
    ]
    line = {
        "type": "line",
        "xref": "paper",
        "x0": 0,
        "x1": 1,
        "y0": level.threshold,
        "y1": level.threshold,
        "line": {"color": colours.GREY, "dash": "dash"},
    }
    figures.show(
        figures.figure(traces, 300, xaxis=figures.axis("Reading"), yaxis=figures.axis("Value"), shapes=[line]),
        "threshold",
    )
    threshold = chosen.get(gene, level.threshold)
    span = [*level.values[finite].tolist(), threshold]
    low, high = min(span), max(span) if max(span) > min(span) else min(span) + 1
    limits = {"min_value": low, "max_value": high, "step": (high - low) / 200, "format": "%.3g"}
    widgets.bound(
        st.slider,
        "Threshold",
        threshold,
        lambda new: _set(thresholds=tuple((chosen | {gene: new}).items())),
        f"threshold {gene} {low} {high}",
        **limits,
    )
    with st.container(horizontal=True):
        others = tuple(pair for pair in chosen.items() if pair[0] != gene)
        widgets.button("Back to automatic", lambda: _set(thresholds=others), disabled=gene not in chosen)
        widgets.download(
            "levels", lambda: pd.DataFrame({"value": level.values, "on": states, "threshold": level.threshold})
        )
