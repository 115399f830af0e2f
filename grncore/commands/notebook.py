"""`grncore infer`."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from grncore.commands import Output, given, printed
from grncore.commands.boolean import load
from grncore.formats.table import located
from grncore.formats.timeseries import read_notebook
from grncore.notebook import inference
from grncore.notebook.advice import next_perturbations
from grncore.notebook.plans import Experiment, experiment_table, plan_experiments
from grncore.problem import SIGN_NAMES


def _facts(experiment: Experiment) -> dict[str, object]:
    return {"perturbation": experiment.name, "bits": experiment.bits, "settles": experiment.settles}


def infer(options: Namespace) -> Output:
    loaded = load(options)
    problem = loaded.problem
    with located(Path(options.network).name):
        problem.require_unknown()
    notebook = replace(
        read_notebook(options.data, problem.genes), **given(options, "noise", "readout_noise", "step", "high")
    )
    with located(Path(options.data).name):
        found = inference.infer(problem, notebook, options.seed)
    plans = plan_experiments(found, seed=options.seed)
    single = next_perturbations(found, seed=options.seed) if problem.actions else []
    notices = [*loaded.notices, *found.evidence.notices, *map(str, found.misfits), *found.cautions]
    facts = {
        "transitions": found.evidence.transitions,
        "runs": len(found.evidence.runs),
        "noise": found.posterior.noise,
        "readout_noise": found.posterior.readout_noise,
        "confidence": found.confidence,
        "exact": found.exact,
        "converged": not found.unconverged,
        "unknown": [
            {"regulator": edge.regulator, "target": edge.target, **dict(zip(SIGN_NAMES, chances, strict=True))}
            | {"call": call, "depends_on_step": at in found.fragile}
            for at, (edge, chances, call) in enumerate(
                zip(problem.unknown, found.marginals.tolist(), found.calls, strict=True)
            )
        ],
        "next": [_facts(experiment) for experiment in plans.ranked],
        "batch": [_facts(experiment) for experiment in plans.batch],
        "next_step": [
            {"perturbation": str(advice.action), "bits": advice.bits, "reason": advice.reason} for advice in single
        ],
        "notices": notices,
    }
    lines = [found.verdict, found.method, *notices, "", printed(found.edge_table())]
    lines += ["", plans.verdict, "", "As a batch, with what each adds:", printed(experiment_table(plans.batch))]
    return facts, lines + [f"\nTo steer the last culture by one step instead: {advice.reason}" for advice in single[:1]]
