"""Gene Network Lab: navigation and nothing else."""

from pathlib import Path

import streamlit as st

from grncore.launch import ASSETS
from pages.ui import frame

PAGES = {
    "train": ("Train and compare", "show_chart"),
    "network": ("Network", "hub"),
    "what_if": ("What if", "toggle_on"),
    "notebook": ("Lab notebook", "science"),
    "bayes": ("Bayesian networks", "account_tree"),
    "method": ("Method", "functions"),
}


def main() -> None:
    st.set_page_config("Gene Network Lab", str(ASSETS / "icon.svg"), layout="wide", initial_sidebar_state=250)
    folder = Path(__file__).parent / "pages"
    pages = [
        st.Page(folder / f"{name}.py", title=title, icon=f":material/{icon}:") for name, (title, icon) in PAGES.items()
    ]
    frame.show(st.navigation(pages))


app = st.App(main, lifespan=frame.lifespan)
