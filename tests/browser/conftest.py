import os
import re

import pytest

from benchmarks.browser import CHROMIUM, Server, Visitor, chromium


@pytest.fixture(scope="package")
def browser():
    if not CHROMIUM:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Browser tests need chromium on the PATH.")
    with chromium() as opened:
        yield opened


@pytest.fixture(scope="package")
def server(browser):
    with Server() as running:
        yield running


@pytest.fixture
def visit(browser, server):
    """Open a page as a new person. Afterwards, no one may have met an error or reached off the server."""
    visitors = []

    def open_page(path="", **options):
        visitors.append(Visitor(browser, server, path, **options))
        visitors[-1].settle()
        return visitors[-1]

    yield open_page
    for visitor in visitors:
        visitor.assert_well()
        # Opened at a page's own address, Streamlit first tries that as its base, and logs the two misses.
        assert not [
            error for error in visitor.errors if not re.search(r"404.*/\w+/_stcore/(health|host-config)$", error)
        ]
        assert all(url.startswith((server.url, "data:", "blob:")) for url in visitor.requests)
        visitor.context.close()
