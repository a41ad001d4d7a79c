"""The objective, typeset, with each term's value at the moment on screen."""

from functools import partial
from itertools import cycle

from ufldl_core.analysis.objective import Objective, describe_objective
from ufldl_core.errors import UfldlError
from ufldl_gui.panels.live import LivePanel
from ufldl_gui.panels.panel import Context
from ufldl_gui.widgets import theme
from ufldl_gui.widgets.builders import column
from ufldl_gui.widgets.formula import FormulaView, Piece
from ufldl_gui.widgets.tex import outline_tex
from ufldl_gui.worker import LatestJob, Priority, Work

_Lines = tuple[Objective, list[Piece], list[Piece]]


class ObjectivePanel(LivePanel):
    """Takes the values from the history, so that it never waits for a kernel while one exists."""

    reading = "Training lowers this sum. Under each term is its mean"
    least_rest = 0.1

    def __init__(self, context: Context) -> None:
        super().__init__(context, context.session.workers.pictures)
        self.view = FormulaView("Objective")
        self.objective: Objective | None = None
        self._measuring = LatestJob(self.session.workers.kernels, Priority.URGENT)
        self._measured: tuple[object, Objective | UfldlError] = (None, UfldlError(""))
        self.set_content(column(self.view, margin=4))
        self.view_state.moved.connect(self.follow_run)

    def request(self) -> Work | str:
        """Before the first step there is no history, so the values are measured."""
        run, then, cursor = self.session.run, self.view_state.run, self.view_state.cursor
        if run is None or then is None:
            return "The objective appears here once you press Train or Step."
        if then.iteration:
            return lambda: _typeset(describe_objective(run, cursor))
        entry, measured = self._measured
        if entry is not self.session.entry:
            arrived = partial(self._arrived, self.session.entry)
            self._measuring.submit(lambda: describe_objective(run, cursor), arrived, arrived)
            return "Working…"
        if isinstance(measured, UfldlError):
            return str(measured)
        if not measured.values:
            return "This basis came without its data or its model. Import it with data to score it."
        return lambda: _typeset(measured)

    def present(self, result: _Lines) -> None:
        """Show the typeset lines."""
        self.objective, terms, definitions = result
        self.view.show_pieces(terms, definitions)
        self.explain(f"{self.reading} {self.objective.source}.")

    def _arrived(self, entry: object, measured: Objective | UfldlError) -> None:
        self._measured = (entry, measured)
        self.answer()


def _typeset(objective: Objective) -> _Lines:
    formula, values = objective.formula, objective.values
    several = len(values) > 1
    colours = cycle(theme.SERIES[1:] if several else theme.SERIES)  # as in the curves
    terms: list[Piece] = []
    for (name, tex), colour in zip(formula.terms.items(), colours, strict=False):
        terms.append(Piece("+" if terms else r"\mathrm{minimise}"))
        terms.append(Piece(tex, f"{name} {values[name]:#.5g}", colour))
    if several:
        total = f"total {sum(values.values()):#.5g}"
        terms += [Piece("="), Piece("J", total, theme.SERIES[0])]
    constraint = [rf"\mathrm{{subject\ to}}\ \ {formula.constraint}"] if formula.constraint else []
    definitions = [Piece(tex) for tex in (*constraint, *formula.definitions)]
    for piece in (*terms, *definitions):
        outline_tex(piece.tex)
    return objective, terms, definitions
