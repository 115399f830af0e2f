"""`make bench`: each feature through Python, the command and the page, on a small and a ten times larger input."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

from app import PAGES
from benchmarks.browser import Server, Visitor, chromium
from benchmarks.networks import random_problem
from benchmarks.series import simulated_notebook
from benchmarks.tools import ROOT, SHARED
from grncore import write_network
from grncore.bayesnet.model import random_dag, random_network
from grncore.formats.samples import write_samples
from grncore.formats.timeseries import write_notebook

# Runs a command twice in one process. The second run is what a Python user waits for, with everything loaded.
TWICE = """
import resource, sys, time
from grncore.cli import main
for _ in range(2):
    for module in [m for name, m in sys.modules.items() if name.startswith("grncore")]:
        for value in vars(module).values():
            getattr(value, "cache_clear", int)()
    began = time.perf_counter()
    assert main(sys.argv[1:]) == 0
print(time.perf_counter() - began, file=sys.stderr)
"""


def row(feature, size, *cells):
    print(f"| {feature} | {size} | {' | '.join(cells)} |", flush=True)


def shown(seconds, memory=None):
    return f"{seconds:.2f} s" + (f", {memory / 2**20:.0f} MB" if memory else "")


def appears(user, text):
    """Playwright's own waiting backs off to once a second."""
    user.page.wait_for_function("text => document.body.textContent.includes(text)", arg=text, polling=100)


def measured(*arguments):
    """Seconds, peak bytes and standard error of a Python process."""
    began = time.perf_counter()
    process = psutil.Popen(
        [sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, cwd=ROOT
    )
    memory = 0
    while process.poll() is None:
        memory = max(memory, process.memory_info().rss)
        time.sleep(0.01)
    assert process.returncode == 0, process.stderr.read()
    return time.perf_counter() - began, memory, process.stderr.read()


def inputs(folder, scale):
    """Per feature: a description of the input, the command, and the same done on the page."""
    rng = np.random.default_rng(2027 + scale)
    network, observed = random_problem(4242, 10 * scale, 5 * scale), random_problem(4243, 20, 12)
    graph, truth = (
        random_dag(20 * scale, 25 * scale, rng),
        random_network(random_dag(6 * scale, 7 * scale, rng), rng, False),
    )
    files = {
        "network": write_network(network, "matrix").text,
        "observed": write_network(observed, "matrix").text,
        "series": write_notebook(
            simulated_notebook(observed, 1, range(10), [""] * 50 * scale, 0.02, 0.02, 0.05, flips=True)
        ),
        "graph": "\n".join(map(",".join, graph.edges)),
        "samples": write_samples(truth.sample(300, rng).joined(truth.sample(50, rng, "X1"))),
    }
    for name, text in files.items():
        (folder / name).write_text(text)
    genes = f"{10 * scale} genes, {5 * scale} unknown"

    def upload(user, name):
        user.main.locator("input[type=file]").first.set_input_files(folder / name)

    def on_page(title, before, act, sentence):
        def run(user):
            if before:
                user.go("Network")
                user.upload(before, files[before])
            user.go(title)
            if title == "Bayesian networks":
                user.tab({"graph": "leaves open", "samples": "own table"}.get(act, "Active learning"))
            began = time.perf_counter()
            upload(user, act) if act in files else act(user)
            appears(user, sentence)
            return time.perf_counter() - began

        return run

    def train(user):
        user.page.get_by_role("link", name="Train and compare").first.click()

    def study(user):
        user.page.get_by_label("Runs", exact=True).fill(str(10 * scale + 1))
        user.page.keyboard.press("Enter")

    return [
        (
            "Load and inspect",
            genes,
            ["inspect", folder / "network"],
            on_page("Network", None, "network", f"Read {10 * scale} genes"),
        ),
        ("Train and compare", genes, ["compare", folder / "network"], on_page("Method", "network", train, "Means of")),
        (
            "Notebook, with gaps",
            f"{500 * scale} rows",
            ["infer", folder / "observed", folder / "series"],
            on_page("Lab notebook", "observed", "series", "transitions in"),
        ),
        (
            "Equivalence class",
            f"{20 * scale} variables",
            ["bayes", "class", folder / "graph"],
            on_page("Bayesian networks", None, "graph", f"on {len({v for e in graph.edges for v in e})} variables"),
        ),
        (
            "Learn a structure",
            f"{6 * scale} variables",
            ["bayes", "learn", folder / "samples"],
            on_page("Bayesian networks", None, "samples", "From 350 rows"),
        ),
        (
            "Cancer study",
            f"{10 * scale + 1} runs",
            ["bayes", "study", "cancer", "--runs", 10 * scale + 1],
            on_page("Bayesian networks", None, study, f"Means of {10 * scale + 1} runs"),
        ),
    ]


# Milliseconds from the start of loading until each part of the first screen is there.
MILESTONES = """window.seen = {};
setInterval(() => {
  const text = document.body?.textContent ?? "", legend = document.querySelector(".legend")?.textContent ?? "";
  if (text.includes("Which perturbations")) seen.page ??= performance.now();
  if (text.includes("Compiling")) seen.notice ??= performance.now();
  if (legend.includes("Proposed") && legend.includes("Lookahead")) seen.curves ??= performance.now();
  if (seen.curves && text.includes("Means of")) seen.done ??= performance.now();
}, 50)"""


def starts(browser, folder):
    cases = (
        ("very first start", {"NUMBA_CACHE_DIR": str(folder / "empty")}, 0),
        ("the instant the server listens", {}, 0),
        ("server up for 3 s", {}, 3),
    )
    for name, environment, pause in cases:
        with browser.new_context(viewport={"width": 1440, "height": 1000}) as context:
            context.add_init_script(MILESTONES)
            page, began = context.new_page(), time.perf_counter()
            with Server(environment=os.environ | environment) as server:
                listening = shown(time.perf_counter() - began)
                time.sleep(pause)
                page.goto(server.url)
                page.wait_for_function("seen.done", polling=500, timeout=180_000)
                times = ", ".join(f"{part} {time / 1000:.1f} s" for part, time in page.evaluate("seen").items())
                row("First screen", name, "", f"listens in {listening}", times)


# Timed inside the browser, from a click until the rerun that it caused has ended and been painted.
CLICK = """async (element) => {
  const app = document.querySelector("[data-test-script-state]"), began = performance.now();
  const ended = new Promise((done) => new MutationObserver(() => app.dataset.testScriptState === "notRunning" && done())
    .observe(app, { attributeFilter: ["data-test-script-state"] }));
  element.click();
  await ended;
  await new Promise(requestAnimationFrame);
  return (performance.now() - began) / 1000;
}"""


def clicks(user):
    titles, links = [title for title, _ in PAGES.values()], user.page.get_by_test_id("stSidebarNav")
    seconds = {title: [] for title in titles}
    for title in titles[::-1] * 4:
        seconds[title].append(links.get_by_role("link", name=title, exact=True).evaluate(CLICK))
        user.settle()
    for title, times in seconds.items():
        row("Page switch", title, "", "", f"{shown(np.median(times[1:]))} (first {shown(times[0])})")
    user.go("What if")
    steps = [user.main.get_by_role("button", name="Step").evaluate(CLICK) for _ in range(9)]
    row("What if", "one click", "", "", shown(np.median(steps)))


def large_cases(user):
    user.go("Bayesian networks")
    user.tab("Active learning")
    for title in ("10 discrete variables", "60 Gaussian variables"):
        began = time.perf_counter()
        user.main.get_by_text(title).click()
        appears(user, f"over {5 if 'discrete' in title else 10} experiments")
        row("Study, first whole run", title, "", "", shown(time.perf_counter() - began))
        user.click("Stop")
    if (model := SHARED / "data/boolean/bnet/jaoude_thdiff.bnet").exists():
        user.go("Network")
        began = time.perf_counter()
        user.main.locator("input[type=file]").set_input_files(model)
        user.page.locator(".node").nth(102).wait_for()
        row("Load and draw", "103 genes, logic rules", "", "", shown(time.perf_counter() - began))


def main():
    row("Feature", "Input", "Python", "Command", "Page")
    row(*["---"] * 5)
    row("`grncore --help`", "", "", shown(*measured("-m", "grncore", "--help")[:2]), "")
    with tempfile.TemporaryDirectory() as name, chromium() as browser:
        for scale in (1, 10):
            for feature, size, command, on_page in inputs(Path(name), scale):
                python = float(measured("-c", TWICE, *command)[2])
                with Server() as server:
                    user = Visitor(browser, server, "method")
                    page = shown(on_page(user), psutil.Process(server.process.pid).memory_info().rss)
                    user.context.close()
                row(feature, size, shown(python), shown(*measured("-m", "grncore", *command)[:2]), page)
        starts(browser, Path(name))
        with Server() as server:
            user = Visitor(browser, server)
            clicks(user)
            large_cases(user)


if __name__ == "__main__":
    main()
