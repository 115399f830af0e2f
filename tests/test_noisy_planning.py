from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.networks import random_problem
from grncore import Belief, Lookahead, set_focus, simulate
from grncore.dynamics import run
from grncore.network import Network
from grncore.policies import courses
from grncore.policies.rivals import RivalPlanner
from grncore.problem import Problem, Unknown
from grncore.what_if import with_signs


def transitions(turns_on, noise):
    """(situations, states), written out in full."""
    on = (turns_on * (1 - noise) + (1 - turns_on) * noise)[:, None]
    bits = np.arange(2 ** on.shape[2])[:, None] >> np.arange(on.shape[2]) & 1
    return np.where(bits, on, 1 - on).prod(axis=2)


@given(st.integers(0, 10**6), st.integers(1, 4), st.floats(0.03, 0.45))
def test_the_doubt_of_one_pair_is_removed_as_full_matrices_say(seed, genes, noise):
    rng, states = np.random.default_rng(seed), np.arange(2**genes)
    after = states[:, None] ^ 1 << np.arange(genes)
    turns_on = rng.choice([0, 0.4, 0.5, 1], (len(states) + 1, genes))
    share, first_noise = rng.choice([0, 0, 0.7], len(turns_on)), rng.choice([0, noise], genes)
    space = courses.new_space(states, after)
    gene, leaning = rng.integers(genes), turns_on.copy()
    leaning[:, gene] = np.where(turns_on[:, gene] % 1, rng.random(len(turns_on)), turns_on[:, gene])
    space.stakes[5], space.share[:, 5], space.visible[:] = 2, share, 1
    space.gene[5], space.leaning[:, 5] = gene, leaning[:, gene]
    courses.fill_outcomes(space, turns_on)

    removed = share
    for rate in [noise] * (courses.HORIZON - 1) + [first_noise]:
        onward = transitions(leaning, rate) @ removed[after]
        values = share[:, None] + (1 - share[:, None]) * courses.DISCOUNT * onward
        removed = values.max(axis=1)
    found = np.zeros(genes, np.float32)
    courses.fill_values(space, np.full(genes, noise), first_noise, found)
    assert found == pytest.approx(2 * values[-1], abs=1e-4)


@pytest.mark.parametrize("seed", range(4))
def test_a_plan_does_not_depend_on_the_plans_before_it(seed):
    problem = random_problem(seed, 5, 4, noise=0.1, kinds=("flip", "knockout"))
    trial, belief = simulate(problem, Lookahead(problem), 10, 1, "prior").shown[0], Belief.prior(problem)
    used = RivalPlanner(problem)
    for state, action, after in zip(trial.states, trial.actions, trial.states[1:], strict=False):
        assert np.array_equal(used.plan(belief.draws(), state), RivalPlanner(problem).plan(belief.draws(), state))
        belief = belief.updated(state, action, after)


def test_under_noise_three_steps_come_close_to_the_best_possible():
    problem = random_problem(3, 3, 2, noise=0.1)
    planner, states = Lookahead(problem), np.array(list(product((0, 1), repeat=3)), np.uint8)
    wirings = [with_signs(problem, dict(enumerate(signs))).supposed for signs in product((-1, 0, 1), repeat=2)]

    def confidence(joint, belief, state, left, planned):
        if not left:
            return joint.max()
        choices = [planner.plan(belief.draws(), state[None]).argmax()] if planned else range(3)
        totals = []
        for action in (problem.actions[choice] for choice in choices):
            wrong = states[:, None] != [run(wiring, state, [action], 0, 0)[1] for wiring in wirings]
            chances = joint * np.where(wrong, 0.1, 0.9).prod(axis=2)
            totals.append(
                sum(
                    confidence(chance, planned and belief.updated(state, action, after), after, left - 1, planned)
                    for chance, after in zip(chances, states, strict=True)
                )
            )
        return max(totals)

    start = np.full(9, 1 / 9), Belief.prior(problem), problem.start_state
    assert confidence(*start, 3, True) > 0.98 * confidence(*start, 3, False) > 0.25


def test_a_gene_is_not_held_while_it_is_being_read():
    network = Network.from_matrix(np.array([[1, 0], [1, 0]]))
    problem = Problem(network, (Unknown(*network.genes, 1),), noise=0.1, kinds=("knockout", "overexpress"))
    values = Lookahead(problem).rivals.plan(Belief.prior(problem).draws(), np.array([1, 0], np.uint8))
    assert str(problem.actions[values.argmax()]).endswith(network.genes[0])


def test_costs_a_focus_and_widely_spread_doubt_are_left_to_the_search():
    problem = random_problem(0, 6, 5, noise=0.1)
    assert Lookahead(problem).rivals
    assert not Lookahead(replace(problem, costs=((problem.genes[0], 5.0),))).rivals
    assert not Lookahead(set_focus(problem, [problem.unknown[0].pair])).rivals
    dense = random_problem(0, 4, 16, noise=0.1)
    planner, draws = Lookahead(dense), Belief.prior(dense).draws()
    assert planner.rivals.plan(draws, dense.start_state) is None
    assert planner.plan(draws, dense.start_state[None]).max() > 0
