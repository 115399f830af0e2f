"""Beat the policy: find a hidden wiring in as few perturbations as possible."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from grncore.actions import Action
from grncore.belief import Belief
from grncore.candidates import candidates_of, signs_of, tables_of
from grncore.ceiling import best_confidence, ceiling
from grncore.dynamics import run
from grncore.jit import Bits
from grncore.policies.explain import explain
from grncore.policies.lookahead import Lookahead
from grncore.problem import Problem
from grncore.reach import reach
from grncore.what_if import with_signs
from grncore.words import counted, percent

GOAL = 0.95
HINT, UNDO = -1, -2  # The moves that are not positions in `problem.actions`.


@dataclass(frozen=True)
class Game:
    hidden: Problem  # Its supposed signs are the secret.
    number: int
    goal: float
    beliefs: tuple[Belief, ...]
    states: tuple[Bits, ...]
    actions: tuple[Action, ...] = ()
    hints: int = 0
    undos: int = 0
    hint: str = ""
    moves: tuple[int, ...] = ()

    @property
    def name(self) -> str:
        """The same for the same puzzle, in any process."""
        return hashlib.sha256(repr((self.hidden, self.number)).encode()).hexdigest()[:16]

    @property
    def won(self) -> bool:
        return self.beliefs[-1].confidence >= self.goal

    @property
    def score(self) -> int:
        """Lower is better. An undo counts, and so does the move that it took back, which showed its reading."""
        return len(self.actions) + 2 * self.undos + self.hints

    @property
    def verdict(self) -> str:
        tally = (
            f"{counted(len(self.actions) + self.undos, 'perturbation')}, "
            f"{counted(self.hints, 'hint')}, {counted(self.undos, 'undo')}"
        )
        if self.won:
            return f"Solved with a score of {self.score} ({tally})."
        return (
            f"Confidence is {percent(self.beliefs[-1].confidence)}; "
            f"reach {percent(self.goal)}. Score so far: {self.score} ({tally})."
        )

    def after(self, moves: Sequence[int]) -> Game:
        """Make these moves, until the game is won. One that cannot be made is passed over."""
        game, actions = self, self.hidden.actions
        for count, move in enumerate(moves, 1):
            if game.won:
                break
            if move == HINT:  # Only the last can still be on show.
                game = game.hinted() if count == len(moves) else replace(game, hints=game.hints + 1)
            elif move == UNDO:
                game = game.undone()
            elif 0 <= move < len(actions):
                game = game.played(actions[move])
        return replace(game, moves=(*self.moves, *moves))

    def played(self, action: Action) -> Game:
        """Noise depends on the puzzle and the step alone, so a whole class meets the same."""
        luck = self.number * 10_000 + len(self.actions)
        state = run(self.hidden.supposed, self.states[-1], [action], self.hidden.noise, luck)[1]
        belief = self.beliefs[-1].updated(self.states[-1], action, state)
        return replace(
            self,
            beliefs=(*self.beliefs, belief),
            states=(*self.states, state),
            actions=(*self.actions, action),
            hint="",
        )

    def undone(self) -> Game:
        if not self.actions:
            return self
        return replace(
            self,
            beliefs=self.beliefs[:-1],
            states=self.states[:-1],
            actions=self.actions[:-1],
            undos=self.undos + 1,
            hint="",
        )

    def hinted(self) -> Game:
        planner, draws = Lookahead(self.hidden), self.beliefs[-1].draws()
        action = int(planner.plan(draws, self.states[-1][None]).argmax())
        return replace(self, hints=self.hints + 1, hint=explain(self.hidden, draws, self.states[-1], action, planner))


def new_game(problem: Problem, number: int) -> Game:
    """Draw a wiring that can be told from all others: if possible within reach, and not the supposed one."""
    problem.require_unknown()
    problem.require_actions()
    tables, rng = tables_of(problem), np.random.default_rng(number)
    models = np.zeros((40 if len(problem.genes) <= 14 else 6, len(problem.genes)), np.int64)
    for slot, gene in enumerate(tables.uncertain):
        own = candidates_of(tables, slot)
        best = np.where(tables.prior[own] > 0, best_confidence(tables, slot, tables.kind[own]), 0)
        weights = tables.prior[own] * (best >= best.max() - 1e-9)
        models[:, gene] = rng.choice(len(weights), len(models), p=weights / weights.sum())
    options = []
    for signs in signs_of(tables, models).tolist():
        hidden = with_signs(problem, dict(enumerate(signs)))
        within, top = reach(hidden), ceiling(hidden)
        options.append((round(within.ceiling if within else top, 9), hidden.unknown != problem.unknown, hidden))
        if options[-1][:2] == (round(top, 9), True):
            break
    level, _, hidden = max(options, key=lambda option: (option[1], option[0]))
    return Game(hidden, number, GOAL * level, (Belief.prior(hidden),), (hidden.start_state,))
