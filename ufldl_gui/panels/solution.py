"""Check my solution: the user's own cost functions, term by term, and then in training."""

from functools import partial
from html import escape
from pathlib import Path

from PySide6.QtWidgets import QTextBrowser

from ufldl_core.errors import UfldlError
from ufldl_core.runs.preparation import Prepared
from ufldl_core.runs.training import Training
from ufldl_core.settings import Settings, presets
from ufldl_core.solutions import Verdict, check_solution, write_template
from ufldl_core.solutions.exercises import EXERCISES
from ufldl_core.solutions.training import PRESETS, start_with_solution
from ufldl_gui.dialogs.pickers import SOLUTION_FILES
from ufldl_gui.panels.panel import Context, Panel
from ufldl_gui.widgets import theme
from ufldl_gui.widgets.builders import STRETCH, button, column, combo, named, row, shrinkable
from ufldl_gui.worker import LatestJob, Priority

_INTRODUCTION = (
    "<p>A wrong gradient still trains, only to the wrong place. Open your own solution of an "
    "exercise, in Python or, with Octave installed, as a .m file. It is run in a process of its "
    "own, and each term is compared with ours and with finite differences.</p>"
    f"<p>It may define any of these:</p><ul><li>{'</li><li>'.join(EXERCISES)}</li></ul>"
    "<p>Template… writes them empty, with their formulas.</p>"
)


class SolutionPanel(Panel):
    """No code runs unless the user names the file, or presses a button."""

    reading = (
        "Each term is switched on alone, so a fault is traced to its term, and to the cost or the "
        "gradient. Mend it, save, and check again."
    )

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._job, self.path = LatestJob(self.session.workers.files, Priority.LONG), Path()
        self.verdicts: list[Verdict] = []
        self.text = named(QTextBrowser(), "Findings")
        self.text.document().setDocumentMargin(12)
        self.text.setHtml(_INTRODUCTION)
        self.home = self.choose = button("Open solution…", self._choose, "Its code will be run.")
        self.again = button("Check again", lambda: self.check(self.path))
        self.cancel = button("Cancel", self._cancel)
        self.template = button("Template…", self._write_template, "Write the empty functions.")
        titles = {name: presets()[name]["about"]["title"] for name in PRESETS}
        self.preset = shrinkable(combo("Exercise", titles, lambda _: self._refresh()))
        tip = "Train on the loaded data by the exercise's own steps, with your function."
        self.train = button("Train with mine", self._train, tip)
        above = row(self.choose, self.again, self.cancel, STRETCH, self.template)
        below = row(self.preset, self.train, grow=self.preset)
        self.set_content(column(above, self.text, below, grow=self.text, margin=4))
        self._refresh()

    def check(self, path: Path) -> None:
        """Run the file, and show what is found."""
        self.path = path
        self._say("<p>Running it…</p>", [])
        self._job.submit(partial(check_solution, path), self._show, self._show_error)
        self._refresh()

    def _choose(self) -> None:
        self.pickers.open_file("Open a solution", SOLUTION_FILES, self.check)

    def _cancel(self) -> None:
        self._job.cancel()
        self._say("<p>Cancelled.</p>", [])

    def _write_template(self) -> None:
        kinds = {".py": "Python", ".m": "MATLAB or Octave"}
        self.pickers.write("Write the empty functions", kinds, "solution", write_template)

    def _train(self) -> None:
        model, preset = self.session.settings_model, self.preset.currentData()
        if model.preset != preset:
            model.use(preset)
        self.session.train(begin=partial(_start_named, self.path))

    def _show(self, verdicts: list[Verdict]) -> None:
        self._say("".join(map(_paragraph, verdicts)), verdicts)
        if not self.train.isEnabled() and (ready := self._ready_presets()):
            self.preset.setCurrentIndex(self.preset.findData(ready[0]))

    def _show_error(self, error: UfldlError) -> None:
        self._say(f"<p>{_mark('✗', theme.BAD)} {escape(str(error))}</p>", [])

    def _say(self, html: str, verdicts: list[Verdict]) -> None:
        self.verdicts = verdicts
        self.text.setHtml(f"<h3>{escape(self.path.name)}</h3>{html}")
        self._refresh()

    def _ready_presets(self) -> list[str]:
        right = {verdict.function for verdict in self.verdicts if verdict.is_right}
        return [preset for preset, function in PRESETS.items() if function in right]

    def _refresh(self) -> None:
        self.again.setEnabled(bool(self.path.name) and not self._job.busy)
        self.cancel.setEnabled(self._job.busy)
        self.train.setEnabled(self.preset.currentData() in self._ready_presets())


def _start_named(path: Path, prepared: Prepared, settings: Settings) -> Training:
    """In the list, only its name tells the run from one on our own code."""
    training = start_with_solution(path, prepared, settings)
    training.run = training.run.renamed(f"{path.name}: {training.run.method}")
    return training


def _mark(sign: str, colour: str) -> str:
    return f'<b style="color:{colour}">{sign}</b>'


def _paragraph(verdict: Verdict) -> str:
    mark = _mark("✓", theme.GOOD) if verdict.is_right else _mark("✗", theme.BAD)
    faults = "".join(f"<li>{escape(fault)}</li>" for fault in verdict.faults)
    return (
        f"<p>{mark if verdict.is_written else '–'} <b>{verdict.function}</b> "
        f"{escape(verdict.headline)}</p>{faults and f'<ul>{faults}</ul>'}"
    )
