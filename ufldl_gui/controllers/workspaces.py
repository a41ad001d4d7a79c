"""Which panel lies where. A new panel is one more line in `PLACES`."""

from typing import NamedTuple


class Workspace(NamedTuple):
    """A few panels that serve one activity."""

    icon: str  # a Material Design icon
    purpose: str
    widths: tuple[int, int, int]  # the shares of the left, middle and right columns
    lower: tuple[int, int, int] = (28, 36, 36)  # the percentage of each that its lower cell takes


class Place(NamedTuple):
    """Panels in the same cell become its tabs. One that has several places is made only once."""

    workspace: str
    cell: str
    title: str
    panel: str  # its module in `panels/`, and its class
    alone: bool = False  # It is not about the shown run, whose panels and timeline give way.

    @property
    def name(self) -> str:
        """The panel's module, by which the window knows it."""
        return self.panel.rpartition(".")[0]


CELLS = ("left", "lower left", "middle", "lower middle", "right", "lower right")

WORKSPACES = {
    "Training": Workspace("chart-line", "Watch features being learned.", (22, 45, 33)),
    "Exploring": Workspace(
        "image-search-outline", "See pictures as sums of tiles.", (0, 68, 32), (28, 31, 31)
    ),
    "Measuring": Workspace("ruler-square", "See what was learned.", (29, 35, 36)),
    "Tracing": Workspace("debug-step-into", "Look inside one step.", (0, 70, 30), (28, 74, 36)),
    "Studying": Workspace("school-outline", "See why it works; check your own.", (0, 72, 28)),
    "Applying": Workspace("auto-fix", "Put the features to use.", (22, 78, 0)),
    "Comparing": Workspace("compare", "Set runs side by side.", (24, 76, 0), (50, 36, 36)),
}

PLACES = (
    Place("Training", "left", "Settings", "settings.SettingsPanel"),
    Place("Training", "lower left", "Runs", "runs.RunsPanel"),
    Place("Training", "middle", "Data", "data.DataPanel"),
    Place("Training", "middle", "Whitening", "whitening.WhiteningPanel"),
    Place("Training", "middle", "Basis", "basis.BasisPanel"),
    Place("Training", "right", "Curves", "curves.CurvesPanel"),
    Place("Training", "right", "Feature", "inspector.InspectorPanel"),
    Place("Training", "lower right", "Patches", "patches.PatchesPanel"),
    Place("Training", "lower right", "Is it right?", "summary.SummaryPanel"),
    #
    Place("Exploring", "middle", "Picture", "picture.PicturePanel"),
    Place("Exploring", "lower middle", "This patch", "rebuild.RebuildPanel"),
    Place("Exploring", "right", "Basis", "basis.BasisPanel"),
    Place("Exploring", "lower right", "Its code", "code.CodePanel"),
    #
    Place("Measuring", "left", "Feature", "inspector.InspectorPanel"),
    Place("Measuring", "left", "Is it right?", "summary.SummaryPanel"),
    Place("Measuring", "middle", "Basis", "basis.BasisPanel"),
    Place("Measuring", "right", "Population", "population.PopulationPanel"),
    #
    Place("Tracing", "middle", "Objective", "objective.ObjectivePanel"),
    Place("Tracing", "lower middle", "Inside a step", "step.StepPanel"),
    Place("Tracing", "lower middle", "Groups", "groups.GroupsPanel"),
    Place("Tracing", "right", "Basis", "basis.BasisPanel"),
    Place("Tracing", "right", "Curves", "curves.CurvesPanel"),
    #
    Place("Studying", "middle", "Why sparse", "why_sparse.WhySparsePanel"),
    Place("Studying", "middle", "Two dimensions", "plane.PlanePanel", alone=True),
    Place("Studying", "middle", "Check my solution", "solution.SolutionPanel", alone=True),
    Place("Studying", "right", "Basis", "basis.BasisPanel"),
    Place("Studying", "lower right", "Runs", "runs.RunsPanel"),
    #
    Place("Applying", "left", "Runs", "runs.RunsPanel"),
    Place("Applying", "middle", "Denoise", "denoise.DenoisePanel"),
    Place("Applying", "middle", "Inpaint", "inpaint.InpaintPanel"),
    Place("Applying", "middle", "Recognise", "recognise.RecognisePanel"),
    #
    Place("Comparing", "left", "Settings", "settings.SettingsPanel"),
    Place("Comparing", "lower left", "Runs", "runs.RunsPanel"),
    Place("Comparing", "middle", "Comparison", "compare.ComparePanel"),
)
