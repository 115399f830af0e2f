import base64
import csv
import datetime
import io
import json
import zlib
from itertools import product
from pathlib import Path

import biodivine_aeon
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from grncore import (
    InputError,
    Problem,
    attractors_of,
    edit,
    example,
    example_names,
    from_networkx,
    read_network,
    to_networkx,
    write_network,
)
from grncore.formats import EXPORTS, saved
from grncore.formats.matrix import WhichWay
from grncore.formats.rules import identifiers
from grncore.project import Project
from tests import oracles
from tests.saving import STYLES

MATRIX = [["target\\regulator", "Aé", "B", "C"], ["Aé", "0", "0", "-1"], ["B", "1?", "0", "0"], ["C", "?", "1", "0"]]
EDGES = [
    ["regulator", "target", "sign"],
    ["C", "Aé", "inhibition"],
    ["Aé", "B", "1?"],
    ["Aé", "C", "unknown"],
    ["B", "C", "+"],
]
CELLS = {("C", "Aé"): (-1, False), ("Aé", "B"): (1, True), ("Aé", "C"): (None, True), ("B", "C"): (1, False)}


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("rows", [MATRIX, EDGES], ids=["matrix", "edges"])
def test_files_as_people_save_them(rows, style):
    assert edit.cells(read_network(STYLES[style](rows)).problem) == CELLS


def test_rows_match_columns_by_name_in_any_case_and_order():
    text = "Regulator\\Target,Aé,B,C\nc,−1,,\naé,0,1?,?\nb,0,0,+1.0\n"
    assert edit.cells(read_network(text.encode()).problem) == CELLS


def test_the_orientation_is_never_guessed():
    with pytest.raises(WhichWay) as asked:
        read_network(b",A,B\nA,0,1\nB,0,0\n")
    assert asked.value.readings == {"target": "B activates A", "regulator": "A activates B"}
    assert read_network(b"0 1\n0 0\n", rows="regulator").problem.network.edges == (("G1", "G2", 1),)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (",A,B\nA,0,1\nB,0\n", "Line 3.*1 value"),
        (",A,B,C\nA,0,1,0\nB,0,0,0\n", "not square"),
        (",A,A\nA,0,1\nA,0,0\n", "“A” is used twice"),
        (",A,B\nA,0,2\nB,0,0\n", r"Line 2 \(A\), column B.*“2”"),
        (",A,B\nA,0,abc\nB,0,0\n", r"Line 2 \(A\), column B.*“abc”"),
        ("targets, factors\nA, B\nA, !B\n", "ines? [23].*[23]"),
        ("target\\regulator,A,B,Notes\nA,0,1,0\nB,1,0,0\n", "not square.*“Notes”"),
        ("targets, factors\nA, " + "(" * 5000 + "A" + ")" * 5000, "Line 2.*(nest|limit)"),
        ('<?xml version="1.0"?><!DOCTYPE a [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]><sbml>&b;</sbml>', "(entit|DOCTYPE)"),
        ("", "empty"),
    ],
    ids=lambda value: value[:24],
)
def test_bad_files_name_the_place_and_cause(text, message):
    with pytest.raises(InputError, match=f"^net: .*{message}"):
        read_network(text.encode(), "net", rows="target")


def test_a_gene_that_excel_made_a_date_is_named():
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["A", datetime.date(2020, 9, 2), 1])
    book.save(file)
    with pytest.raises(InputError, match="SEPT2"):
        read_network(file.getvalue())


@given(oracles.networks(oracles.AWKWARD_NAMES), st.sampled_from(list(EXPORTS)))
def test_writing_then_reading_keeps_the_dynamics_or_says_why_not(network, kind):
    written = write_network(Problem(network), kind)
    again = read_network(written.text.encode()).problem.network
    assert sorted(again.genes) == sorted(network.genes)
    assert (written.losses and kind in ("matrix", "edges")) or oracles.dynamics(again) == oracles.dynamics(network)


@given(oracles.networks(oracles.AWKWARD_NAMES, logic=False, biases=False), st.sampled_from(["matrix", "edges"]))
def test_signs_survive_tables_without_loss(network, kind):
    written = write_network(Problem(network), kind)
    assert not written.losses and oracles.dynamics(
        read_network(written.text.encode()).problem.network
    ) == oracles.dynamics(network)
    assert not any(cell.startswith("=") for row in csv.reader(io.StringIO(written.text)) for cell in row)


@given(oracles.networks(oracles.AWKWARD_NAMES))
def test_graphs_keep_the_dynamics(network):
    assert oracles.dynamics(from_networkx(to_networkx(Problem(network))).network) == oracles.dynamics(network)


@given(oracles.networks(oracles.AWKWARD_NAMES))
def test_aeon_finds_the_same_fixed_points_in_our_bnet(network):
    theirs = biodivine_aeon.BooleanNetwork.from_bnet(write_network(Problem(network), "bnet").text).infer_valid_graph()
    points = biodivine_aeon.FixedPoints.symbolic_vertices(biodivine_aeon.AsynchronousGraph(theirs))
    ids = identifiers(network.genes)
    found = {tuple(int(point.to_named_dict()[ids[gene]]) for gene in network.genes) for point in points}
    assert found == {state for state in product((0, 1), repeat=len(ids)) if oracles.following(network, state) == state}


@given(oracles.problems(names=oracles.AWKWARD_NAMES))
def test_projects_and_links_come_back_whole(problem):
    for again in (saved.loads(saved.dumps(Project(problem))), saved.from_link(saved.to_link(Project(problem)))):
        assert again.problem.unknown == problem.unknown and again.problem.noise == problem.noise
        assert [oracles.dynamics(n) for n in oracles.wirings(again.problem)[1]] == [
            oracles.dynamics(n) for n in oracles.wirings(problem)[1]
        ]


def test_a_version_1_project_and_link_keep_opening():
    folder = Path(__file__).parent / "data"
    project = read_network(folder / "project-v1.json").project
    assert (project.title, project.puzzle, project.settings.seed, project.weights[:1]) == ("Version 1", 7, 3, (0.5,))
    assert str(project.problem.network.rule("Wip1")) == "p53 & !ATM" and project.problem.combinations[0].name == "drug"
    assert project.notebook.readings[1].values == ("0.9", "") and project.notebook.thresholds == (("ATM", 0.4),)
    assert project.bayes.network.states[0] == ("no", "yes") and project.bayes.table.rows[0] == ("1", "2")
    linked = saved.from_link((folder / "link-v1.txt").read_text().strip())
    assert (linked.problem, linked.settings, linked.puzzle) == (project.problem, project.settings, 7)
    shared = json.loads(zlib.decompress(base64.urlsafe_b64decode(saved.to_link(project) + "==")))
    assert not shared["notebook"]["readings"] and not shared["notebook"]["thresholds"] and not shared["bayes"]["table"]


def test_bad_links_are_refused():
    bomb = base64.urlsafe_b64encode(zlib.compress(b" " * 40_000_000, 9)).decode()
    for token, cause in ((bomb, "limit"), (saved.to_link(Project())[:-9], "cut short"), ("é", "damaged")):
        with pytest.raises(InputError, match=cause):
            saved.from_link(token)


def summary(network):
    found = attractors_of(network)
    return sorted(len(attractor.states) for attractor in found.largest), found.largest[0].basin


def test_the_yeast_examples_have_their_published_attractors():
    assert summary(example("budding-yeast").problem.supposed) == ([1] * 7, 1764)
    assert summary(example("fission-yeast").problem.supposed) == ([1] * 12 + [3], 762)
    assert all(example(name).citation and example(name).story and not example(name).weights for name in example_names())


def test_published_files_load_or_name_their_true_cause(published):
    refused = {}
    for path in (
        path for folder in ("bnet", "sbml", "edges", "matrices") for path in (published / "boolean" / folder).iterdir()
    ):
        try:
            assert read_network(path, rows="regulator" if "adjacency" in path.name else None).problem.genes
        except InputError as error:
            refused[path.name] = str(error)
    causes = {
        "ginsim_lambda_multivalued.sbml": "multi-valued",
        "cellnopt_toymmb.xml": "",
        "regulondb_6_7.tsv": "limit of 500",
    }
    causes["biolqm_minimal.sbml"] = "multi-valued"
    causes |= {f"neet_s_{yeast}-nodes.txt": "no edges" for yeast in ("pombe", "cerevisiae")}
    assert refused.keys() == causes.keys() and all(cause in refused[name] for name, cause in causes.items())


def test_published_attractors(published):
    for row in csv.DictReader((published / "boolean/attractors.csv").read_text().splitlines()):
        if int(row["genes"]) <= 22:
            network = read_network(next((published / "boolean").glob(f"*/{row['file']}"))).problem.network
            assert summary(network)[0] == sorted(map(int, row["cycle_lengths"].split(";"))), row["file"]
    budding, fission = (
        read_network(published / f"boolean/matrices/neet_s_{yeast}-edges.txt").problem
        for yeast in ("cerevisiae", "pombe")
    )
    budding, fission = (
        edit.adjust_thresholds(problem, problem.genes, tie_keeps=True) for problem in (budding, fission)
    )
    for line in (published / "boolean/matrices/neet_s_pombe-nodes.txt").read_text().splitlines():
        if line.strip() and not line.startswith("#"):
            fission = edit.adjust_thresholds(fission, line.split()[:1], bias=-float(line.split()[1]))
    start = {("Start", "Start"): edit.Cell(-1), ("Start", "SK"): edit.Cell(1)}  # The file leaves this gene out.
    fission = edit.make_inputs(edit.set_cells(edit.add_gene(fission, "Start"), start), ["Start"])
    assert summary(budding.network) == ([1] * 7, 1764) and summary(fission.network) == ([1] * 12 + [3], 762)
