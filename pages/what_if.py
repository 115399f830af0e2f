"""What if: step the network yourself, or play against the policies."""

import streamlit as st

from pages.ui import game_panel, sandbox, state, widgets

st.title("What if?", anchor=False)
if not state.problem().genes:
    st.info("The network is empty. Draw or open one on the Network page.")
else:
    VIEWS = {"Poke the network": sandbox.show, "Beat the policy": game_panel.show}
    if st.session_state.pop("open puzzle", False):
        st.session_state["what if"] = "Beat the policy"
    for tab in widgets.tabs("what if", list(VIEWS)):
        VIEWS[tab]()
