"""Beat the policy."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd
import streamlit as st

from grncore.comparison import Comparison
from grncore.game import HINT, UNDO, Game, new_game
from grncore.summary import curve_table, steps_to
from grncore.words import listed
from pages.ui import colours, editor, figures, frame, jobs, state, text, widgets
from pages.ui.comparison_settings import watched_comparison

_MOST_BUTTONS = 16
_RIVAL_STEPS = 30
_KEPT_GAMES = 10


def show() -> None:
    project = state.project()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        widgets.bound(
            st.number_input, "Puzzle", project.puzzle, lambda number: state.change(puzzle=number), step=1, width=150
        )
        if st.button("Share this puzzle", icon=":material/share:"):
            frame.share("&puzzle=1")
        st.caption(
            "The unknown edges have a hidden wiring. "
            "Each perturbation, hint and undo adds 1 to your score: keep it low."
        )
    start = jobs.result("game", new_game, project.problem, project.puzzle)
    if start is None:
        return
    # Kept by puzzle, so that leaving one and coming back does not wipe its score.
    games, name = state.workspace().games, start.name
    moves = games[name] = games.pop(name, ())
    for old in list(games)[:-_KEPT_GAMES]:
        del games[old]
    last: Game = st.session_state.get("game so far", start)
    if (last.hidden, last.number) != (start.hidden, start.number) or last.moves != moves[: len(last.moves)]:
        last = start
    game = st.session_state["game so far"] = last.after(moves[len(last.moves) :])

    def play(move: int) -> None:
        games[name] = (*games.get(name, ()), move)

    _board(game, play)
    _race(game)


def _board(game: Game, play: Callable[[int], None]) -> None:
    problem, marginals, actions = state.problem(), game.beliefs[-1].marginals, game.hidden.actions
    text.verdict(game.verdict)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if len(actions) > _MOST_BUTTONS:
            widgets.menu("Your perturbation", dict(enumerate(map(str, actions))), play, disabled=game.won, width=300)
        else:
            for at, action in enumerate(actions):
                st.button(
                    text.safe(action), key=f"move {at}", on_click=play, args=(at,), disabled=game.won, type="primary"
                )
        st.button(
            "Hint",
            on_click=play,
            args=(HINT,),
            disabled=game.won or bool(game.hint),
            icon=":material/lightbulb:",
        )
        st.button("Take back", on_click=play, args=(UNDO,), disabled=game.won or not game.actions)
    with st.container():
        if game.hint:
            st.info(text.safe(game.hint))
    drawing, bars = st.columns([2, 3])
    with drawing:
        graph = editor.network_graph(
            problem, marginals, game.states[-1], game.actions[-1].badges if game.actions else {}
        )
        editor.draw("game", graph, 300)
        st.caption(
            "Yellow is on. A perturbation acts after the network's own step, so it sets up the reading after next."
        )
    with bars:
        truth = [edge.sign for edge in game.hidden.unknown] if game.won else []
        figures.show_bars(problem, {"": marginals}, "game bars", truth)
        figures.show(figures.run_picture(problem, np.array(game.states), game.actions), "game timeline")


def _race(game: Game) -> None:
    settings = replace(state.project().settings, steps=_RIVAL_STEPS, trials=60, truth="network", belief="exact")
    watch = jobs.watch("rivals", watched_comparison, game.hidden, settings, ())
    own = [belief.confidence for belief in game.beliefs]

    def draw(now: Comparison | None) -> None:
        curves = {name: result.confidence for name, result in (now.results if now else {}).items()}
        needs = [
            f"{colours.title_of(name)} {steps_to(curve, game.goal) or f'over {_RIVAL_STEPS}'}"
            for name, curve in curves.items()
        ]
        text.verdict(
            f"Perturbations that the policies need on this wiring, on average: {listed(needs)}." if needs else ""
        )
        traces = [trace for name, curve in curves.items() for trace in figures.curve(name, range(len(curve)), curve)]
        traces += figures.curve("you", range(len(own)), own, mode="lines+markers", marker={"size": 10})
        figures.show(figures.confidence(traces, "Perturbations", {"goal": game.goal}), "race")
        jobs.status(watch, "rivals", now.progress if now else 0, "The policies are playing")
        if now and curves:
            yours = pd.DataFrame({"policy": "you", "step": range(len(own)), "confidence": own})
            widgets.download("game", lambda: pd.concat([yours, curve_table(now)]))

    jobs.live(watch, draw)
