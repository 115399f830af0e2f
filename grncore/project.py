"""Everything that a user has made."""

from dataclasses import dataclass, field, replace
from typing import Any

from grncore.problem import Problem
from grncore.settings import Settings, Training

Layout = tuple[tuple[str, float, float], ...]


@dataclass(frozen=True)
class Project:
    problem: Problem = field(default_factory=Problem)
    settings: Settings = field(default_factory=Settings)
    layout: Layout = ()  # Genes that are not listed are placed automatically.
    title: str = "My network"
    story: str = ""  # An example's background,
    citation: str = ""  # and its source.
    weights: tuple[float, ...] = ()  # Of `proposed`, trained on this problem with these settings.

    def changed(self, **changes: Any) -> "Project":
        """Apply changes, and drop what they outdate."""
        new = replace(self, **changes)
        rewired = (new.problem.network, new.problem.unknown) != (self.problem.network, self.problem.unknown)
        if self.story and rewired and "settings" not in changes:
            # An example's basis and episode count suit its own unknown edges only.
            new = replace(new, story="", settings=replace(new.settings, training=Training()))
        return new if _trained_on(new) == _trained_on(self) else replace(new, weights=())


def _trained_on(project: Project) -> object:
    return project.problem, project.settings.training, project.settings.belief, project.settings.seed


@dataclass(frozen=True)
class Loaded:
    """A file as it was read, with anything that had to be assumed."""

    project: Project
    notices: tuple[str, ...] = ()

    @property
    def problem(self) -> Problem:
        return self.project.problem
