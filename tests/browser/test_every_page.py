import csv
import io

import pytest
from playwright.sync_api import expect

from app import PAGES
from grncore import example, example_names

NAMES = ["**x**", "<img src=x>", "![a](b)", "$x$", "=A1"]


def open_every_tab(user):
    seen = set()
    while fresh := [name for name in user.main.get_by_role("tab").all_inner_texts() if name not in seen]:
        seen.add(fresh[-1] if seen else fresh[0])
        user.tab(fresh[-1] if len(seen) > 1 else fresh[0])
        yield


@pytest.mark.parametrize("name", example_names())
def test_every_page_with_every_example(visit, name):
    user = visit("method")
    user.choose("Examples", example(name).title)
    for title, _ in PAGES.values():
        user.go(title)
        user.assert_well()
        assert not user.main.get_by_test_id("stAlertContentError").count()


def test_names_stay_text_on_every_tab_and_in_every_download(visit, tmp_path):
    user = visit("network")
    user.upload("**x**.csv", "\n".join(f"{a},{b},1?" for a, b in zip(NAMES, NAMES[1:] + NAMES[:1], strict=True)))
    user.go("Lab notebook")
    user.upload(
        "data.csv", "\n".join([",".join([*NAMES, "www.example.org"]), "1,0,0,0,0,1", "0,1,0,0,0,1", "0,0,1,0,0,1"])
    )
    user.sees("www.example.org")
    (tmp_path / "report.html").write_bytes(user.download("Report"))
    user.go("Bayesian networks")
    user.upload("graph.csv", "\n".join(map(",".join, zip(NAMES, NAMES[1:], strict=False))))
    user.tab("Your own table")
    user.upload("samples.csv", "\n".join([",".join(NAMES), *(",".join(f"{row * 7 % 31:05b}") for row in range(60))]))
    user.sees("From 60 rows")
    for title, _ in list(PAGES.values())[:5]:
        user.go(title)
        for _ in open_every_tab(user):
            user.assert_well()
            assert not user.main.locator("img, .katex, strong strong, a[href*=example]").count()
            if user.main.get_by_role("button", name="Numbers").count():
                cells = [
                    cell
                    for row in csv.reader(io.StringIO(user.download("Numbers").decode("utf-8-sig")))
                    for cell in row
                ]
                assert not any(cell.startswith("=") for cell in cells)
    user.go("Network")
    assert sorted(user.page.locator(".node > text").all_text_contents()) == sorted(NAMES)
    user.go("Train and compare")
    user.tab("Each edge")
    expect(user.page.locator(".ytick text", has_text="<img src=x> → ![a](b)")).to_be_visible()
    report = user.context.new_page()
    report.set_content((tmp_path / "report.html").read_text("utf-8"))
    assert (
        sorted(report.locator(".node > text").all_text_contents()) == sorted(NAMES)
        and not report.locator("img").count()
    )


def test_a_drawn_cycle_is_refused_by_name(visit):
    user = visit("bayes")
    user.drag(user.centre('.node[data-name="E"]'), user.centre('.node[data-name="B"]'))
    user.sees("B → D → E → B is a cycle")
    user.sees("3 graphs explain such data")
    user.tab("Seeing and doing")
    user.click("Rain and wet grass")
    user.sees("36% if these values are seen, and 20% if they are set")


def test_a_large_published_model(visit, published):
    user = visit("network")
    user.upload("th.bnet", (published / "boolean/bnet/jaoude_thdiff.bnet").read_bytes())
    expect(user.page.locator(".node")).to_have_count(103)
    user.page.get_by_label("Neighbourhood").select_option(index=12)
    assert 1 < user.page.locator(".node").count() < 30
