from dataclasses import replace

import pytest

from grncore import (
    Action,
    InputError,
    Logic,
    Network,
    Problem,
    Threshold,
    Unknown,
    edit,
    example,
    parse_action,
    read_network,
    sheets,
    what_if,
)
from grncore.formats.timeseries import read_notebook
from grncore.game import HINT, UNDO, new_game
from grncore.policies.lookahead import Lookahead

PROJECT = example("p53-four-unknowns")
P53 = PROJECT.problem


@pytest.mark.parametrize(
    ("text", "action"),
    [
        ("flip atm", Action(flip=("ATM",))),
        ("ATM KO + Ca2+ OE", Action(off=("ATM",), on=("Ca2+",))),
        ("ATM=0", Action(off=("ATM",))),
        ("ATM on", Action(on=("ATM",))),
        ("WT", Action()),
    ],
)
def test_perturbations_as_people_write_them(text, action):
    assert parse_action(text, ["ATM", "Ca2+"]) == action


def test_an_unknown_regulator_of_a_logic_rule_is_kept_dropped_or_negated():
    problem = edit.mark_unknown(edit.set_logic(replace(P53, unknown=()), "p53", "ATM & !MDM2"), [("MDM2", "p53")])
    assert list(sheets.candidate_rules(problem, "p53")["Turns on when"]) == ["ATM & !MDM2", "ATM", "ATM & MDM2"]


def test_renaming_follows_a_gene_everywhere():
    notebook = read_notebook(b"time,condition,atm,p53\n0,ATM KO,0,1\n", P53.genes)
    renamed = PROJECT.changed(notebook=notebook, problem=replace(P53, start=("ATM",))).renamed({"ATM": "X"})
    assert (
        renamed.problem.start == ("X",) and renamed.problem.unknown[1].regulator == "X" and renamed.layout[0][0] == "X"
    )
    assert renamed.notebook.columns == ("X", "p53") and renamed.notebook.readings[0].condition == "knock out X"


def test_trained_weights_do_not_outlive_their_problem():
    trained = replace(PROJECT, weights=(1.0,))
    assert trained.changed(title="New").weights and not trained.changed(problem=replace(P53, noise=0.1)).weights


@pytest.mark.parametrize("name", ["matrix", "unknown", "genes", "targets", "combinations"])
def test_an_unedited_sheet_changes_nothing(name):
    problem = replace(
        edit.set_logic(P53, "Wip1", "p53 | ATM"),
        costs=(("ATM", 2.0),),
        combinations=(Action(off=("ATM",), name="drug"),),
    )
    assert getattr(sheets, f"from_{name}")(problem, getattr(sheets, name)(problem)) == problem


def test_sheets_apply_edits_and_name_bad_cells():
    matrix, unknown = sheets.matrix(P53), sheets.unknown(P53)
    matrix.iloc[0, 2], unknown.loc[0, "Unknown"] = "0?", False
    assert sheets.from_matrix(P53, matrix).unknown[-1] == Unknown("p53", "ATM", 0)
    settled = sheets.from_unknown(P53, unknown)
    assert len(settled.unknown) == 3 and settled.network == P53.network
    matrix.iloc[0, 2] = "2"
    with pytest.raises(InputError, match="Row ATM, column p53"):
        sheets.from_matrix(P53, matrix)


def wide(genes, unknown=()):
    names = tuple(f"G{at}" for at in range(genes))
    return Problem(Network(names, (Threshold(),) * genes), tuple(Unknown(names[a], names[b]) for a, b in unknown))


@pytest.mark.parametrize(
    ("build", "limit"),
    [
        (wide, 500),
        (lambda count: wide(400, [(0, at) for at in range(count)]), 300),
        (lambda count: wide(20, [(at, 0) for at in range(count)]), 10),
        (lambda count: Logic.parse(" | ".join(f"G{at}" for at in range(count))), 20),
    ],
)
def test_limits_are_refused_by_name(build, limit):
    build(limit)
    with pytest.raises(InputError, match=f"limit of {limit}"):
        build(limit + 1)


def test_what_if_sentences():
    assert "watching teaches nothing" in what_if.watching(P53, P53.start_state)[2]
    assert (
        "first shows at step 2"
        in what_if.under_each_sign(P53, 1, P53.start_state, [Action(flip=("ATM",)), Action()])[1]
    )
    assert dict(what_if.transitions(P53.network, Action()))["1000"] == "0100"


@pytest.mark.parametrize("number", range(1, 6))
def test_a_puzzle_is_secret_shared_and_solvable(number):
    game = new_game(P53, number)
    assert game.hidden.unknown != P53.unknown and game.hidden == new_game(P53, number).hidden
    game = game.played(P53.actions[0]).undone().hinted()
    planner = Lookahead(P53)
    while not game.won and len(game.actions) < 30:
        game = game.played(P53.actions[planner.plan(game.beliefs[-1].draws(), game.states[-1][None]).argmax()])
    assert game.won and game.score == len(game.actions) + 3
    assert f"({len(game.actions) + 1} perturbations, 1 hint, 1 undo)" in game.verdict
    assert game.beliefs[-1].map_model() == ([edge.sign for edge in game.hidden.unknown], 1)


def test_a_corrected_file_keeps_what_it_cannot_hold():
    first = read_network(b"A,B,1?\nB,A,-1\n").project
    edge = replace(first.problem.unknown[0], prior=(1.0, 2.0, 3.0))
    mine = first.changed(problem=replace(first.problem, unknown=(edge,), costs=(("A", 5.0),), start=("B",)))
    corrected = read_network(b"B,A,1\nA,B,-1?\n").into(mine).problem
    assert corrected.unknown == (replace(edge, sign=-1),) and corrected.network.rule("A").signs == {"B": 1}
    assert (corrected.costs, corrected.start) == ((("A", 5.0),), ("B",))
    assert not read_network(b"A,C,1\n").into(mine).problem.costs


def test_inputs_outlive_the_tie_rule():
    problem = edit.make_inputs(read_network(b"A,B,1\n").problem, ["A"])
    assert edit.set_tie_rule(edit.set_tie_rule(problem, True), False) == problem


def test_a_game_is_rebuilt_from_its_moves():
    start, flips = new_game(P53, 2), P53.actions
    played = start.played(flips[0]).hinted().played(flips[2]).undone().played(flips[1]).hinted()
    moves = (0, HINT, 2, UNDO, 99, 1, HINT)
    for game in (start.after(moves), start.after(moves[:3]).after(moves[3:])):
        assert (game.moves, game.actions, game.hint) == (moves, played.actions, played.hint)
        assert game.verdict == played.verdict and game.score == 6
    assert start.name == played.name == new_game(P53, 2).name != new_game(P53, 3).name
