import json
import math
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache
from itertools import combinations, permutations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from scipy.stats import multivariate_t

from grncore import InputError, read_network
from grncore.bayesnet import equivalence, learning, queries
from grncore.bayesnet.columns import samples_of
from grncore.bayesnet.equivalence import distance, loss_of, members_of, pdag_of, size_of
from grncore.bayesnet.examples import EXAMPLES
from grncore.bayesnet.graph import Dag, count_dags, members
from grncore.bayesnet.learning import learn
from grncore.bayesnet.model import fitted, random_dag, random_network
from grncore.bayesnet.scores import Scorer, score
from grncore.bayesnet.study import STUDIES, run_study
from grncore.bayesnet.summary import large
from grncore.formats import bif
from grncore.formats.bif import read_graph, write_bif
from grncore.formats.samples import read_samples, write_samples
from tests.saving import STYLES


def is_acyclic(parents):
    left = set(range(len(parents)))
    while roots := {node for node in left if not left & set(members(parents[node]))}:
        left -= roots
    return not left


def signature(parents, manipulated):
    """What the definition of transition-sequence equivalence compares, the skeleton apart."""
    colliders = {
        (a, b, c)
        for c, bits in enumerate(parents)
        for a, b in combinations(members(bits), 2)
        if not (parents[a] >> b | parents[b] >> a) & 1
    }
    return colliders, [parents[node] for node in members(manipulated)]


def class_by_definition(parents, manipulated):
    edges = [(a, b) for b, bits in enumerate(parents) for a in members(bits)]
    found = set()
    for order in permutations(range(len(parents))):
        other = [0] * len(parents)
        for a, b in edges:
            first, second = sorted((a, b), key=order.index)
            other[second] |= 1 << first
        found.add(tuple(other))
    return {other for other in found if signature(other, manipulated) == signature(parents, manipulated)}


@pytest.mark.parametrize("seed", range(60))
def test_classes_and_losses_equal_brute_force(seed):
    rng, size = np.random.default_rng(seed), 3 + seed % 4
    parents = random_dag(size, int(rng.integers(size - 1, size * (size - 1) // 2 + 1)), rng).parents
    manipulated = sum(1 << int(node) for node in rng.choice(size, seed % 3, replace=False))
    expected, pdag = class_by_definition(parents, manipulated), pdag_of(parents, manipulated)
    assert size_of(pdag) == len(expected) and sorted(members_of(pdag)) == sorted(expected)
    for node in range(size):
        parts = Counter(member[node] for member in expected).values()
        assert loss_of(pdag, node) == (
            pytest.approx(sum(part * math.log(part) for part in parts) / len(expected)),
            True,
        )


def test_a_loss_with_too_many_parts_is_sampled_and_says_so(monkeypatch):
    parents = (0, 1, 3, 7, 15, 31, 3)
    exact = loss_of(pdag_of(parents), 0)[0]
    monkeypatch.setattr(equivalence, "MOST_SUBCLASSES", 2)
    equivalence._component_loss.cache_clear()
    assert loss_of(pdag_of(parents), 0) == (pytest.approx(exact, abs=0.35), False)
    equivalence._component_loss.cache_clear()


@cache
def all_five_node_dags():
    dags = []
    for choice in product(range(3), repeat=10):
        parents = [0] * 5
        for (a, b), way in zip(combinations(range(5), 2), choice, strict=True):
            parents[b] |= (way == 1) << a
            parents[a] |= (way == 2) << b
        dags += [parents] * is_acyclic(parents)
    return np.array(dags)


def mixed_samples(seed, discrete, rows=30, size=5, edges=5):
    rng = np.random.default_rng(seed)
    network = random_network(random_dag(size, edges, rng), rng, discrete)
    return network, network.sample(rows, rng).joined(network.sample(rows // 2, rng, "X2"))


@pytest.mark.parametrize(
    ("discrete", "rows", "constrained"),
    [(True, 30, False), (False, 12, False), (True, 5000, False), (False, 3000, True), (True, 40, True)],
)
def test_edge_probabilities_equal_the_sum_over_all_dags(discrete, rows, constrained):
    samples, dags = mixed_samples(rows, discrete, rows)[1], all_five_node_dags()
    assert len(dags) == count_dags(5) == 29_281
    scorer = Scorer(samples)
    families = np.array(
        [[scorer.family(node, list(members(bits & ~(1 << node)))) for bits in range(32)] for node in range(5)]
    )
    edges = dags[:, None, :] >> np.arange(5)[:, None] & 1
    scores = families[np.arange(5), dags].sum(axis=1)
    scores[constrained & ((edges[:, 0, 1] == 0) | (edges[:, 2, 3] == 1))] = -np.inf
    found = learn(samples, *([(("X1", "X2"),), (("X3", "X4"),)] if constrained else []))
    assert found.edges == pytest.approx(np.tensordot(softmax(scores), edges, 1), abs=1e-9)
    assert score(found.dag, samples) == pytest.approx(scores.max())
    assert found.drawn[0].mean(axis=0) == pytest.approx(found.edges, abs=0.15)


@given(st.integers(0, 999), st.booleans())
def test_equivalent_dags_score_the_same(seed, discrete):
    network, samples = mixed_samples(seed, discrete)
    scores = [
        score(Dag.from_parents(samples.variables, member), samples)
        for member in members_of(pdag_of(network.dag.parents, 2))
    ]
    assert np.ptp(scores) < 1e-8


def test_bge_equals_a_product_of_student_t_predictions():
    network = random_network(Dag(("A", "B"), (("A", "B"),)), np.random.default_rng(0), False)
    samples = network.sample(9, np.random.default_rng(1))
    mean, weight, scatter, expected = np.zeros(2), 1, 0.5 * np.eye(2), 0.0
    for row in (samples.values - samples.values.mean(axis=0)) / samples.values.std(axis=0):
        freedom = weight + 2
        expected += multivariate_t(mean, scatter * (weight + 1) / (weight * freedom), freedom).logpdf(row)
        scatter = scatter + weight / (weight + 1) * np.outer(row - mean, row - mean)
        mean, weight = (weight * mean + row) / (weight + 1), weight + 1
    assert score(network.dag, samples) == pytest.approx(expected)


def test_the_search_finds_a_large_network_and_obeys_constraints(monkeypatch):
    network, samples = mixed_samples(0, False, 400, 20, 22)
    found = learn(samples, [("X1", "X2")], [network.dag.edges[0]])
    assert not found.exact and ("X1", "X2") in found.dag.edges and network.dag.edges[0] not in found.dag.edges
    truth = pdag_of(Dag(found.variables, network.dag.edges).parents, found.samples.manipulated_bits)
    assert distance(learn(samples).pdag, truth) <= 3


@pytest.mark.parametrize("size", [6, 16])
def test_column_order_changes_nothing(size):
    samples = mixed_samples(1, True, 200, size, size)[1]
    assert (learn(samples).edges == learn(samples.reordered(samples.variables[::-1])).edges).all()


def test_active_learning_beats_passive():
    means = {name: curve[1:].mean() for name, curve in run_study(replace(STUDIES["cancer"], runs=60)).means.items()}
    assert means["passive"] > means["random"] > means["information"]


def test_the_slides_protein_examples():
    for name in ("chain", "reverse-chain", "common-cause"):
        assert queries.joint_table(EXAMPLES[name][1])["P(joint)"][:3].tolist() == pytest.approx(
            [0.4512, 0.0238, 0.0013], abs=1e-4
        )
        assert "are dependent, but independent given Protein 2" in queries.independencies(EXAMPLES[name][1])[1]
    assert queries.joint_table(EXAMPLES["v-structure"][1])["P(joint)"].sort_values().tolist() == pytest.approx(
        [0.0125] * 2 + [0.125] * 4 + [0.2375] * 2
    )
    assert "are independent, but dependent given Protein 2" in queries.independencies(EXAMPLES["v-structure"][1])[1]


def test_seeing_is_not_doing():
    grass = EXAMPLES["wet-grass"][1]
    assert queries.query(grass, "Rain", {"Wet grass": "yes"})["yes"] == pytest.approx(0.3577, abs=1e-4)
    assert queries.query(grass, "Rain", {"Wet grass": "yes"}, manipulated=True)["yes"] == pytest.approx(0.2)
    line = replace(
        random_network(Dag(("A", "B"), (("A", "B"),)), np.random.default_rng(0), False), parameters=((0, 1), (1, 0, 1))
    )
    assert [queries.query(line, "A", {"B": 2.0}, doing)["mean"] for doing in (False, True)] == pytest.approx([1, 0])


@pytest.mark.parametrize("discrete", [True, False])
def test_fitting_recovers_the_parameters(discrete):
    network, samples = mixed_samples(3, discrete, 40_000, 4, 3)
    assert np.concatenate(fitted(network.dag, samples).parameters) == pytest.approx(
        np.concatenate(network.parameters), abs=0.06
    )


def test_bif_files_are_read_by_several_threads_from_the_start():
    network = EXAMPLES["wet-grass"][1]
    data = write_bif(network).encode()
    bif._reader_class.cache_clear()
    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(read_graph, [data] * 12)) == [read_graph(data)] * 12


def test_awkward_names_survive_bif_and_tables():
    grass = EXAMPLES["wet-grass"][1]
    names = ("a, b", "variable|x", "=A1")
    network = replace(
        grass,
        dag=Dag.from_parents(names, grass.dag.parents),
        states=(("<5", "1,5 (mg)"), ("Asy/Patch", "table"), ("x y", '"é"')),
    )
    again = read_graph(write_bif(network).encode())
    assert sorted(again.dag.edges) == sorted(network.dag.edges)
    assert queries.query(again, "a, b", {"=A1": '"é"'}) == pytest.approx({"<5": 0.6423, "1,5 (mg)": 0.3577}, abs=1e-4)
    read = samples_of(read_samples(write_samples(network.sample(200, np.random.default_rng(0), "=A1")).encode()))
    assert (
        read.variables == names
        and list(map(set, read.states)) == list(map(set, network.states))
        and read.manipulated[:, 2].all()
    )


def test_cycles_and_limits_are_refused_by_name():
    with pytest.raises(InputError, match="A → B → C → A is a cycle"):
        read_graph(b"from,to\nA,B\nB,C\nC,A\n")
    with pytest.raises(InputError, match="limit of 200"):
        Dag(tuple(map(str, range(201))))
    with pytest.raises(InputError, match="cycle"):
        learning.learn(mixed_samples(0, True)[1], [("X1", "X2"), ("X2", "X1")])


TABLE = [["sample", "Aé", "B", "same", "manipulated"]]
TABLE += [
    [f"s{row}", f"{row * 7 % 11 + 0.5}", "NA" if row == 3 else f"{row * 5 % 13 - 0.25}", "1", "B" * (row > 15)]
    for row in range(20)
]


@pytest.mark.parametrize("style", STYLES)
def test_tables_as_people_save_them_with_nothing_dropped_in_silence(style):
    samples = samples_of(read_samples(STYLES[style](TABLE)))
    assert (
        samples.variables == ("Aé", "B")
        and samples.values[1].tolist() == [7.5, 4.75]
        and samples.manipulated.sum(axis=0).tolist() == [0, 4]
    )
    assert all(
        part in " ".join(samples.notices)
        for part in ("Identifiers, so left out: sample", "Constant, so left out: same", "1 row with a missing")
    )


def test_published_values(published):
    folder = published / "bayes"
    expected = json.loads((folder / "expected.json").read_text())
    arcs = json.loads((folder / "ecoli70.json").read_text())["arcs"]
    graphs = {path.stem: read_graph(path) for path in (*folder.glob("*.bif"), *folder.glob("sachs_consensus*"))}
    graphs["ecoli70"] = read_graph("\n".join(map(",".join, arcs)).encode())
    for name, facts in expected["structure"]["networks"].items():
        dag = getattr(graphs[name], "dag", graphs[name])
        pdag = pdag_of(dag.parents)
        assert size_of(pdag) == facts["class_size"]
        assert (
            sorted(" -- ".join(sorted(dag.variables[at] for at in pair)) for pair in pdag.undirected)
            == facts["undirected_edge_list"]
        )
    samples = samples_of(read_samples(folder / "sachs_discrete_interventional.csv"))
    observed = replace(samples, manipulated=np.zeros_like(samples.manipulated))
    for name, totals in expected["bdeu"]["graphs"].items():
        assert score(graphs[name], samples) == pytest.approx(totals["intervened_rows_left_out"]["total"], abs=1e-5)
        assert score(graphs[name], observed) == pytest.approx(totals["all_rows_observational"]["total"], abs=1e-5)
    for case in expected["queries"]["cases"]:
        assert queries.query(graphs[case["network"]], case["target"], case["evidence"]) == pytest.approx(
            case["posterior"], abs=1e-6
        )
    assert sum(
        queries.query(graphs["child"], "Disease", {"LowerBodyO2": "<5", "ChestXray": "Asy/Patch"}).values()
    ) == pytest.approx(1)


def test_the_number_of_graphs_can_be_shown_at_the_limit():
    assert large(count_dags(5)) == "29,281" and large(123_400 * 10**5000) == "1.23e+5005"
    assert large(count_dags(200)).count("e+") == 1


def test_one_word_among_numbers_is_a_state_only_if_the_user_says_so():
    table = read_samples(b"A,B\n0,1\n1,0\n0,0\n1,1\nabout 1,0\n")
    with pytest.raises(InputError, match="Line 6, A.*about 1"):
        samples_of(table)
    assert samples_of(replace(table, kind="discrete")).states[0] == ("0", "1", "about 1")


@pytest.mark.parametrize("read", [read_network, read_graph, lambda data: samples_of(read_samples(data))])
@pytest.mark.parametrize("row", ["#REF!,B", "B,#REF!"])
def test_a_spreadsheet_error_is_never_a_name_or_a_state(read, row):
    with pytest.raises(InputError, match="Line 3.*spreadsheet error “#REF!”"):
        read(f"from,to\nA,B\n{row}\nA,C\n".encode())


@pytest.mark.parametrize(
    "text", ["A 1 B\nB 1 C #REF!\n", "A 1 B\n#REF!\nB 1 C\n", "note,sign,from,to\n#REF!\nx,1,A,B\n"]
)
def test_a_spreadsheet_error_in_a_sif_file_is_placed(text):
    with pytest.raises(InputError, match="Line 2.*#REF!"):
        read_network(text.encode())


def test_an_accent_is_the_same_however_it_is_stored():
    joined, apart = "\u00e9lev\u00e9", "e\u0301leve\u0301"
    table = f"A,{joined},target\n{joined},0,{apart}\n{apart},1,\nbas,1,\n"
    samples = samples_of(read_samples(table.encode()))
    assert len(samples.states[0]) == 2 and samples.values[0, 0] == samples.values[1, 0]
    assert samples.manipulated[0].tolist() == [False, True]
    edges = f"from,to\nA,{joined}\nB,{joined}\n{apart},C\n".encode()
    assert read_graph(edges).variables == read_network(edges).problem.genes == ("A", joined, "B", "C")
    matrix = read_network(f",A,{joined}\nA,0,1\n{apart},1,0\n".encode()).problem
    assert len(matrix.genes) == len(matrix.network.edges) == 2


def test_a_spreadsheet_error_is_not_taken_for_no_manipulation():
    table = read_samples(b"A,B,target\n0,1,A\n1,0,#N/A\n1,1,#REF!\n0,0,\n")
    for targets in ((), (("#REF!", ""),)):
        with pytest.raises(InputError, match="Line 4, target.*#REF!"):
            samples_of(replace(table, targets=targets))
    samples = samples_of(replace(table, targets=(("#REF!", "B"),)))
    assert samples.manipulated.tolist() == [[True, False], [False, False], [False, True], [False, False]]


@pytest.mark.parametrize("values", ["low high #DIV/0! low", "0.1 2.5 #DIV/0! 1.7"])
def test_a_spreadsheet_error_in_samples_is_placed(values):
    rows = [f"{value},{row % 2}" for row, value in enumerate(values.split())]
    with pytest.raises(InputError, match="Line 4, A.*#DIV/0!"):
        samples_of(read_samples("\n".join(["A,B", *rows]).encode()))
