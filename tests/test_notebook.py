from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.networks import random_problem
from benchmarks.series import simulated_notebook
from grncore import InputError, edit, example, infer, next_perturbations, parse_action, plan_experiments, read_notebook
from grncore.actions import OFF, Action
from grncore.formats.timeseries import template, write_notebook
from grncore.notebook import editing
from grncore.notebook.analysis import analysing
from grncore.notebook.evidence import HowLongIsAStep, evidence_of
from grncore.notebook.plans import Design
from grncore.notebook.record import Notebook
from tests import oracles
from tests.saving import STYLES

P53 = example("p53-four-unknowns").problem


def enumerated(problem, notebook, noise, readout):
    runs = {}
    for reading in notebook.readings:
        run, held = runs.setdefault(reading.replicate, []), parse_action(reading.condition, problem.genes)
        run += [(held, ())] * (int(reading.time) - len(run))
        action = parse_action(reading.perturbation or reading.condition, problem.genes)
        values = dict(zip(notebook.columns, reading.values, strict=True))
        run.append((action, [int(values[gene]) if values.get(gene) else None for gene in problem.genes]))
    signs, networks, prior = oracles.wirings(problem)
    posterior = prior * [oracles.hidden_likelihood(network, runs.values(), noise, readout) for network in networks]
    return oracles.marginals(signs, posterior), posterior.max() / posterior.sum()


@settings(max_examples=12)
@given(oracles.problems(names="ABC"), st.integers(0, 99), st.booleans())
def test_exact_routes_equal_enumeration(problem, seed, complete):
    readout, times = (0.0, range(5)) if complete else (0.05, (0, 1, 2, 5))
    notebook = simulated_notebook(
        problem, seed, times, ["", f"{problem.genes[0]} KO"], 0.1, readout, 0.2 * (not complete), step="1"
    )
    found = infer(problem, replace(notebook, noise=0.1, readout_noise=readout))
    marginals, confidence = enumerated(problem, notebook, 0.1, readout)
    assert found.exact and found.marginals == pytest.approx(marginals, abs=1e-9)
    assert found.confidence == pytest.approx(confidence, abs=1e-9)


@pytest.mark.parametrize(("seed", "unmeasured"), [(1, False), (2, True), (3, True)])
def test_sampling_agrees_with_an_independent_forward_algorithm(seed, unmeasured):
    problem = random_problem(seed, 4, 3)
    notebook = simulated_notebook(problem, seed, range(8), [""] * 3, 0.03, 0.05, 0.2, flips=True)
    notebook = replace(
        notebook, noise=0.03, readout_noise=0.05, columns=("other" if unmeasured else "G1", *problem.genes[1:])
    )
    found, (marginals, confidence) = infer(problem, notebook, exact=False), enumerated(problem, notebook, 0.03, 0.05)
    assert not found.exact and "Approximate" in found.method
    assert found.marginals == pytest.approx(marginals, abs=0.03) and found.confidence == pytest.approx(
        confidence, abs=0.03
    )


def test_noise_is_estimated_and_coin_flips_settle_nothing():
    problem = random_problem(4, 10, 6)
    found = infer(problem, simulated_notebook(problem, 0, range(10), [""] * 40, 0.08, 0.03, flips=True))
    assert (found.posterior.noise, found.posterior.readout_noise) == pytest.approx((0.08, 0.03), abs=0.02)
    coins = infer(problem, simulated_notebook(problem, 0, range(30), [""] * 3, 0.5))
    assert coins.marginals.max() < 0.95 and "no rule fits" in coins.calls


def test_a_contradicted_known_rule_is_named_with_its_rows():
    truth = edit.set_cells(P53, {("p53", "Wip1"): edit.Cell(-1)})
    misfit = infer(P53, simulated_notebook(truth, 0, range(12), [""] * 6, 0.0, flips=True)).misfits[0]
    assert misfit.gene == "Wip1" and "contradict the known rule of Wip1" in str(misfit) and "row " in str(misfit)


def test_at_noise_0_an_impossible_reading_is_an_error():
    notebook = replace(read_notebook(b"ATM,p53,Wip1,MDM2\n0,0,0,0\n0,0,1,0\n"), noise=0, readout_noise=0)
    with pytest.raises(InputError, match="Wip1.*line 3"):
        infer(P53, notebook)


SERIES = [["Time (h)", "condition", "ATM", "p53", "notés"]]
SERIES += [
    [f"{time / 2}", line, f"{0.1 + 2 * (time % 2) + time / 50}", "NA" if time == 2 else "1", "ok"]
    for line in ("WT", "Wip1 KO")
    for time in range(4)
]


@pytest.mark.parametrize("style", [*STYLES, "upper case", "genes in rows"])
def test_series_as_people_save_them(style):
    rows = {
        "upper case": [[cell.upper() for cell in row] for row in SERIES],
        "genes in rows": list(zip(*SERIES, strict=True)),
    }.get(style, SERIES)
    evidence = evidence_of(P53, read_notebook(STYLES.get(style, STYLES["clean"])(rows), P53.genes))
    assert evidence.runs == [[0, 1, 2, 3], [4, 5, 6, 7]] and (evidence.step, evidence.unit) == (0.5, "h")
    assert evidence.values[:4].tolist() == [[0, 1, -1, -1], [1, 1, -1, -1], [0, -1, -1, -1], [1, 1, -1, -1]]
    assert evidence.steps().states[4:, 2].tolist() == [0] * 4
    assert "notés" in " ".join(evidence.notices).lower() and "Wip1 and MDM2" in " ".join(evidence.notices)


@pytest.mark.parametrize("style", STYLES)
def test_a_missing_first_cell_is_not_a_comment(style):
    rows = [["ATM", "p53", "time"], ["0", "1", "0"], ["#N/A", "0", "1"], ["1", "1", "2"]]
    evidence = evidence_of(P53, read_notebook(STYLES[style](rows), P53.genes))
    assert evidence.values[:, :2].tolist() == [[0, 1], [-1, 0], [1, 1]]


def test_two_runs_typed_in_turn_survive_a_download():
    notebook = Notebook()
    for condition, time in [("", "0"), ("p53 KO", "0"), ("", "1")]:
        notebook = notebook.with_reading({"ATM": "1"}, condition=condition, time=time)
    downloaded = read_notebook(write_notebook(notebook).encode())
    assert evidence_of(P53, notebook).runs == evidence_of(P53, downloaded).runs == [[1], [0, 2]]


def test_uneven_times_are_asked_about_and_become_hidden_steps():
    notebook = read_notebook(b"time,ATM\n0,1\n30 min,0\n2 h,0\n")
    with pytest.raises(HowLongIsAStep):
        evidence_of(P53, notebook)
    assert evidence_of(P53, replace(notebook, step="30min")).steps().reading.tolist() == [0, 1, -1, -1, 2]


def test_calls_that_depend_on_the_step_are_flagged():
    found = infer(P53, simulated_notebook(P53, 0, range(4), [""] * 12, 0.0, step="1"))
    assert found.fragile and "half or twice" in found.cautions[-1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time,ATM\n0,1\n0,1\n1,0\n", "Line 3.*replicate"),
        ("time,ATM\n0,1\n1,abc\n", "Line 3, ATM.*abc"),
        ("time,ATM\n0,1\n#DIV/0!,0\n2,1\n", "Line 3.*#DIV/0!"),
        ("series,time,ATM\na,0,1\n#REF!,1,0\na,2,1\n", "Line 3.*#REF!"),
        ("time,rep,ATM\n0,1,1\n1,#N/A,0\n2,1,1\n", "Line 3.*#N/A"),
        ("ATM;p53\n0;1\n#WERT!;0\n1;1\n", "Line 3, ATM.*#WERT!"),
        ("time,ATM\n0,1\n,1\n", "Line 3.*time is missing"),
        ("time,condition,ATM\n0,AMT KO,1\n", "Line 2.*AMT"),
        ("time,condition,ATM\n0,p53 KO,1\n1,,1\n", "Line 3.*condition is empty"),
        ("condition,ATM\np53 KO,1\n,1\n,0\n", "Line 3.*condition is empty.*line 2"),
        ("condition,rep,time,ATM\np53 KO,1,0,1\n,2,0,1\n,1,1,0\n,2,1,0\n", "Line 4.*condition is empty.*line 2"),
        ("t,condition,ATM\n2,p53 KO,1\n1,,1\n0,,1\n", "Line 3.*condition is empty"),
        ("t,condition,ATM\n2,WT,1\n1,,1\n0,,1\n2,p53 KO,1\n1,,1\n0,,1\n", "Line 6.*condition is empty.*line 5"),
        ("t,condition,ATM\n0,WT,1\n0,p53 KO,1\n1,,1\n2,,1\n", "Line 4.*condition is empty.*line 3"),
        ("t,condition,ATM\n0,,1\n1,,1\n2,p53 KO,1\n3,,1\n", "Line 5.*condition is empty.*line 4"),
        ("t,0,0,1,2\ncondition,WT,p53 KO,,\nATM,1,1,0,0\np53,0,0,0,0\n", "Column 4.*condition is empty.*column 3"),
        ("time,ATM,ATM\n0,1,1\n", "more than one column for ATM"),
        ("time,X\n0,1\n", "No column or row is named after a gene"),
        ("time,ATM\n0,22.5\n1,31.0\n", "qPCR"),
        ('time,ATM\n0,"1,234"\n1,987\n', "thousands"),
        ("TR:a,DA:ATM,DV:ATM\n1,0,1\n", "MIDAS"),
        ("ATM\n" + "1\n" * 100_001, "limit of 100,000"),
    ],
    ids=lambda value: value[:30],
)
def test_ambiguous_or_bad_series_name_the_cause(text, message):
    with pytest.raises(InputError, match=message):
        evidence_of(P53, read_notebook(text.encode(), P53.genes))


@pytest.mark.parametrize(
    "rows",
    ["K0 K1 K2 W0 W1 W2", "K0 W0 K1 W1 K2 W2", "W0 K0 W1 K1 W2 K2", "W2 K2 W1 K1 W0 K0", "K K K W W W"],
)
def test_an_empty_condition_beside_a_labelled_run_is_wild_type(rows):
    lines = [f"{'p53 KO' * (row[0] == 'K')},{row[1:]},1" for row in rows.split()]
    evidence = evidence_of(P53, read_notebook("\n".join(["condition,time,ATM", *lines]).encode(), P53.genes))
    assert sorted(evidence.held[run].any(axis=1).tolist() for run in evidence.runs) == [[False] * 3, [True] * 3]


def effects_under(text, combinations, label="condition"):
    notebook = Notebook().with_reading({"ATM": "1"}, **{label: text})
    return evidence_of(replace(P53, combinations=combinations), notebook).applied[0].tolist()


@pytest.mark.parametrize("label", ["condition", "perturbation"])
@pytest.mark.parametrize(
    ("name", "other"), [("WT", "no perturbation"), ("control", "no perturbation"), ("ATM KO", "knock out ATM")]
)
def test_a_combination_never_takes_the_place_of_another_perturbation(name, other, label):
    with pytest.raises(InputError, match=f"Row 1.*could mean the combination “{name}” or {other}"):
        effects_under(name.upper(), (Action(off=("ATM", "Wip1"), name=name),), label)


def test_combination_names_are_read_where_they_leave_no_doubt():
    drugs = (Action(off=("ATM",), name="drug"), Action(off=("Wip1",), name="Drug"))
    assert effects_under("drug", drugs) == effects_under("DRUG", drugs[:1]) == [OFF, 0, 0, 0]
    assert effects_under("Drug", drugs) == [0, 0, OFF, 0]
    assert effects_under("ATM KO", (Action(off=("ATM",), name="ATM KO", cost=3),)) == [OFF, 0, 0, 0]
    assert effects_under("control", (Action(name="control"),)) == [0, 0, 0, 0]
    with pytest.raises(InputError, match="“drug” or the combination “Drug”"):
        effects_under("DRUG", drugs)


def test_ct_values_flat_genes_and_moved_thresholds():
    flat = np.random.default_rng(0).normal(25, 0.2, 24)
    rows = [f"{time},{('Undetermined', 21 + time / 9, 33 - time / 9)[time % 3]},{flat[time]}" for time in range(24)]
    notebook = read_notebook("\n".join(["time,ATM,p53", *rows]).encode())
    evidence = evidence_of(P53, notebook)
    assert evidence.values[:3, :2].tolist() == [[0, -1], [1, -1], [0, -1]] and evidence.levels["p53"].flat
    assert evidence_of(P53, replace(notebook, thresholds=(("p53", 30.0),))).values[:, 1].all()


def test_readings_are_added_corrected_deleted_and_exported():
    notebook = read_notebook(b"time,ATM,extra\n0,1,x\n1,0,y\n", P53.genes)
    notebook = editing.with_checked_reading(notebook, P53, {"ATM": "on", "p53": "off"}, editing.next_labels(notebook))
    table = editing.as_table(notebook, P53.genes, range(3)).drop(index=0)
    table.loc[1, "0"] = "1"
    notebook = editing.from_table(notebook, P53.genes, range(3), table)
    assert [(reading.time, reading.values) for reading in notebook.readings] == [
        ("1", ("1", "y", "")),
        ("2", ("on", "", "off")),
    ]
    both = editing.joined(notebook, read_notebook(b"time,p53\n3,1\n4,1\n"), "more.csv", P53.genes)
    assert evidence_of(P53, read_notebook(write_notebook(both).encode())).runs == [[0, 1], [2, 3]]
    assert len(evidence_of(P53, read_notebook(template(P53).encode(), P53.genes)).runs) == 4


def test_advice_before_any_data():
    found = infer(P53, Notebook())
    plans = plan_experiments(found)
    assert found.confidence == pytest.approx(1 / 81) and plans.ranked[0].action.on
    assert len({experiment.action for experiment in plans.batch}) == 3 and "3 replicates" in plans.verdict
    assert next_perturbations(found)[0].reason.startswith("Flip")
    assert list(analysing(P53, Notebook(), Design(), 0))[-1].plans == plans


def test_published_series(published):
    folder = published / "boolean/timeseries"
    shapes = {
        "boolnet_yeastTimeSeries.csv": ("Fkh2", 4, 14),
        "dyngenie3_time_series_1.txt": ("TBX3", 10, 21),
        "spellman_cdc15_subset.csv": ("YAL001C", 99, 23),
    }
    for name, shape in shapes.items():
        for genes in ((), shape[:1]):
            notebook = read_notebook(folder / name, genes)
            assert (notebook.columns[0], len(notebook.columns), len(notebook.readings)) == shape
    problem = random_problem(0, 10, 3)
    assert [len(run) for run in evidence_of(problem, read_notebook(folder / "gnw_ecoli10_dream4.tsv")).runs] == [
        21
    ] * 10
    for name, cause in (
        ("cellnoptr_liver_midas.csv", "MIDAS"),
        ("cellnopt_toymsb_midas.csv", "MIDAS"),
        ("beeline_gsd_ExpressionData_head.csv", "not a time"),
    ):
        with pytest.raises(InputError, match=cause):
            read_notebook(folder / name, ["DMRT1"])


def test_summary_rows_and_fences_are_not_readings():
    text = "series,time,ATM\na,0,2.5\na,1,0.2\n"
    found = read_notebook(f"{text}Total,1,2.7\nMean,0.5,1.35\n```".encode())
    assert found.readings == read_notebook(text.encode()).readings and "Total" in " ".join(found.notices)


def test_ct_values_are_not_pooled_with_expression():
    expression, ct = read_notebook(b"time,ATM\n0,0.2\n1,3.1\n"), read_notebook(b"time,ATM\n0,18.5\n1,34\n")
    with pytest.raises(InputError, match="qPCR"):
        editing.joined(expression, ct, "ct.csv", P53.genes)
    more = read_notebook(b"time,ATM\n0,Undetermined\n1,19\n")
    assert len(editing.joined(ct, more, "more.csv", P53.genes).readings) == 4
