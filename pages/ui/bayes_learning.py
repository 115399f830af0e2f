"""Learning a structure from the user's own samples."""

from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from grncore.bayesnet.columns import conditions, manipulated_column
from grncore.bayesnet.learning import Structure
from grncore.bayesnet.model import fitted
from grncore.bayesnet.summary import SCOPE, Learned, analysing
from grncore.bayesnet.work import KINDS, SampleTable
from grncore.formats.samples import read_samples
from grncore.layout import placed
from pages.ui import colours, editor, figures, jobs, state, text, widgets
from pages.ui.bayes_graph import open_graph, pdag_graph

_AS_THEY_LOOK = "as they look"
_NONE = "(none)"


def _load(data: bytes, name: str) -> None:
    state.change_in("bayes", table=read_samples(data, name), required=(), forbidden=())


def show() -> None:
    widgets.upload(
        "Samples in rows and variables in columns, with a column that names what was manipulated (CSV, TSV or xlsx)",
        "samples file",
        _load,
    )
    work = state.project().bayes
    if not work.table:
        st.dataframe(
            {
                "Raf": [26.4, 35.9, 12.1],
                "Mek": [13.2, 16.5, 2.3],
                "Erk": [6.6, 18.6, 3.0],
                "manipulated": ["", "", "Mek"],
            },
            hide_index=True,
            width="content",
        )
        st.caption(f"A table looks like this; values may also be states such as low and high. {SCOPE}")
        return
    with widgets.guarded():
        _how_to_read(work.table)
    learned: Learned | None = jobs.result(
        "learn", analysing, work.table, work.required, work.forbidden, state.project().settings.seed
    )
    if learned:
        _results(learned)
    _constraints(work.table)


@st.cache_resource(max_entries=2, scope="session", hash_funcs={SampleTable: hash}, show_spinner=False)
def _marker_and_conditions(table: SampleTable) -> tuple[int | None, dict[str, tuple[str, ...] | None]]:
    return manipulated_column(table), conditions(table)


def _how_to_read(table: SampleTable) -> None:
    def choose(**changes: object) -> None:
        state.change_in("bayes", table=replace(state.project().bayes.table or table, **changes))  # type: ignore[arg-type]

    marker, targets = _marker_and_conditions(table)
    with st.container(horizontal=True):
        now, columns = _NONE if marker is None else table.header[marker], [_NONE, *filter(None, table.header)]

        def mark(name: str) -> None:
            chosen = replace(table, manipulated_column="" if name == _NONE else name, targets=())
            conditions(chosen)
            state.change_in("bayes", table=chosen)

        widgets.bound(st.selectbox, "Column of manipulations", now, mark, options=columns, width=240)
        widgets.bound(
            st.selectbox,
            "Values are",
            table.kind or _AS_THEY_LOOK,
            lambda kind: choose(kind=kind if kind in KINDS else None),
            options=[_AS_THEY_LOOK, *KINDS],
            width=200,
        )
    if None in targets.values() or table.targets:
        with st.expander("Say which variable each condition manipulates", expanded=True):
            said = pd.DataFrame(
                {"condition": list(targets), "manipulates": [" + ".join(found or ()) for found in targets.values()]}
            )
            options = ["", *dict.fromkeys([*columns[1:], *filter(None, said["manipulates"])])]
            config = {"manipulates": st.column_config.SelectboxColumn(options=options)}

            def apply(edited: pd.DataFrame) -> None:
                choose(targets=tuple((condition, target or "") for condition, target in edited.itertuples(index=False)))

            widgets.sheet(
                "conditions", said, apply, column_config=config, disabled=["condition"], hide_index=True, width=520
            )


def _heatmap(structure: Structure) -> figures.Figure:
    names = structure.variables
    cells = {"type": "heatmap", "z": structure.edges.round(3).tolist(), "zmin": 0, "zmax": 1, "xgap": 1, "ygap": 1}
    cells |= {
        "colorscale": [[0, colours.faded(colours.GREY, 0.12)], [1, colours.ACTIVATES]],
        "colorbar": {"tickformat": ".0%", "thickness": 12},
    }
    cells["hovertemplate"] = "%{y} → %{x}: %{z:.0%}<extra></extra>"
    axes: dict[str, Any] = {
        "xaxis": figures.named_axis(names, title={"text": "To"}),
        "yaxis": figures.rows_axis(names) | {"title": {"text": "From"}},
    }
    return figures.figure([cells], max(400, 12 * len(names)), top=8, **axes)


def _results(learned: Learned) -> None:
    structure = learned.structure
    text.verdict(learned.verdict)
    st.caption(learned.method)
    heat, drawing = st.columns(2)
    with heat:
        figures.show(_heatmap(structure), "heatmap")
        widgets.download("edge-probabilities", structure.edge_table)
    with drawing:
        layout = placed(structure.variables, structure.dag.edges)
        editor.draw("learned", pdag_graph(layout, structure.pdag, structure.samples.manipulated_bits), 380)
        st.caption("The best class. Dashed edges could run either way; yellow variables were manipulated.")
    st.info(text.bullets(structure.samples.notices))
    advice, (gains, losses) = learned.advice, st.columns(2)
    with gains:
        figures.show(
            figures.ranking(
                list(advice["variable"][:12]),
                list(advice["information"][:12]),
                "Expected information in bits (higher is better)",
            ),
            "gains",
        )
    with losses:
        least = advice.sort_values("loss", kind="stable")[:12]
        figures.show(
            figures.ranking(
                list(least["variable"]), list(least["loss"]), "Pournara & Wernisch's loss (lower is better)"
            ),
            "expected losses",
        )
    with st.container(horizontal=True, vertical_alignment="center"):
        widgets.download("next-manipulation", advice.copy)
        for label, dag in (("Fit the best graph", structure.dag), ("Fit my own graph", state.project().bayes.dag)):
            if set(dag.variables) <= set(structure.variables) and dag.variables:
                widgets.button(
                    label,
                    partial(_fit, partial(fitted, dag, structure.samples)),
                    help="Then ask it questions, or export it.",
                )


def _fit(fit: partial) -> None:
    open_graph(fit())
    st.session_state["bayes views"] = "Seeing and doing"


def _constraints(table: SampleTable) -> None:
    work, names = state.project().bayes, list(filter(None, table.header))
    with st.expander("Require or forbid edges", expanded=bool(work.required or work.forbidden)):
        rows = [(*edge, rule) for rule in ("required", "forbidden") for edge in getattr(work, rule)]
        config = {name: st.column_config.SelectboxColumn(options=names) for name in ("from", "to")}
        config["is"] = st.column_config.SelectboxColumn(options=["required", "forbidden"])

        def apply(edited: pd.DataFrame) -> None:
            whole = [row for row in edited.itertuples(index=False) if all(row)]
            state.change_in(
                "bayes",
                **{rule: tuple(row[:2] for row in whole if row[2] == rule) for rule in ("required", "forbidden")},
            )

        widgets.sheet(
            "constraints",
            pd.DataFrame(rows, columns=list(config), dtype=str),
            apply,
            num_rows="dynamic",
            column_config=config,
            hide_index=True,
            width=520,
        )
        st.caption("A row counts once all three of its cells are filled.")
