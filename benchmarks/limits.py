"""Each limit through the page: just over it, and just under it on every page and tab that uses the input.

Run: python -m benchmarks.limits [genes into rule rows variables file]
"""

import sys
import time
from contextlib import contextmanager

import numpy as np
import psutil
from playwright.sync_api import expect

from benchmarks.browser import Server, Visitor, chromium
from benchmarks.networks import random_problem
from benchmarks.series import simulated_notebook
from benchmarks.tools import run_sections
from grncore import example, write_network
from grncore.bayesnet.model import random_dag, random_network
from grncore.formats.samples import write_samples
from grncore.formats.timeseries import write_notebook

BOOLEAN_PAGES = ("Network", "Train and compare", "What if", "Lab notebook")
WATCH_SECONDS = 20


@contextmanager
def visitor(path):
    with chromium() as browser, Server() as server:
        user = Visitor(browser, server, path)
        user.settle()
        yield user
        print(f"  server: {psutil.Process(server.process.pid).memory_info().rss / 2**20:.0f} MB", flush=True)


def watched(user, label, act):
    """Report how soon the page answers, and how far its work then gets."""
    began = time.perf_counter()
    act()
    user.page.wait_for_timeout(500)
    expect(user.page.locator('[data-test-script-state="notRunning"]')).to_be_attached()
    answered, stop = time.perf_counter() - began, user.page.locator('[class*="st-key-stop-"]')
    while stop.count() and time.perf_counter() - began < WATCH_SECONDS:
        user.page.wait_for_timeout(200)
    user.assert_well()
    bars = user.main.get_by_role("progressbar").evaluate_all("bars => bars.map(bar => bar.ariaValueNow)")
    ending = f"progress {bars}%" if stop.count() else "done"
    errors = user.main.get_by_test_id("stAlertContentError").all_inner_texts()
    print(
        f"  {label}: answers in {answered:.1f} s, {ending} at {time.perf_counter() - began:.1f} s", *errors, flush=True
    )


def bring(user, name, text):
    file = {"name": name, "mimeType": "text/plain", "buffer": text.encode()}
    watched(user, name, lambda: user.main.locator("input[type=file]").first.set_input_files(file))


def tour(user, titles):
    for title in titles:
        watched(user, title, user.page.get_by_test_id("stSidebarNav").get_by_role("link", name=title, exact=True).click)
        for name in user.main.get_by_role("tab").all_inner_texts()[:0:-1]:
            watched(user, f"  {name}", user.main.get_by_role("tab", name=name).click)


def network(files):
    with visitor("network") as user:
        for name, text in files.items():
            bring(user, name, text)
        tour(user, BOOLEAN_PAGES)


def genes():
    text = write_network(random_problem(1, 500, 300), "edges").text
    network({"501 genes.csv": text + "Extra,G1,1\n", "301 unknown.csv": text + "G7,G9,?\n", "500 and 300.csv": text})


def into():
    network({f"{count} into one.csv": "".join(f"G{n},G0,1?\n" for n in range(1, count + 1)) for count in (11, 10)})


def rule():
    def text(count):
        return "G0, " + " | ".join(f"G{n} & !G{n + 1}" for n in range(1, count))

    with visitor("network") as user:
        for count in (21, 20):
            bring(user, f"{count} regulators.bnet", text(count))
        user.tab("Unknown edges")
        user.choose("Regulator", "G1")
        user.click("Mark unknown")
        tour(user, BOOLEAN_PAGES)


def rows():
    problem = example("p53-four-unknowns").problem
    text = write_notebook(simulated_notebook(problem, 1, range(100), [""] * 1000, 0.02, 0.02, 0.05, flips=True))
    with visitor("notebook") as user:
        bring(user, "100,001 rows.csv", text + text.splitlines()[-1])
        bring(user, "100,000 rows.csv", text)
        tour(user, ["Lab notebook"])


def variables():
    rng = np.random.default_rng(0)
    graph = random_dag(200, 250, rng)
    with visitor("bayes") as user:
        for count in (201, 200):
            bring(user, f"a chain of {count}.csv", "".join(f"V{n},V{n + 1}\n" for n in range(1, count)))
        user.tab("Your own table")
        bring(user, "200 columns.csv", write_samples(random_network(graph, rng, False).sample(500, rng)))
        tour(user, ["Bayesian networks"])


def file():
    with visitor("network") as user:
        for megabytes in (19.9, 20.1):
            bring(user, f"{megabytes} MB.bnet", "A, !B\nB, A\n" + f"#{'-' * 998}\n" * int(megabytes * 1000))
            print("  ", *user.main.get_by_text("must be 20").all_inner_texts())


if __name__ == "__main__":
    run_sections([genes, into, rule, rows, variables, file], sys.argv[1:])
