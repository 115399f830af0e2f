"""Lab notebook: your own measurements in; posteriors and the next experiment out."""

import streamlit as st

from grncore.notebook.analysis import Analysis, analysing
from pages.ui import jobs, notebook_entry, notebook_results, state, widgets

st.title("Lab notebook", anchor=False)
project = state.project()
if not project.problem.genes:
    st.info("The network is empty. Draw or open one on the Network page.")
else:
    notebook_entry.bring()
    with st.container(), widgets.guarded():
        answered = notebook_entry.questions()
        if not project.problem.unknown:
            st.info(
                "No edge is marked unknown, so there is nothing to learn yet. Mark at least one on the Network page."
            )
        elif answered:
            watch = jobs.watch(
                "notebook",
                analysing,
                project.problem,
                project.notebook,
                notebook_results.design(),
                project.settings.seed,
            )
            jobs.live(watch, lambda now: notebook_results.show(now or Analysis(), watch))
    notebook_entry.records()
