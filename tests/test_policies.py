from dataclasses import replace

import numpy as np
import pytest

import grncore
from benchmarks.networks import random_problem
from grncore import InputError, Settings, Training, compare, example, set_focus, simulate
from grncore.candidates import tables_of
from grncore.comparison import comparing
from grncore.jit import uniform
from grncore.policies import episode, sarsa
from grncore.policies.explain import explain_trial
from grncore.policies.sarsa import Trainer
from grncore.simulator import Trials
from grncore.summary import needs

FOUR, TWO = example("p53-four-unknowns"), example("p53-two-unknowns")


def curves(project, **changes):
    done = compare(project.problem, replace(project.settings, **changes))
    return {name: result.confidence for name, result in done.results.items()}


def test_the_paper_reproduces():
    four, two = curves(FOUR), curves(TWO, steps=5)
    assert four["proposed"][11] >= 0.95 and two["proposed"][5] >= 0.95
    assert four["lookahead"][5] >= 0.95 and two["lookahead"][4] >= 0.95
    assert four["random"][[11, 20, 50]] == pytest.approx([0.51, 0.77, 0.97], abs=0.04)
    assert four["none"].max() < 0.1


@pytest.mark.parametrize(("project", "optimum"), [(FOUR, 0.370), (TWO, 0.667)])
def test_lookahead_is_near_the_optimum_over_the_prior(project, optimum):
    assert curves(project, policies=("lookahead",), truth="prior", steps=10)["lookahead"][10] == pytest.approx(
        optimum, abs=0.02
    )


def literal_features(equation, state, marginals, action):
    if equation == 26:
        base = np.concatenate([state, marginals.ravel(), [action + 1]])
    else:
        base = np.concatenate([2.0 * state - 1, marginals.ravel(), [1.1 - marginals.max(axis=1).prod()]])
    square = np.outer(base, base).ravel()
    terms = np.concatenate([[1] * (equation == 27), base, square, np.outer(square, base).ravel()])
    return terms if equation == 26 else np.kron(np.eye(4)[action], terms)


@pytest.mark.parametrize("equation", [26, 27])
def test_the_merged_basis_learns_the_literal_q_values(equation):
    problem, training = TWO.problem, Training(f"eq{equation}", episode_length=15, epsilon=1.0, alpha=1e-5)
    tables, trainer = tables_of(problem), Trainer(problem, training, "paper")
    trainer.basis.train(tables, trainer.world, trainer.beliefs, trainer.weights, np.empty(20))

    world, beliefs = episode.new_world(problem, training, 0, "paper", 0)

    def features(action):
        return literal_features(equation, world.state.astype(float), beliefs.marginals[0], action)

    def explore():
        uniform(world.stream)
        return int(uniform(world.stream) * 4)

    weights = np.zeros_like(features(0))
    for _ in range(20):
        episode.begin_episode(tables, world, beliefs)
        action = explore()
        for _ in range(15):
            phi, before = features(action), beliefs.best[0].prod()
            episode.act(tables, problem.moves, world, beliefs, action)
            action = explore()
            weights += 1e-5 * (beliefs.best[0].prod() - before + 0.9 * weights @ features(action) - weights @ phi) * phi
    merged = trainer.basis.values(Trials(tables, beliefs, world.state[None, None]), trainer.weights, None)[0]
    assert np.abs(merged).max() > 1e-4
    assert merged == pytest.approx([weights @ features(action) for action in range(4)], rel=1e-3)


def test_no_policy_sees_the_truth():
    opposite = replace(FOUR.problem, unknown=tuple(replace(edge, sign=-edge.sign) for edge in FOUR.problem.unknown))
    first, second = (
        compare(problem, Settings(trials=20, steps=8, truth="prior")) for problem in (FOUR.problem, opposite)
    )
    assert all((first.results[name].confidences == second.results[name].confidences).all() for name in first.results)


def test_an_own_policy_runs_in_the_same_simulator():
    class Script:
        def choose(self, trials, rng):
            return np.full(len(trials), trials.step % 4)

    trial = simulate(FOUR.problem, Script(), steps=3, trials=2).shown[0]
    assert [str(action) for action in trial.actions] == ["flip ATM", "flip p53", "flip Wip1"]
    assert explain_trial(FOUR.problem, trial, 1).startswith("Flip ATM: with ATM on")
    Script.choose = lambda self, trials, rng: np.full(len(trials), 9)
    with pytest.raises(InputError, match="whole number per trial"):
        simulate(FOUR.problem, Script(), steps=3, trials=2)


def test_more_than_64_genes():
    done = compare(random_problem(1, 80, 6), Settings(steps=15, trials=6))
    assert (
        min(done.results[name].confidence[-1] for name in ("proposed", "lookahead"))
        > done.results["random"].confidence[-1]
    )


def test_a_focus_settles_its_edge_sooner():
    problems = [random_problem(seed, 12, 12) for seed in range(5)]
    focused = [set_focus(problem, [problem.unknown[0].pair]) for problem in problems]
    plain, sharp = (
        sum(simulate(p, grncore.Lookahead(p), 3, 10).marginals[3, 0].max() for p in some)
        for some in (problems, focused)
    )
    assert sharp > plain


def test_costs_are_avoided():
    spent = np.zeros(2)
    for seed in range(5):
        problem = random_problem(seed, 10, 6)
        priced = replace(problem, costs=tuple((gene, 10.0) for gene in problem.genes[::2]))
        runs = [simulate(priced, grncore.Lookahead(known), 30, 10) for known in (priced, problem)]
        spent += [np.median(needs(run, 0.9 * np.median(runs[1].confidences[:, -1]))[1]) for run in runs]
    assert spent[0] < spent[1]


def test_training_stops_by_the_papers_rules_and_on_divergence(monkeypatch):
    def note(**training):
        return compare(
            TWO.problem, Settings(("proposed",), 5, 5, training=Training("eq27", 5000, **training))
        ).training_note

    assert "reward reached" in note(stop_reward=0.1)
    assert "weights settled" in note(stop_change=0.9, random_start=True)
    monkeypatch.setattr(sarsa, "DIVERGED", 1e-6)
    assert "diverged" in note()


def test_results_stream_and_saved_weights_reproduce_them():
    settings = Settings(trials=100, steps=10)
    snapshots = list(comparing(FOUR.problem, settings, watch=True))
    last = snapshots[-1]
    assert len({now.results["random"].trials for now in snapshots if "random" in now.results}) > 1
    again = list(comparing(FOUR.problem, settings, weights=last.weights))[-1]
    assert last.lessons and not again.lessons
    assert (again.results["proposed"].confidences == last.results["proposed"].confidences).all()
