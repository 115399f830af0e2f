"""The small networks that teach the ideas."""

from grncore.bayesnet.graph import Dag
from grncore.bayesnet.model import BayesNet
from grncore.bayesnet.work import CANCER

_COIN, _COPY = (0.5, 0.5), (0.95, 0.05, 0.05, 0.95)


def _proteins(arrows: str, *tables: tuple[float, ...]) -> BayesNet:
    edges = tuple((f"Protein {arrow[0]}", f"Protein {arrow[1]}") for arrow in arrows.split())
    return BayesNet(Dag(("Protein 1", "Protein 2", "Protein 3"), edges), (("0", "1"),) * 3, tables)


_WET_GRASS = BayesNet(
    Dag(("Rain", "Sprinkler", "Wet grass"), (("Rain", "Sprinkler"), ("Rain", "Wet grass"), ("Sprinkler", "Wet grass"))),
    (("no", "yes"),) * 3,
    ((0.8, 0.2), (0.6, 0.4, 0.99, 0.01), (1.0, 0.0, 0.1, 0.9, 0.2, 0.8, 0.01, 0.99)),
)

EXAMPLES: dict[str, tuple[str, Dag | BayesNet]] = {
    "cancer": ("Cancer network", CANCER),
    "wet-grass": ("Rain, sprinkler and wet grass", _WET_GRASS),
    "chain": ("Three proteins: 1 → 2 → 3", _proteins("12 23", _COIN, _COPY, _COPY)),
    "reverse-chain": ("Three proteins: 1 ← 2 ← 3", _proteins("32 21", _COPY, _COPY, _COIN)),
    "common-cause": ("Three proteins: 1 ← 2 → 3", _proteins("21 23", _COPY, _COIN, _COPY)),
    "v-structure": (
        "Three proteins: 1 → 2 ← 3",
        _proteins("12 32", _COIN, (0.95, 0.05, 0.5, 0.5, 0.5, 0.5, 0.05, 0.95), _COIN),
    ),
}
