from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.networks import random_problem
from grncore import Belief, Lookahead, set_focus
from grncore.network import Network
from grncore.policies import courses
from grncore.problem import Problem, Unknown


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
    courses.fill_outcomes(space, turns_on)
    space.stakes[5], space.share[:, 5], space.visible[:] = 2, share, 1

    removed = share
    for rate in [noise] * (courses.HORIZON - 1) + [first_noise]:
        onward = transitions(turns_on, rate) @ removed[after]
        values = share[:, None] + (1 - share[:, None]) * courses.DISCOUNT * onward
        removed = values.max(axis=1)
    assert courses.action_values(space, noise, first_noise) == pytest.approx(2 * values[-1], abs=1e-4)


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
    assert planner.plan(draws, dense.start_state[None]).values.max() > 0
