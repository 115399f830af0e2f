"""Bayesian networks: for snapshots rather than time series."""

import streamlit as st

from pages.ui import bayes_graph, bayes_learning, bayes_study, widgets

st.title("Bayesian networks", anchor=False)
st.write(
    "For snapshots rather than time series. Observation alone leaves some directions open; manipulation settles them."
)
VIEWS = {
    "What a graph leaves open": bayes_graph.equivalence,
    "Seeing and doing": bayes_graph.questions,
    "Active learning": bayes_study.show,
    "Your own table": bayes_learning.show,
}
for tab in widgets.tabs("bayes views", list(VIEWS)):
    VIEWS[tab]()
