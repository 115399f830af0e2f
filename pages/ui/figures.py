"""Figures that several pages use. They only draw; plain dictionaries skip Plotly's slow validation."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go
import streamlit as st

from grncore.actions import Action
from grncore.jit import Bits, Floats
from grncore.problem import SIGN_NAMES, Problem
from grncore.words import percent
from pages.ui import colours
from pages.ui.text import label

Figure = dict[str, Any]
Trace = dict[str, Any]
SHARE_AXIS = {"range": [0, 1.03], "tickformat": ".0%"}
_PATTERNS = ("/", "", "")
_MOST_ROWS = 40  # The browser takes seconds to lay out hundreds of labels.


def _margins(x_axis: Mapping[str, Any], y_axis: Mapping[str, Any], top: int) -> dict[str, int]:
    """About what the axes need. Plotly widens a margin that is too small, but then lays everything out twice."""
    letters = max(map(len, y_axis.get("ticktext", ["100%"])), default=0)
    left = min(30 + 7 * letters, 160) + 28 * ("title" in y_axis)
    return {"l": left, "r": 18, "t": top, "b": 72 if x_axis.get("showticklabels", True) else 42}


def figure(traces: Sequence[Trace], height: int = 340, top: int = 42, **layout: Any) -> Figure:
    base = {
        "height": height,
        "template": {"layout": {}},  # The browser adds the theme; the default template only costs time to copy.
        "margin": _margins(layout.get("xaxis", {}), layout.get("yaxis", {}), top),
        "legend": {
            "orientation": "h",
            "x": 0,
            "y": 1,
            "yanchor": "bottom",
            "traceorder": "normal",
            "font": {"size": 13},
        },
    }
    return {"data": list(traces), "layout": base | layout}


def show(spec: Figure, key: str) -> None:
    config = {
        "displaylogo": False,
        "modeBarButtons": [["toImage", "resetScale2d"]],
        "toImageButtonOptions": {"scale": 3},
    }
    st.plotly_chart(go.Figure(spec, _validate=False), key=key, config=config, height=spec["layout"]["height"])


def axis(title: str, **options: Any) -> dict[str, Any]:
    return {"title": {"text": title}, "automargin": True, **options}


def named_axis(names: Sequence[object], **options: Any) -> dict[str, Any]:
    """Positions 0, 1, 2… under users' names, which Plotly would otherwise read as numbers or dates."""
    ticks = {"tickvals": list(range(len(names))), "ticktext": [label(name) for name in names]}
    return {**ticks, "automargin": True, "showgrid": False, "zeroline": False, **options}


def rows_axis(names: Sequence[object]) -> dict[str, Any]:
    return named_axis(names, range=[len(names) - 0.5, -0.5])


def numbers(values: Any) -> list[float]:
    """Five digits are plenty to draw with, and a third of the bytes."""
    return [float(f"{value:.5g}") for value in values]


def curve(name: str, x: Any, y: Any, band: tuple[Floats, Floats] | None = None, **options: Any) -> list[Trace]:
    colour, dash = colours.LINES.get(name, colours.LINES["you"])
    line: Trace = {"type": "scatter", "x": numbers(x), "y": numbers(y), "mode": "lines", "name": colours.title_of(name)}
    line |= {"line": {"color": colour, "dash": dash, "width": 2.8}, "legendgroup": name, "showlegend": True, **options}
    if band is None:
        return [line]
    outline = {"x": numbers([*x, *x[::-1]]), "y": numbers([*band[0], *band[1][::-1]]), "line": {"width": 0}}
    shade = {"fill": "toself", "fillcolor": colours.faded(colour, 0.2), "hoverinfo": "skip", "showlegend": False}
    return [line | outline | shade, line]


def confidence(traces: Sequence[Trace], x_title: str, limits: Mapping[str, float], height: int = 340) -> Figure:
    top = max([max(trace["y"], default=0) for trace in traces] + list(limits.values()), default=1)
    scale = SHARE_AXIS if top > 0.1 else {"rangemode": "tozero", "tickformat": ".2~g"}
    ceilings = [
        {
            "type": "line",
            "xref": "paper",
            "x0": 0,
            "x1": 1,
            "y0": level,
            "y1": level,
            "layer": "below",
            "line": {"color": colours.GREY, "width": 1.2, "dash": "dashdot"},
            "label": {
                "text": name,
                "textposition": "end" if at else "start",
                "yanchor": "top" if at or level > 0.9 else "bottom",
                "font": {"size": 12},
            },
        }
        for at, (name, level) in enumerate(limits.items())
    ]
    y_axis = axis("Confidence in the likeliest wiring", hoverformat=".1%", **scale)
    return figure(traces, height, xaxis=axis(x_title), yaxis=y_axis, shapes=ceilings, hovermode="x unified")


def show_bars(problem: Problem, panels: Mapping[str, Floats], key: str, truth: Sequence[int | None] = ()) -> None:
    """One stacked bar for each unknown edge, and one column of bars for each panel."""
    count, first = len(problem.unknown), 0
    if count > _MOST_ROWS:
        pages = {at: f"{at + 1} to {min(at + _MOST_ROWS, count)} of {count}" for at in range(0, count, _MOST_ROWS)}
        first = st.selectbox("Edges", list(pages), format_func=pages.__getitem__, key=f"{key} {count}", width=200)
    rows = slice(first, first + _MOST_ROWS)
    show(_bars(problem, rows, {name: marginals[rows] for name, marginals in panels.items()}, truth[rows]), key)


def _bars(problem: Problem, rows: slice, panels: Mapping[str, Floats], truth: Sequence[int | None]) -> Figure:
    edges, traces, layout = problem.unknown[rows], [], dict[str, Any]()
    for at, marginals in enumerate(panels.values()):
        for sign, (name, colour) in enumerate(zip(SIGN_NAMES, colours.SIGNS, strict=True)):
            marks = [" ✓" * (true == sign - 1) for true in truth or [None] * len(edges)]
            traces.append(
                {
                    "type": "bar",
                    "orientation": "h",
                    "x": numbers(marginals[:, sign]),
                    "xaxis": f"x{at + 1}",
                    "name": name,
                    "legendgroup": name,
                    "showlegend": at == 0,
                    "marker": {
                        "color": colour,
                        "pattern": {
                            "shape": _PATTERNS[sign],
                            "fgcolor": "#B34F00",
                            "fillmode": "overlay",
                            "solidity": 0.15,
                        },
                    },
                    "text": [
                        f"{percent(p)}{mark}" if p >= 0.12 else ""
                        for p, mark in zip(marginals[:, sign], marks, strict=True)
                    ],
                    "textposition": "inside",
                    "insidetextanchor": "middle",
                    "textangle": 0,
                    "textfont": {"color": "white"},
                    "hovertext": [label(f"{edge}: {problem.sign_names(edge)[sign]}") for edge in edges],
                    "hovertemplate": "%{hovertext} %{x:.1%}<extra></extra>",
                }
            )
        domain = [at / len(panels), (at + 0.96) / len(panels)]
        layout[f"xaxis{at + 1 if at else ''}"] = axis(
            list(panels)[at], range=[0, 1], showticklabels=False, domain=domain
        )
    return figure(traces, 90 + 34 * len(edges), barmode="stack", yaxis=rows_axis(edges), **layout)


def timeline(genes: Sequence[str], states: Bits, marks: Sequence[tuple[int, int]] = ()) -> Figure:
    """Genes × time. `marks` are (step, gene) cells that were perturbed."""
    note = {}
    if len(genes) > _MOST_ROWS:
        activity = (states[1:] != states[:-1]).sum(axis=0) + states[-1] / 2
        activity[[gene for _, gene in marks]] += len(states)
        kept = sorted(np.argsort(-activity, kind="stable")[:_MOST_ROWS].tolist())
        note = axis(f"The {_MOST_ROWS} most active of {len(genes)} genes")
        genes, states = [genes[gene] for gene in kept], states[:, kept]
        marks = [(time, kept.index(gene)) for time, gene in marks if gene in kept]
    scale = [[0, colours.faded(colours.GREY, 0.25)], [1, colours.ON]]
    cells = {"type": "heatmap", "z": states.T.tolist(), "zmin": 0, "zmax": 1, "colorscale": scale, "showscale": False}
    cells |= {"xgap": 2 * (len(states) < 120), "ygap": 2, "hovertemplate": "%{y}, step %{x}: %{z}<extra></extra>"}
    crosses: Trace = {
        "type": "scatter",
        "mode": "markers",
        "x": [m[0] for m in marks],
        "y": [m[1] for m in marks],
        "hoverinfo": "skip",
    }
    crosses |= {"marker": {"symbol": "x", "size": 9, "color": colours.INHIBITS}, "showlegend": False}
    span = max(len(states), 12)
    x_axis = axis("Step", range=[-0.5, span - 0.5], dtick=max(1, span // 12), zeroline=False)
    return figure(
        [cells, crosses],
        70 + (26 if len(genes) < 15 else 16) * len(genes),
        xaxis=x_axis,
        yaxis=rows_axis(genes) | note,
        top=8,
    )


def run_picture(problem: Problem, states: Bits, actions: Sequence[Action]) -> Figure:
    marks = [(time, problem.network.index[gene]) for time, action in enumerate(actions, 1) for gene in action.genes]
    return timeline(problem.genes, states, marks)


def ranking(names: Sequence[object], values: Sequence[float], title: str) -> Figure:
    bars = {"type": "bar", "orientation": "h", "x": numbers(values), "marker": {"color": colours.ACTIVATES}}
    bars["hovertemplate"] = "%{y}: %{x:.3g}<extra></extra>"
    return figure([bars], 70 + 24 * len(names), xaxis=axis(title, rangemode="tozero"), yaxis=rows_axis(names), top=8)
