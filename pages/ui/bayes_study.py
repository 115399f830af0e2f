"""The active-learning studies, live."""

from dataclasses import replace
from typing import Any

import streamlit as st

from grncore.bayesnet.study import STUDIES, Errors, Study, studying
from pages.ui import figures, jobs, state, text, widgets

_TITLES = {
    "cancer": "Cancer network",
    "discrete-10": "10 discrete variables",
    "gaussian-60": "60 Gaussian variables",
    "own": "Your graph",
}
_FIELDS = {
    "runs": "Runs",
    "observations": "First observations",
    "rows": "Rows an experiment",
    "experiments": "Experiments",
    "seed": "Seed",
}


def show() -> None:
    work = state.project().bayes
    name = st.radio(
        "Study", _TITLES, format_func=_TITLES.__getitem__, horizontal=True, key="study", persist_state="session"
    )
    study = STUDIES.get(name) or Study(work.network or work.dag)
    chosen = {
        field: column.number_input(
            label, value=getattr(study, field), step=1, key=f"{name} {field}", persist_state="session"
        )
        for column, (field, label) in zip(st.columns(len(_FIELDS)), _FIELDS.items(), strict=True)
    }
    study = replace(study, **chosen)
    watch = jobs.watch("study", studying, study)

    def draw(now: Errors | None) -> None:
        text.verdict(now.verdict if now else "")
        traces = [
            trace
            for strategy, part in (now.table().groupby("strategy", sort=False) if now else ())
            for trace in figures.curve(
                str(strategy),
                part["experiments"].to_numpy(),
                part["error"],
                (part["low"].to_numpy(), part["high"].to_numpy()),
            )
        ]
        axes: dict[str, Any] = {
            "xaxis": figures.axis("Experiments", range=[0, study.experiments], dtick=1),
            "yaxis": figures.axis("Edge error", rangemode="tozero"),
        }
        figures.show(figures.figure(traces, 400, hovermode="x unified", **axes), "study curves")
        jobs.status(
            watch, "study", now.progress if now else 0, "Running", f"Means of {study.runs:,} runs, with 95% bands."
        )
        if now:
            widgets.download("edge-error", now.table)

    jobs.live(watch, draw)
    st.caption(
        "The edge error adds up, over all pairs of variables, the probability of getting their relation wrong. "
        "In each run all strategies get the same network and first observations. Passive only observes more."
    )
