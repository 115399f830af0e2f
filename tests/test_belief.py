from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from grncore import Action, Belief, InputError, Unknown, ceilings, example, twins
from grncore.dynamics import run
from grncore.reach import reach
from tests import oracles

P53 = example("p53-four-unknowns").problem


@given(oracles.problems(), st.sampled_from(("exact", "paper")), st.integers(0, 99))
def test_posteriors_equal_enumeration(problem, kind, seed):
    rng = np.random.default_rng(seed)
    actions = [problem.actions[at] for at in rng.integers(len(problem.actions), size=8)]
    states = run(problem.supposed, rng.integers(2, size=len(problem.genes)), actions, problem.noise, seed)
    signs, networks, posterior = oracles.wirings(problem)
    belief = Belief.prior(problem, kind)
    for state, action, after in zip(states, actions, states[1:], strict=False):
        belief = belief.updated(state, action, after)
        posterior = posterior * [
            oracles.chance_of(network, state, action, after, problem.noise) for network in networks
        ]
        expected = oracles.marginals(signs, posterior)
        posterior = oracles.joint(signs, expected) if kind == "paper" else posterior / posterior.sum()
        assert belief.marginals == pytest.approx(expected, abs=1e-9)
        assert belief.confidence == pytest.approx(posterior.max(), abs=1e-9)


def test_an_impossible_observation_names_the_gene():
    with pytest.raises(InputError, match="noise 0.*Wip1"):
        Belief.prior(replace(P53, noise=0)).updated([0, 0, 0, 0], Action(), [0, 0, 1, 0])


def test_long_contrary_evidence_is_not_lost_to_underflow():
    belief = Belief.prior(P53)
    for p53 in [1] * 400 + [0] * 400:
        belief = belief.updated([1, 0, 0, 0], Action(), [0, p53, 0, 0])
    assert belief.marginals[1] == pytest.approx([1 / 3] * 3)


def test_ties_are_counted():
    assert Belief.prior(P53).map_model()[1] == 81


@given(oracles.problems())
def test_ceilings_equal_enumeration(problem):
    signs, networks, prior = oracles.wirings(problem)
    behaviour = [
        tuple(oracles.following(network, state) for state in product((0, 1), repeat=len(problem.genes)))
        for network in networks
    ]
    alike = np.array([[first == second for first in behaviour] for second in behaviour]) * prior
    best = alike.max(axis=1) / alike.sum(axis=1)
    true = signs.tolist().index([edge.sign for edge in problem.unknown])
    assert ceilings(problem) == pytest.approx({"network": best[true], "prior": best @ prior})


def test_p53_ceilings():
    assert ceilings(P53) == pytest.approx({"network": 1, "prior": 36 / 81})
    assert ceilings(example("p53-two-unknowns").problem) == pytest.approx({"network": 1, "prior": 6 / 9})
    assert reach(P53, "prior").ceiling == pytest.approx(30 / 81)


def test_what_cannot_be_settled_is_explained():
    sentence = twins(replace(P53, unknown=(Unknown("Wip1", "ATM", -1),)))[0].sentence
    assert "can never be told apart" in sentence and "nothing else activates it" in sentence
    missed = reach(replace(P53, untouchable=("ATM",))).missed
    assert any(str(miss.edge) == "ATM → p53" and "ATM" in miss.remedy.on for miss in missed)


@pytest.mark.parametrize(
    ("prior", "cause"), [((-1, 1, 1), "negative"), ((0, 0, 0), "all zero"), ((1, np.nan, 1), "three numbers")]
)
def test_bad_priors_name_the_edge(prior, cause):
    with pytest.raises(InputError, match=f"ATM → p53.*{cause}"):
        Unknown("ATM", "p53", prior=prior)
