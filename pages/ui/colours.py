"""One colour for each policy and each sign, everywhere: Okabe and Ito's colour-blind-safe set."""

GREY = "#8A8F98"
INHIBITS, ACTIVATES, UNKNOWN, ON = "#D55E00", "#0072B2", "#CC79A7", "#F0E442"
SIGNS = (INHIBITS, GREY, ACTIVATES)

# Colour and dash, so that curves differ in print too.
LINES = {
    "proposed": ("#009E73", "solid"),
    "lookahead": ("#CC79A7", "solid"),
    "random": ("#E69F00", "dash"),
    "none": (GREY, "dot"),
    "you": ("#56B4E9", "solid"),
    "information": ("#CC79A7", "solid"),
    "pournara-wernisch": ("#009E73", "solid"),
    "passive": (GREY, "dot"),
}
_LABELS = {"none": "No perturbation", "pournara-wernisch": "Pournara & Wernisch", "information": "Information gain"}


def title_of(policy: str) -> str:
    return _LABELS.get(policy, policy.capitalize())


def faded(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"
