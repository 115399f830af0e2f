"""Train and compare: the first screen."""

from dataclasses import replace

import streamlit as st

from grncore import edit
from grncore.comparison import Comparison
from grncore.summary import curve_table, verdict
from pages.ui import colours, editor, figures, jobs, state, text, training_figures, widgets
from pages.ui.comparison_details import details
from pages.ui.comparison_settings import settings_panel, watch_comparison

project = state.project()
problem, settings = project.problem, project.settings

st.title("Which perturbations reveal the wiring fastest?", anchor=False)
st.markdown(text.safe(f"{project.title}: {edit.describe(problem)}. {project.story}"))
if not problem.unknown:
    st.info("No edge is marked unknown, so there is nothing to learn yet. Mark at least one on the Network page.")
    st.page_link("pages/network.py", label="Go to the network", icon=":material/hub:")
else:
    with st.container(horizontal=True, vertical_alignment="center"):
        shown = st.pills(
            "Curves to show",
            settings.policies,
            selection_mode="multi",
            default=settings.policies,
            format_func=colours.title_of,
            key=f"curves {settings.policies}",
            label_visibility="collapsed",
            persist_state="session",
        )
        by_cost = len({action.cost for action in problem.actions}) > 1 and st.toggle("Against cost", key="by cost")
        settings_panel()
        widgets.button(
            "Train again",
            lambda: state.change_in("settings", seed=(state.project().settings.seed + 1) % 2**32),
            icon=":material/replay:",
            help="Trains from scratch, with the next seed.",
        )
    watch = watch_comparison()

    def draw(now: Comparison | None) -> None:
        now = now or Comparison(problem, settings)
        names = [name for name in now.results if name in shown]
        text.verdict(verdict(now, names))
        curves, glance = st.columns([3, 2])
        with curves:
            figures.show(training_figures.confidence_curves(now, shown, by_cost), "confidence")
            training = now.planned_episodes and now.weights is None
            doing = f"Training: episode {now.episodes:,} of {now.planned_episodes:,}" if training else "Simulating"
            done = f"Means of {now.settings.trials or 0:,} simulated trials, with 95% bands; seed {settings.seed}."
            if now.lessons:
                done += f" Trained for {now.episodes:,} episodes in {now.train_seconds:.2f} s."
            elif now.weights is not None:
                done += " The trained policy was saved with the project."
            with st.container(horizontal=True, vertical_alignment="center"):
                jobs.status(watch, "comparison", now.progress, doing, done)
                if names:
                    widgets.download("confidence", lambda: curve_table(now))
        with glance:
            editor.draw("glance", editor.network_graph(problem), 220 if now.lessons or watch.running else 400)
            if now.lessons or watch.running:
                figures.show(training_figures.learning_curve(now), "learning")
        if now.training_note:
            st.warning(now.training_note)
        if names:
            details(now, names, watch.finished)

    jobs.live(watch, draw)
    if watch.finished and watch.latest.weights is not None and not project.weights:
        state.workspace().project = replace(project, weights=tuple(watch.latest.weights.ravel().tolist()))
    st.caption(
        "**Proposed** is trained by reinforcement learning, as in the paper. **Lookahead** plans afresh after each "
        "reading. Neither sees the true wiring. The **ceiling** is what unlimited data would give. "
        f"{editor.LEGEND} {text.safe(project.citation)}"
    )
