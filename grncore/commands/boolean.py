"""`grncore inspect` and `grncore compare`."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from grncore import edit
from grncore.attractors import attractors_of
from grncore.commands import Output, given, printed
from grncore.errors import InputError, find_name, quoted
from grncore.examples import example, example_names
from grncore.formats import read_network
from grncore.formats.table import located
from grncore.network import Logic
from grncore.problem import parse_state
from grncore.project import Loaded
from grncore.settled import outlook
from grncore.states import state_text
from grncore.words import listed, percent


def load(options: Namespace) -> Loaded:
    """The network that a command names, with the problem's options applied."""
    if options.network in example_names() and not Path(options.network).exists():
        loaded = Loaded(example(options.network))
    elif not Path(options.network).suffix and not Path(options.network).exists():
        raise InputError(f"{quoted(options.network)} is not a file or an example ({', '.join(example_names())}).")
    else:
        loaded = read_network(options.network, rows=options.rows, signs_only=options.signs_only)
    problem = loaded.problem
    with located(Path(options.network).name):
        if options.tie_keeps:
            problem = edit.set_tie_rule(problem, True)
        for gene, bias in _per_gene(options.bias, problem.genes).items():
            if isinstance(problem.network.rule(gene), Logic):
                raise InputError(f"{quoted(gene)} has a logic rule, so it has no bias.")
            problem = edit.adjust_thresholds(problem, [gene], bias=bias)
        problem = edit.mark_unknown(problem, [*options.unknown, *((None, gene) for gene in options.unknown_bias)])
        if options.focus:
            problem = edit.set_focus(problem, options.focus)
        changes = given(options, "noise")
        if options.start is not None:
            changes["start"] = parse_state(options.start, problem.genes)
        if options.actions is not None:
            changes["kinds"] = _words(options.actions)
        costs = dict(problem.costs) | _per_gene(options.cost, problem.genes)
        problem = replace(problem, costs=tuple(costs.items()), **changes)
    return replace(loaded, project=loaded.project.changed(problem=problem))


def _words(text: str) -> tuple[str, ...]:
    return tuple(text.lower().replace(",", " ").split())


def _per_gene(pairs: list[list[str]], genes: tuple[str, ...]) -> dict[str, float]:
    values = {}
    for gene, text in pairs:
        name = find_name(gene, genes)
        try:
            values[name] = float(text)
        except ValueError:
            raise InputError(f"{quoted(text)}, given for {name}, is not a number.") from None
    return values


def inspect(options: Namespace) -> Output:
    loaded = load(options)
    problem = loaded.problem
    with located(Path(options.network).name):
        found, ahead = attractors_of(problem.supposed), outlook(problem)
    notices = list(loaded.notices)
    if off := edit.always_off(problem):
        notices.append(f"Nothing can turn on {listed(off)}. See --tie-keeps and --bias.")
    facts = {
        "genes": problem.genes,
        "edges": [edge._asdict() for edge in problem.supposed.edges],
        "unknown": [{"regulator": e.regulator, "target": e.target, "sign": e.sign} for e in problem.unknown],
        "attractors": [{"states": list(map(state_text, a.states)), "basin": a.basin} for a in found.largest],
        "attractor_count": found.count,
        "attractors_exact": found.exact,
        "ceiling": ahead.ceiling,
        "reachable": ahead.reachable,
        "doubts": ahead.doubts,
        "notices": notices,
    }
    lines = [edit.describe(problem), *notices, ""]
    lines += [f"  {gene} = {rule}" for gene, rule in zip(problem.genes, problem.network.rules, strict=True)]
    lines += ["", f"{found}; genes in the order above:"]
    for attractor in found.largest[:10]:
        cycle = " → ".join(map(state_text, attractor.states[:8])) + " …" * (len(attractor.states) > 8)
        lines.append(
            f"  {cycle}  basin {f'{attractor.basin:,}' if found.exact else f'about {percent(attractor.share)}'}"
        )
    if problem.unknown:
        lines += ["", f"Unknown: {', '.join(map(str, problem.unknown))}", ahead.verdict, *ahead.doubts]
    return facts, lines


def compare(options: Namespace) -> Output:
    from grncore import comparison, summary  # These need pandas, which `inspect` can do without.

    loaded = load(options)
    settings = loaded.project.settings
    changes = given(options, "steps", "trials", "belief", "truth", "seed")
    if options.policies is not None:
        changes["policies"] = _words(options.policies)
    training = settings.training
    if options.basis not in (None, training.basis):  # The saved rate and length suit the saved basis.
        training = replace(training, basis=options.basis, alpha=None, episodes=None)
    settings = replace(settings, training=replace(training, **given(options, "episodes")), **changes)
    with located(Path(options.network).name):
        done = comparison.compare(loaded.problem, settings)
    policies: dict[str, dict[str, object]] = {}
    for name, result in done.results.items():
        columns = {"confidence": result.confidence, "low": result.band[0], "high": result.band[1]}
        columns |= {"correct": result.correct, "cost": result.costs.mean(axis=0)}
        policies[name] = {key: values.tolist() for key, values in columns.items()}
    if "proposed" in policies:
        policies["proposed"] |= {"train_seconds": done.train_seconds, "episodes": done.episodes}
    notices = [*loaded.notices, *filter(None, [done.training_note])]
    verdict = summary.verdict(done)
    table = summary.curve_table(done).pivot(index="step", columns="policy", values="confidence")[list(policies)]
    shown = table[
        [step <= 12 or step % (10 if step < 100 else 100) == 0 or step == settings.steps for step in table.index]
    ]
    lines = [verdict, *notices, "", f"Mean confidence over {done.settings.trials:,} trials:"]
    lines += [printed(shown.reset_index()), ""]
    facts = {"policies": policies, "verdict": verdict, "trials": done.settings.trials, "seed": settings.seed}
    return facts | {"notices": notices}, [*lines, summary.STEP_MEANING, summary.TRUTH_MEANING[settings.truth]]
