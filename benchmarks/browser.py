"""A real server on loopback and a real browser, for the timings and the browser tests."""

import json
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from urllib.request import ProxyHandler, build_opener

from playwright.sync_api import expect, sync_playwright

from benchmarks.tools import ROOT

_BROWSERS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")  # The lightest first.
CHROMIUM = next(filter(None, map(shutil.which, _BROWSERS)), None)
KEPT = "Your work is kept in this browser"
PATIENCE = 90_000  # Milliseconds: enough for a first compilation.


class Server:
    def __init__(self, command=(sys.executable, "-m", "grncore"), folder=ROOT, environment=None):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self.command, self.folder, self.environment = command, folder, environment

    def __enter__(self):
        command = [*self.command, "--no-browser", "--port", str(self.port)]
        self.process = subprocess.Popen(command, cwd=self.folder, env=self.environment, stdout=subprocess.DEVNULL)
        while self.process.poll() is None:
            try:
                build_opener(ProxyHandler({})).open(f"{self.url}/_stcore/health").close()
                return self
            except OSError:
                time.sleep(0.05)
        raise RuntimeError("The server did not start.")

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()


@contextmanager
def chromium():
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-quic", "--disable-gpu"])


class Visitor:
    """One person, with a browser of her own."""

    def __init__(self, browser, server, path="", size=(1440, 1000), **options):
        self.context = browser.new_context(viewport={"width": size[0], "height": size[1]}, **options)
        self.context.set_default_timeout(PATIENCE)
        self.page, self.errors, self.requests = self.context.new_page(), [], []
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.on(
            "console",
            lambda message: message.type == "error" and self.errors.append(f"{message.text} {message.location['url']}"),
        )
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.main = self.page.get_by_test_id("stMain")
        self.page.goto(path if path.startswith("http") else f"{server.url}/{path}")
        self.page.get_by_text(KEPT).wait_for(state="attached")

    def sees(self, text):
        expect(self.main.get_by_text(text).first).to_be_visible()

    def reads(self, label, text):
        """A box and the one that replaces it can both be on the page for a moment, so this waits for just one."""
        boxes = self.page.get_by_label(label, exact=True)
        expect(boxes.and_(self.page.locator(f"[value={json.dumps(text)}]"))).to_have_count(1)
        expect(boxes).to_have_count(1)

    def settle(self):
        """Wait until no rerun, gesture or job is under way."""
        self.page.wait_for_timeout(150)
        for _ in range(2):
            expect(self.page.locator('[data-test-script-state="notRunning"]')).to_be_attached()
            expect(self.page.locator('.editor:not([data-pending="0"]), [class*="st-key-stop-"]')).to_have_count(0)
            self.page.wait_for_timeout(60)

    def refresh(self):
        self.settle()
        self.page.get_by_text(KEPT).wait_for(state="attached")
        self.page.reload()
        self.page.get_by_text(KEPT).wait_for(state="attached")
        self.settle()

    def go(self, title):
        self.page.get_by_test_id("stSidebarNav").get_by_role("link", name=title, exact=True).click()
        expect(self.page.get_by_test_id("stSidebarNav").locator('[aria-current="page"]')).to_contain_text(title)
        self.settle()

    def click(self, name, role="button"):
        self.page.get_by_role(role, name=name).locator("visible=true").first.click()
        self.settle()

    def tab(self, name):
        self.click(name, "tab")

    def choose(self, label, option):
        box = self.page.get_by_role("combobox", name=label).first
        box.click()
        self.page.keyboard.type(option[:12])
        self.page.get_by_role("option", name=option).first.click()
        self.settle()
        if self.page.get_by_role("listbox").count():
            self.page.keyboard.press("Escape")

    def type(self, label, text):
        box = self.page.get_by_label(label, exact=True).locator("visible=true").first
        box.fill(text)
        box.press("Enter")
        self.settle()

    def upload(self, name, content):
        data = content.encode() if isinstance(content, str) else content
        self.main.locator("input[type=file]").first.set_input_files(
            {"name": name, "mimeType": "text/plain", "buffer": data}
        )
        self.page.wait_for_timeout(300)
        self.settle()

    def download(self, name):
        with self.page.expect_download() as started:
            self.page.get_by_role("button", name=name).first.click()
        return started.value.path().read_bytes()

    def centre(self, selector):
        box = self.page.locator(selector).first.bounding_box()
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def drag(self, *points):
        self.page.mouse.move(*points[0])
        self.page.mouse.down()
        for point in points[1:]:
            self.page.mouse.move(*point, steps=3)
        self.page.mouse.up()

    def assert_well(self):
        assert (
            not self.page.get_by_test_id("stException").count()
            and not self.page.get_by_text("failed unexpectedly").count()
        )

    def saved(self):
        return json.loads(self.download("Save"))

    def link(self, button="Share"):
        self.page.get_by_role("button", name=button).first.click()
        link = self.page.get_by_role("dialog").get_by_text("?link=").inner_text()
        self.page.keyboard.press("Escape")
        return link

    def edit_cell(self, row, column, text):
        """In the first editable grid, by keyboard."""
        grid = self.main.get_by_test_id("stDataFrame").last
        grid.locator(".dvn-scroller").hover(position={"x": 40, "y": 50})
        self.page.wait_for_timeout(300)  # The grid can miss a click that comes in the instant that the mouse does.
        grid.locator(".dvn-scroller").click(position={"x": 40, "y": 50})
        for key in ["ArrowDown"] * row + ["ArrowRight"] * column + ["Enter"]:
            self.page.wait_for_timeout(60)
            self.page.keyboard.press(key)
        self.page.locator("#portal textarea, #portal input").first.fill(text)
        self.page.keyboard.press("Enter")
        self.page.wait_for_timeout(400)
        self.settle()
