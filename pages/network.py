"""Network: draw, type or upload; say what is unknown and what can be perturbed."""

import streamlit as st

from grncore import edit
from pages.ui import editor, network_files, network_panels, state, text, widgets

st.title("Your network", anchor=False)
network_files.bring()

problem = state.problem()
drawing, doubts = st.columns([5, 2])
with drawing:
    editor.draw("drawing", editor.network_graph(problem), 430, "edit", editor.edit_network)
    st.caption(f"{text.safe(edit.describe(problem))}. {editor.LEGEND}")
with doubts:
    network_panels.what_can_be_settled()

PANELS = {
    "Matrix": network_panels.matrix,
    "Unknown edges": network_panels.unknown_edges,
    "Genes and rules": network_panels.genes,
    "Perturbations": network_panels.perturbations,
    "Noise and start": network_panels.noise_and_start,
    "Export": network_files.export,
}
for tab in widgets.tabs("network panels", list(PANELS)):
    PANELS[tab]()
