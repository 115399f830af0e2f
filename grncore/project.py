"""Everything that a user has made."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from grncore.bayesnet.work import BayesWork
from grncore.edit import rename_genes
from grncore.errors import check_range
from grncore.layout import Layout
from grncore.notebook.record import Notebook
from grncore.problem import Problem
from grncore.settings import Settings, Training
from grncore.words import counted


@dataclass(frozen=True)
class Project:
    problem: Problem = field(default_factory=Problem)
    settings: Settings = field(default_factory=Settings)
    layout: Layout = ()  # Genes that are not listed are placed automatically.
    title: str = "My network"
    story: str = ""  # An example's background,
    citation: str = ""  # and its source.
    weights: tuple[float, ...] = ()  # Of `proposed`, trained on this problem with these settings.
    puzzle: int = 1  # Which hidden wiring "Beat the policy" uses.
    notebook: Notebook = Notebook()
    bayes: BayesWork = BayesWork()

    def __post_init__(self) -> None:
        check_range("The puzzle's number", self.puzzle, 1, 999_999)

    def renamed(self, names: Mapping[str, str]) -> Project:
        """Rename genes in the network, the drawing and the measurements."""
        names = {old: new.strip() for old, new in names.items()}
        problem = rename_genes(self.problem, names)
        layout = tuple((names.get(gene, gene), x, y) for gene, x, y in self.layout)
        return self.changed(problem=problem, layout=layout, notebook=self.notebook.renamed(self.problem.genes, names))

    def changed(self, **changes: Any) -> Project:
        """Apply changes, and drop what they outdate."""
        new = replace(self, **changes)
        rewired = (new.problem.network, new.problem.unknown) != (self.problem.network, self.problem.unknown)
        if self.story and rewired and "settings" not in changes:
            # An example's basis and episode count suit its own unknown edges only.
            new = replace(new, story="", citation="", settings=replace(new.settings, training=Training()))
        return new if _trained_on(new) == _trained_on(self) else replace(new, weights=())


def _trained_on(project: Project) -> object:
    return project.problem, project.settings.training, project.settings.belief, project.settings.seed


@dataclass(frozen=True)
class Loaded:
    """A file as it was read, with anything that had to be assumed."""

    project: Project
    notices: tuple[str, ...] = ()
    whole: bool = False  # A saved project, not just a network.

    @property
    def problem(self) -> Problem:
        return self.project.problem

    def into(self, old: Project) -> Loaded:
        """A bare network replaces only the network. With the same genes it is a correction, and more is kept."""
        if self.whole:
            return self
        project, kept = replace(self.project, notebook=old.notebook, bayes=old.bayes), []
        if old.notebook.readings:
            kept.append(f"the lab notebook's {counted(len(old.notebook.readings), 'reading')}")
        if set(self.problem.genes) == set(old.problem.genes) and not old.story:
            before = {edge.pair: edge for edge in old.problem.unknown}
            unknown = tuple(replace(before.get(edge.pair, edge), sign=edge.sign) for edge in self.problem.unknown)
            problem = replace(old.problem, network=self.problem.network, unknown=unknown)
            project = replace(project, problem=problem, settings=old.settings, layout=old.layout)
            kept.append("the layout, priors, perturbations, noise, start and settings, as the genes are the same")
        return Loaded(project, (*self.notices, *[f"Kept: {'; '.join(kept)}."] * bool(kept)))
