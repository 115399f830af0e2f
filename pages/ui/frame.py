"""What surrounds every page: the project's sidebar, and the server's start."""

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any
from urllib.parse import urlsplit

import segno
import streamlit as st

from grncore.examples import FIRST, example, example_names
from grncore.formats.saved import dumps, to_link
from grncore.launch import ASSETS, is_local, room_address
from pages.ui import jobs, state, storage, widgets
from pages.ui.comparison_settings import watched_comparison

_STYLE = f"<style>{(ASSETS / 'page.css').read_text('utf-8')}</style>"
_QR_CHARACTERS = 2900


@asynccontextmanager
async def lifespan(_: Any) -> AsyncIterator[None]:
    """Start on the first screen's work while the browser is still opening."""
    first = example(FIRST)
    jobs.start(watched_comparison, first.problem, first.settings, ())
    yield


def show(page: Any) -> None:
    st.html(_STYLE)
    storage.open_link()
    with st.sidebar:
        _project_tools()
    with st.container():
        widgets.trouble("arrival")
    with widgets.guarded():
        page.run()
    with st.sidebar:  # After the page, which may have added trained weights.
        storage.keep()


def file_name(suffix: str) -> str:
    return (re.sub(r"[^\w-]+", "-", state.project().title).strip("-")[:80] or "network") + suffix


def _project_tools() -> None:
    space = state.workspace()
    widgets.bound(st.text_input, "Project", space.project.title, lambda title: state.change(title=title), max_chars=200)
    titles = {name: example(name).title for name in example_names()}
    widgets.menu(
        "Examples",
        titles,
        lambda name: state.open_project(example(name)),
        placeholder="Open an example",
        label_visibility="collapsed",
    )
    st.page_link("pages/network.py", label="Open a file", icon=":material/folder_open:")
    left, right = st.columns(2, gap="xsmall")
    left.button("Undo", on_click=state.undo, disabled=not space.past, icon=":material/undo:", width="stretch")
    right.button("Redo", on_click=state.redo, disabled=not space.future, icon=":material/redo:", width="stretch")
    with left:
        widgets.offer("Save", file_name(".json"), lambda: dumps(space.project), icon=":material/save:", width="stretch")
    if right.button("Share", icon=":material/share:", width="stretch"):
        share()


@st.dialog("Share", width="medium")
def share(extra: str = "") -> None:
    here = urlsplit(st.context.url or "http://localhost:8501/")
    private = is_local(here.hostname or "")
    if private and not is_local(st.get_option("server.address") or "") and (address := room_address()):
        here, private = here._replace(netloc=f"{address}:{here.port or 80}"), False
    with widgets.guarded():
        link = here._replace(query=f"link={to_link(state.project())}{extra}").geturl()
        st.write("This link opens a copy of the network, settings, seed and puzzle. It holds no measurements.")
        st.code(link, language=None)
        if private:
            st.info("The link works on this computer only. To serve a room, start with `grncore --class`.")
        elif len(link) <= _QR_CHARACTERS:
            st.image(segno.make(link, error="l").png_data_uri(scale=6), width=560)
        else:
            st.caption("This link is too long for a QR code. Send it as text.")
