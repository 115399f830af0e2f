"""This browser session's project, with its undo history. Nothing here is shared between sessions."""

import secrets
from collections import deque
from dataclasses import dataclass, field, replace
from typing import Any

import streamlit as st

from grncore.examples import FIRST, example, is_example
from grncore.problem import Problem
from grncore.project import Project

_UNDO_STEPS = 100


@dataclass
class Workspace:
    project: Project = field(default_factory=lambda: example(FIRST))
    past: deque[Project] = field(default_factory=lambda: deque(maxlen=_UNDO_STEPS))
    future: list[Project] = field(default_factory=list)
    replaced: Project | None = None  # What the last file, example or link took the place of.
    epoch: int = 0  # Counts such replacements, so that no widget outlives the project that it showed.
    revision: int = 0  # Counts accepted changes of any kind.
    notices: tuple[str, ...] = ()
    games: dict[str, tuple[int, ...]] = field(default_factory=dict)  # The moves made in each puzzle.
    restored: bool = False  # Whether the browser has said what it had kept.
    name: str = field(default_factory=secrets.token_hex)


def workspace() -> Workspace:
    if "workspace" not in st.session_state:
        st.session_state.workspace = Workspace()
    return st.session_state.workspace


def project() -> Project:
    return workspace().project


def problem() -> Problem:
    return project().problem


def commit(new: Project) -> None:
    space = workspace()
    if new != space.project:
        space.past.append(space.project)
        space.future.clear()
        space.project = new


def change(**changes: Any) -> None:
    commit(project().changed(**changes))


def change_in(part: str, **changes: Any) -> None:
    """Change fields of the project's problem, settings, notebook or Bayesian network."""
    change(**{part: replace(getattr(project(), part), **changes)})


def open_project(new: Project, notices: tuple[str, ...] = ()) -> None:
    space = workspace()
    if new != space.project and not is_example(space.project):
        space.replaced = space.project
    space.epoch, space.notices = space.epoch + 1, notices
    commit(new)


def undo() -> None:
    space = workspace()
    if space.past:
        space.future.append(space.project)
        space.project, space.notices = space.past.pop(), ()


def redo() -> None:
    space = workspace()
    if space.future:
        space.past.append(space.project)
        space.project, space.notices = space.future.pop(), ()
