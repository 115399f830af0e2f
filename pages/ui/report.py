"""The lab notebook as one HTML file that needs nothing else to open."""

import json
from html import escape

import pandas as pd

from grncore import __version__, edit
from grncore.notebook.analysis import Analysis
from grncore.notebook.inference import Findings
from grncore.notebook.plans import experiment_table
from grncore.problem import SIGN_NAMES
from grncore.project import Project
from grncore.words import percent
from pages.ui import colours, editor

_STYLE = """
:root { --st-text-color: #222; --st-background-color: white; --st-secondary-background-color: #f0f2f6; }
body { font: 16px/1.5 system-ui, sans-serif; color: #222; max-width: 900px; margin: 2em auto; padding: 0 1em; }
table { border-collapse: collapse; margin: 1em 0; display: block; overflow-x: auto; }
th, td { border: 0; border-bottom: 1px solid #ddd; padding: 4px 12px; text-align: left; }
.stack { display: flex; width: 420px; color: white; font-size: 13px; text-align: center; print-color-adjust: exact; }
svg { max-height: 520px; cursor: default; }
"""
_DRAW = """
const canvas = document.querySelector("svg");
drawGraph(canvas, graph, looks, null);
const box = canvas.getBBox();
canvas.setAttribute("viewBox", `${box.x - 60} ${box.y - 10} ${box.width + 120} ${box.height + 20}`);
canvas.style.maxWidth = `${1.3 * (box.width + 120)}px`;
"""


def _paragraphs(*sentences: object) -> str:
    return "".join(f"<p>{escape(str(sentence))}</p>" for sentence in sentences if sentence)


def _table(table: pd.DataFrame) -> str:
    return table.to_html(index=False, border=0, float_format="{:.3g}".format)


def _bars(found: Findings) -> str:
    rows = []
    for edge, chances, call in zip(found.problem.unknown, found.marginals, found.calls, strict=True):
        parts = "".join(
            f'<span style="width:{p:.1%};background:{c}">{percent(p) * int(p > 0.1)}</span>'
            for p, c in zip(chances, colours.SIGNS, strict=True)
        )
        rows.append(f'<tr><td>{escape(str(edge))}</td><td><div class="stack">{parts}</div></td><td>{call}</td></tr>')
    legend = " ".join(
        f'<span style="color:{colour}">■ {name}</span>' for name, colour in zip(SIGN_NAMES, colours.SIGNS, strict=True)
    )
    return f"<table><tr><th>edge</th><th>{legend}</th><th>call</th></tr>{''.join(rows)}</table>"


def html_report(project: Project, analysis: Analysis, graph: editor.Graph) -> str:
    found, plans, problem = analysis.findings, analysis.plans, project.problem
    assert found and plans
    evidence = found.evidence
    thresholds = [f"{gene} {level.threshold:.3g}" for gene, level in evidence.levels.items() if not level.flat]
    priors = pd.DataFrame([(str(edge), *edge.chances) for edge in problem.unknown], columns=["prior of", *SIGN_NAMES])
    sections = {
        "Findings": _paragraphs(found.verdict, *found.cautions, *found.misfits) + _bars(found),
        "Network": "<svg></svg>" + _paragraphs(f"{edit.describe(problem)}. {editor.LEGEND}"),
        "Leading wirings": _table(found.model_table()),
        "What to do next": _paragraphs(plans.verdict)
        + _table(experiment_table(plans.batch))
        + _paragraphs(*(f"Or, as one step: {advice.reason}" for advice in analysis.advice[:1])),
        "Data": _paragraphs(
            f"{len(found.notebook.readings):,} readings in {len(evidence.runs):,} runs.", *evidence.notices
        ),
        "Settings": _paragraphs(
            found.method,
            f"One step is {evidence.step:g} {evidence.unit}".strip() + ".",
            thresholds and f"Thresholds: {', '.join(thresholds)}.",
            f"Seed {project.settings.seed}. Gene Network Lab {__version__}.",
        )
        + _table(priors)
        + _table(pd.DataFrame({"gene": problem.genes, "turns on when": map(str, problem.network.rules)})),
    }
    data = json.dumps([graph, editor.LOOKS]).replace("<", "\\u003c")
    body = "".join(f"<h2>{title}</h2>{content}" for title, content in sections.items())
    return (
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{escape(project.title)}</title>'
        f"<style>{editor.STYLE}{_STYLE}</style><h1>{escape(project.title)}</h1>{body}"
        f"<script>const [graph, looks] = {data};{editor.SHAPES}{_DRAW}</script></html>"
    )
