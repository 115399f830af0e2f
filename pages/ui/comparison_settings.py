"""The settings of a comparison, and the job that runs it."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import streamlit as st

from grncore.comparison import Comparison, comparing
from grncore.policies import UNTRAINED
from grncore.problem import Problem
from grncore.settings import BASES, BELIEFS, TRUTHS, Settings
from pages.ui import colours, jobs, state
from pages.ui.widgets import bound, field, optional_number

_TRUTHS = {"network": "The supposed wiring", "prior": "Drawn from the priors in each trial"}
_BASES = {"information": "Information (any size)", "eq26": "The paper's eq. 26", "eq27": "The paper's eq. 27"}
_BELIEFS = {"exact": "Exact posterior", "paper": "The paper's (can be overconfident)"}


def watched_comparison(problem: Problem, settings: Settings, weights: tuple[float, ...]) -> Iterator[Comparison]:
    yield from comparing(problem, settings, weights=np.array(weights) if weights else None, watch=True)


def watch_comparison() -> jobs.Watch:
    """Saved weights skip training, unless the run that trained them is still at hand, with its learning curve."""
    project, old = state.project(), jobs.current("comparison")
    fresh = (watched_comparison, project.problem, project.settings, ())
    at_hand = (old and old.key == fresh) or fresh in jobs.pool.jobs
    return jobs.watch(
        "comparison", watched_comparison, project.problem, project.settings, () if at_hand else project.weights
    )


def noise_field() -> None:
    explanation = "The chance that a gene goes the wrong way in one step."
    field(st.number_input, "Noise", "problem", "noise", step=0.01, format="%g", help=explanation)


def _set_training(**changes: Any) -> None:
    if "basis" in changes:  # The rate and length that suit one basis do not suit another.
        changes |= {"alpha": None, "episodes": None}
    state.change_in("settings", training=replace(state.project().settings.training, **changes))


def _training(widget: Any, label: str, name: str, **options: Any) -> None:
    value = getattr(state.project().settings.training, name)
    bound(widget, label, value, lambda new: _set_training(**{name: new}), **options)


def _optional(label: str, name: str, placeholder: str = "automatic", whole: bool = False) -> None:
    value = getattr(state.project().settings.training, name)
    optional_number(label, value, lambda new: _set_training(**{name: new}), placeholder, whole)


def settings_panel() -> None:
    with st.popover("Settings", icon=":material/tune:"):
        left, right = st.columns(2)
        with left:
            noise_field()
            field(st.number_input, "Steps", "settings", "steps", step=10, help="Perturbations in each trial.")
        with right:
            field(st.number_input, "Seed", "settings", "seed", step=1)
            trials = state.project().settings.trials
            optional_number("Trials", trials, lambda new: state.change_in("settings", trials=new), "automatic", True)
        field(st.selectbox, "True wiring", "settings", "truth", options=TRUTHS, format_func=_TRUTHS.get)
        field(
            st.multiselect,
            "Policies to run",
            "settings",
            "policies",
            options=["proposed", *UNTRAINED],
            format_func=colours.title_of,
        )
    with st.popover("Advanced", icon=":material/settings:"):
        left, right = st.columns(2)
        with left:
            _training(st.selectbox, "Basis", "basis", options=BASES, format_func=_BASES.get)
            _optional("Episodes", "episodes", whole=True)
            _optional("Learning rate α", "alpha")
            _training(st.number_input, "Exploration ε", "epsilon", step=0.05)
            _optional("Stop at reward", "stop_reward", "never")
        with right:
            field(st.selectbox, "Belief", "settings", "belief", options=BELIEFS, format_func=_BELIEFS.get)
            _training(st.number_input, "Episode length", "episode_length", step=10)
            _training(st.number_input, "Discount γ", "gamma", step=0.05)
            _training(st.checkbox, "Start episodes from a random state and belief", "random_start")
            _optional("Stop when weights change less than", "stop_change", "never")
