"""Users' text stays text. Streamlit reads Markdown in most places, and Plotly reads HTML."""

import html
import re
from collections.abc import Iterable

import streamlit as st

_PLAIN_WORD = re.compile(
    r"(?!.*(--|www\.))[“(]*([^\W_]|(?<=[^\W_])_(?=[^\W_])|[-+,;.%'’/?()→⊣−×±≥≤…·=])*[”).,;:]*|&", re.I
)
_LIST_MARK = re.compile(r"[-+]|\d+[.)]")


def safe(text: object) -> str:
    """Markdown that shows `text` as it is. Only a code span stops every kind of markup, links included."""
    words = str(text).split()
    plain = [_PLAIN_WORD.fullmatch(word) and (at or not _LIST_MARK.fullmatch(word)) for at, word in enumerate(words)]
    return " ".join(word if is_plain else _code(word) for word, is_plain in zip(words, plain, strict=True))


def _code(word: str) -> str:
    fence = "`" * (max(map(len, re.findall("`+", word)), default=0) + 1)
    return f"{fence} {word} {fence}"


def label(text: object) -> str:
    """For Plotly, whose hover templates also read %{...}."""
    return html.escape(str(text), quote=False).replace("%{", "%&#123;").replace("$", "&#36;")


def verdict(sentence: str) -> None:
    st.markdown(f"**{safe(sentence)}**" if sentence else "&nbsp;")


def bullets(sentences: Iterable[object]) -> str:
    return "\n".join(f"- {safe(sentence)}" for sentence in sentences)
