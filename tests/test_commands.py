import os
import re
import shlex
import subprocess
import sys

import pytest

from benchmarks.tools import ROOT
from grncore.cli import main

MATRIX = "target\\regulator,A,B\nA,0,-1\nB,1,0\n"


def python(code, **environment):
    return subprocess.run(
        [sys.executable, "-c", code], cwd=ROOT, env=os.environ | environment, capture_output=True, text=True, check=True
    ).stdout


def test_inspect(command):
    facts = command("inspect", "p53-two-unknowns")
    assert facts["genes"] == ["ATM", "p53", "Wip1", "MDM2"] and len(facts["edges"]) == 8
    assert facts["unknown"][0] == {"regulator": "p53", "target": "Wip1", "sign": 1}
    assert facts["attractors"] == [{"states": ["0000"], "basin": 16}] and facts["attractors_exact"]
    assert facts["ceiling"] == pytest.approx({"network": 1, "prior": 2 / 3})


def test_compare(command, tmp_path):
    (tmp_path / "m.csv").write_text(MATRIX)
    options = (
        "--unknown a B --noise 0.01 --start 01 --actions knockout,overexpress "
        "--focus A B --cost A 2 --steps 4 --trials 30"
    )
    policies = command("compare", tmp_path / "m.csv", *options.split())["policies"]
    assert list(policies) == ["proposed", "lookahead", "random", "none"] and policies["proposed"]["train_seconds"] > 0
    assert all(len(policies["random"][key]) == 5 for key in ("confidence", "low", "high", "correct"))
    assert policies["lookahead"]["confidence"][4] > 0.9


def test_infer(command, tmp_path):
    (tmp_path / "d.csv").write_text("time,perturbation,ATM,p53,Wip1,MDM2\n0,,0,0,0,0\n1,flip ATM,1,0,0,0\n2,,0,1,0,0\n")
    facts = command("infer", "p53-four-unknowns", tmp_path / "d.csv", "--noise", 0.1, "--readout-noise", 0)
    assert (facts["transitions"], facts["noise"], facts["readout_noise"]) == (2, pytest.approx(0.1), 0)
    assert facts["unknown"][1]["activates"] == pytest.approx(0.9 / 1.1)
    assert [step["bits"] for step in facts["next"]] == sorted((step["bits"] for step in facts["next"]), reverse=True)


def test_bayes_commands(command, tmp_path):
    assert command("bayes", "class", "cancer")["loss"]["B"] == pytest.approx(2 / 3 * 0.693147, abs=1e-6)
    assert command("bayes", "class", "cancer", "--manipulated", "B")["size"] == 2
    rows = [f"{at % 2},{at % 2}," for at in range(40)] + [f"{at % 2},{at // 2 % 2},drug" for at in range(40)]
    (tmp_path / "s.csv").write_text("\n".join(["A,B,what", *rows]))
    learn = ("bayes", "learn", tmp_path / "s.csv", "--manipulated-column", "what")
    assert "--target" in command(*learn)
    facts = command(*learn, "--target", "drug", "B")
    assert facts["exact"] and facts["edges"][0] == {"from": "A", "to": "B", "probability": pytest.approx(1)}
    errors = command("bayes", "study", "cancer", "--runs", 2, "--experiments", 6)["error"]
    assert list(errors) == ["passive", "random", "pournara-wernisch", "information"] and len(errors["random"]) == 7


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("compare m.csv", "m.csv: No edge is marked unknown"),
        ("compare m.csv --unknown A B --noise 0.5", "below 0.5"),
        ("inspect m.csv --unknown A Z", "no gene named “Z”"),
        ("inspect m.csv --start 011", "2 digits"),
        ("inspect absent.csv", "absent.csv: Cannot be opened"),
        ("inspect big.csv", "limit of 20 MB"),
        ("compare p53-two-unknowns --policies best", "must be one of"),
    ],
)
def test_bad_input_is_one_line(command, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "m.csv").write_text(MATRIX)
    with (tmp_path / "big.csv").open("wb") as file:
        file.truncate(20 * 2**20 + 1)
    assert message in command(*arguments.split())


def test_the_hash_seed_changes_nothing():
    code = (
        "from grncore.cli import main; main('compare fission-yeast --trials 8 --steps 8'.split()); "
        "main('bayes study discrete-10 --runs 1 --json'.split())"
    )
    assert python(code, PYTHONHASHSEED="1") == python(code, PYTHONHASHSEED="2")


def test_what_is_imported_when():
    listing = "import sys; print(*{name.split('.')[0] for name in sys.modules})"
    everything = (
        "import grncore, importlib, pkgutil\nfor m in pkgutil.walk_packages(grncore.__path__, "
        "'grncore.'):\n  '__main__' in m.name or importlib.import_module(m.name)\n"
    )
    assert not {"streamlit", "plotly", "pages", "pgmpy"} & set(python(everything + listing).split())
    assert "numpy" not in python(f"import grncore.cli; {listing}").split()


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        *(
            f"docs/{path.name}"
            for path in sorted(ROOT.glob("docs/*.md"))
            if re.search("```(python|console)", path.read_text("utf-8"))
        ),
    ],
)
def test_the_manuals_code_runs(page, tmp_path, monkeypatch, capsys):
    """A block titled with a file's name is saved under it; Python blocks and `$ grncore` lines are run, in order."""
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, title, code in re.findall(
        r'^```(\w+)(?: title="(.+)")?\n((?:.*\n)*?)```', (ROOT / page).read_text("utf-8"), re.MULTILINE
    ):
        if title:
            (tmp_path / title).write_text(code, "utf-8")
        elif language == "python":
            exec(code, names)
        elif language == "console":
            assert all(main(shlex.split(line)[2:]) == 0 for line in code.splitlines() if line.startswith("$ grncore"))
    assert capsys.readouterr().out
