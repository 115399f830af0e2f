"""Work is kept in the browser's own storage, and arrives from there or from a link."""

from contextlib import suppress
from typing import Annotated, Any

import msgspec
import streamlit as st

from grncore.formats.saved import dumps, from_link, loads
from grncore.launch import ASSETS
from grncore.project import Project
from pages.ui import state
from pages.ui.widgets import attempt

_SCRIPT = (ASSETS / "storage.js").read_text("utf-8")
_Games = dict[str, Annotated[tuple[int, ...], msgspec.Meta(max_length=10_000)]]


def open_link() -> None:
    """The link leaves the address bar once it is read, so that a refresh keeps later edits."""
    token = st.query_params.get("link")
    if token is None:
        return
    st.session_state["open puzzle"] = "puzzle" in st.query_params
    st.query_params.clear()
    if st.session_state.get("link read") != token:
        st.session_state["link read"] = token
        attempt("arrival", lambda: state.open_project(from_link(token)))


def _restore(found: dict[str, str]) -> None:
    space = state.workspace()
    with suppress(msgspec.MsgspecError):  # A damaged score must not stand in the way of the project.
        space.games |= msgspec.json.decode(found.get("games") or "{}", type=_Games)
    kept = [loads(text) for text in (found.get("earlier"), found.get("now")) if text]
    arrived = [space.project] if space.past or space.epoch else []  # A link, or a quick first edit.
    for project in kept + arrived if kept else ():
        state.open_project(project)


def _found() -> None:
    space, found = state.workspace(), st.session_state.storage.found
    if found is not None and not space.restored:
        space.restored = True
        attempt("arrival", _restore, found)


def _text(name: str, project: Project | None) -> str | None:
    """Written once for each version of the project, not at each rerun."""
    if project and st.session_state.get(f"text {name}", [None])[0] is not project:
        st.session_state[f"text {name}"] = project, dumps(project)
    return st.session_state[f"text {name}"][1] if project else None


def keep() -> None:
    space = state.workspace()
    data: dict[str, Any] = {"session": space.name}
    if space.restored:
        data["work"] = {"now": _text("now", space.project), "earlier": _text("earlier", space.replaced)}
        data["games"] = msgspec.json.encode(space.games).decode()
    component = st.components.v2.component("storage", html="<small style='opacity: .7'></small>", js=_SCRIPT)
    component(key="storage", data=data, on_found_change=_found)
