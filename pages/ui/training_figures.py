"""The figures of a policy comparison."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from grncore.comparison import Comparison, Lesson
from grncore.problem import SIGN_NAMES
from grncore.simulator import Result
from pages.ui import colours
from pages.ui.figures import SHARE_AXIS, Figure, Trace, axis, confidence, curve, figure, numbers
from pages.ui.text import label

_FRAME_MILLISECONDS = 8000  # For a whole replay.


def _curves(results: Mapping[str, Result], by_cost: bool = False) -> list[Trace]:
    return [
        trace
        for name, result in results.items()
        for trace in curve(
            name,
            result.costs.mean(axis=0) if by_cost else np.arange(len(result.correct)),
            result.confidence,
            result.band,
        )
    ]


def confidence_curves(now: Comparison, shown: Sequence[str], by_cost: bool) -> Figure:
    traces = _curves({name: result for name, result in now.results.items() if name in shown}, by_cost)
    if now.lessons and "proposed" in shown and "proposed" not in now.results and not by_cost:
        so_far = now.lessons[-1].confidence
        traces = [curve("proposed", np.arange(len(so_far)), so_far)[0] | {"name": "Proposed, in training"}, *traces]
    return confidence(traces, "Cost so far" if by_cost else "Perturbations", now.limits, 360)


def _learning(lessons: Sequence[Lesson]) -> list[Trace]:
    colour = colours.LINES["proposed"][0]
    series = {
        "Score": (lessons, [lesson.score for lesson in lessons], {"color": colour, "width": 1}),
        "Best so far": (
            lessons,
            np.maximum.accumulate([lesson.score for lesson in lessons]),
            {"color": colour, "width": 3, "shape": "hv"},
        ),
        "Reward": (
            lessons[1:],
            [lesson.reward for lesson in lessons[1:]],
            {"color": colours.GREY, "dash": "dot"},
        ),
    }
    return [
        {
            "type": "scatter",
            "mode": "lines",
            "name": name,
            "x": [lesson.episodes for lesson in some],
            "y": numbers(y),
            "line": line,
        }
        for name, (some, y, line) in series.items()
    ]


def learning_curve(now: Comparison) -> Figure:
    x_axis = axis("Training episodes", range=[0, now.planned_episodes or 1])
    return figure(_learning(now.lessons), 200, xaxis=x_axis, yaxis=axis("", rangemode="tozero"))


def replay(now: Comparison) -> Figure:
    """The recorded checkpoints as an animation, which the browser plays by itself."""
    lessons, steps = now.lessons, np.arange(now.settings.steps + 1)

    def moving(count: int) -> list[Trace]:
        return _learning(lessons[:count]) + curve(
            "proposed", steps, lessons[count - 1].confidence, xaxis="x2", yaxis="y2", showlegend=False
        )

    def go_to(frames: list[str] | None, milliseconds: float) -> dict[str, Any]:
        timing = {
            "frame": {"duration": milliseconds, "redraw": False},
            "transition": {"duration": 0},
            "mode": "immediate",
        }
        return {"method": "animate", "args": [frames, timing]}

    rivals = [
        trace | {"xaxis": "x2", "yaxis": "y2"}
        for trace in _curves({n: r for n, r in now.results.items() if n in ("random", "none")})
    ]
    top = 1.05 * max(max(lesson.score, lesson.reward) for lesson in lessons)
    stops = [go_to([str(at)], 0) | {"label": f"{lesson.episodes:,}"} for at, lesson in enumerate(lessons)]
    play = go_to(None, min(900, _FRAME_MILLISECONDS / len(lessons))) | {"label": "▶ Replay"}
    spec = figure(
        moving(len(lessons)) + rivals,
        430,
        xaxis=axis("Training episodes", domain=[0, 0.44], range=[0, lessons[-1].episodes or 1]),
        yaxis=axis("Learning curve", range=[0, top]),
        xaxis2=axis("Perturbations", domain=[0.54, 1], anchor="y2"),
        yaxis2=axis("Confidence, best policy so far", anchor="x2", **SHARE_AXIS),
        sliders=[
            {
                "steps": stops,
                "active": len(stops) - 1,
                "x": 0.14,
                "len": 0.86,
                "pad": {"t": 50},
                "currentvalue": {"prefix": "Episodes: "},
            }
        ],
        updatemenus=[
            {
                "type": "buttons",
                "buttons": [play],
                "x": 0,
                "y": 0,
                "xanchor": "left",
                "pad": {"t": 75},
                "showactive": False,
            }
            | {"bgcolor": "#F0F2F6", "font": {"color": "#111", "size": 14}}
        ],
    )
    return spec | {
        "frames": [{"name": str(at), "data": moving(at + 1), "traces": [0, 1, 2, 3]} for at in range(len(lessons))]
    }


def policy_edge_grid(now: Comparison, shown: Sequence[str], edges: Sequence[int]) -> Figure:
    """The paper's figure: each sign's mean probability over time, a row for each edge and a column for each policy."""
    traces, notes, layout = [], [], dict[str, Any]()
    for row, edge in enumerate(edges):
        for column, policy in enumerate(shown):
            cell = row * len(shown) + column + 1
            suffix = str(cell) if cell > 1 else ""
            across, up = (
                [column / len(shown), (column + 0.93) / len(shown)],
                [1 - (row + 0.86) / len(edges), 1 - row / len(edges)],
            )
            last = row == len(edges) - 1
            layout[f"xaxis{suffix}"] = axis(
                "Perturbations" * last, domain=across, anchor=f"y{suffix}", showticklabels=last
            )
            title = label(now.problem.unknown[edge]).replace(" →", "<br>→") * (column == 0)
            layout[f"yaxis{suffix}"] = axis(
                title, domain=up, anchor=f"x{suffix}", showticklabels=column == 0, dtick=0.5, **SHARE_AXIS
            )
            for sign, (colour, dash) in enumerate(zip(colours.SIGNS, ("dash", "dot", "solid"), strict=True)):
                trace: Trace = {
                    "type": "scatter",
                    "mode": "lines",
                    "y": numbers(now.results[policy].marginals[:, edge, sign]),
                }
                trace |= {
                    "name": SIGN_NAMES[sign],
                    "legendgroup": sign,
                    "showlegend": cell == 1,
                    "line": {"color": colour, "dash": dash},
                }
                traces.append(trace | {"xaxis": f"x{suffix}", "yaxis": f"y{suffix}"})
            if row == 0:
                place = {
                    "xref": "paper",
                    "yref": "paper",
                    "x": sum(across) / 2,
                    "y": 1,
                    "xanchor": "center",
                    "yanchor": "bottom",
                }
                notes.append({"text": colours.title_of(policy), "showarrow": False, "font": {"size": 14}, **place})
    legend = {"orientation": "h", "x": 0, "y": 1, "yref": "container", "yanchor": "top"}
    return figure(traces, 120 + 115 * len(edges), top=56, annotations=notes, legend=legend, **layout)
