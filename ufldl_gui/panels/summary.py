"""Is it right? The verdict, its reasons, and a button that follows its advice."""

from html import escape
from typing import Any

from PySide6.QtWidgets import QTextBrowser

from ufldl_core.analysis.summary import Finding, summarise, without_repeats
from ufldl_core.runs.run import Run
from ufldl_gui.panels.live import LivePanel
from ufldl_gui.panels.panel import Context
from ufldl_gui.state.session import State
from ufldl_gui.widgets import theme
from ufldl_gui.widgets.builders import button, column, named
from ufldl_gui.worker import Work

_MARKS = {
    True: f'<b style="color:{theme.GOOD}">✓</b> ',
    False: f'<b style="color:{theme.BAD}">✗</b> ',
    None: "",
}
_LIMITS = {"max_iterations", "max_seconds"}
_ADD_DATA = "To do that, open the data and choose Edit > Measure on the loaded data."


class SummaryPanel(LivePanel):
    """The verdict with its reasons, and a button that follows its advice."""

    reading = "The verdict comes first, then its reasons."
    least_rest = 1.0

    def __init__(self, context: Context) -> None:
        super().__init__(context, context.session.workers.kernels)
        self.text = named(QTextBrowser(), "Summary")
        tip = "Train with the advised settings. This run stays in the list."
        self.follow = button("Follow this advice", self._follow, tip)
        self._judged: tuple[Run, Finding] | None = None
        self._advised: list[str] = []  # the settings that the form takes from the coming run
        content = column(self.text, self.follow, grow=self.text)
        content.setSpacing(2)
        self.set_content(content)
        self.view_state.moved.connect(self.outdate)
        self.view_state.switched.connect(self._adopt)
        self.session.state_changed.connect(self._offer)

    def request(self) -> Work | str:
        run = self.view_state.run
        if run is None:
            return "Train or open a run to find out whether its features are sound."
        return lambda: (run, without_repeats(summarise(run)))

    def present(self, result: tuple[Run, list[Finding]]) -> None:
        run, (verdict, *reasons) = result
        if run.imported and not len(run.evaluation):
            verdict = verdict._replace(advice=_ADD_DATA)
        reasons.sort(key=lambda finding: (finding.ok is not False, not finding.ok))
        position = self.text.verticalScrollBar().value()
        self.text.setHtml(_headline(verdict) + "".join(map(_paragraph, reasons)))
        self.text.verticalScrollBar().setValue(position)
        self._judged = run, verdict
        self._offer()

    def _offer(self) -> None:
        """Only for the run that the advice was made for."""
        if self.session.state is State.IDLE:
            self._advised = []  # It did not start.
        if self._judged:
            run, verdict = self._judged
            shown = self.session.run
            possible = shown and shown.settings is run.settings and self.session.can_vary
            self.follow.setVisible(bool(verdict.changes and possible and not run.imported))

    def _follow(self) -> None:
        assert self._judged
        run, changes = self._judged[0], self._judged[1].changes
        if changes.keys() <= _LIMITS:
            if self._is_in_form(run):
                self._fill_in(dict(changes))
            self.session.changes.update(changes)
            self.session.resume()
        else:
            self.session.vary(changes)
            self._advised = list(changes) if self._is_in_form(run) else []

    def _is_in_form(self, run: Run) -> bool:
        """Whether the form is for this model and data, so that the advice holds for it too."""
        prepared, form = self.session.patch_loader.prepared, self.session.settings_model.settings
        same_data = prepared and prepared.origin.paths == run.origin.paths
        return bool(same_data and form.model == run.settings.model)

    def _adopt(self) -> None:
        """Advice adapts to the data, so its values are known only once its run has started."""
        names, self._advised = self._advised, []
        if names and (run := self.session.run):
            self._fill_in({name: getattr(run.settings, name) for name in names})

    def _fill_in(self, values: dict[str, Any]) -> None:
        model = self.session.settings_model
        model.use(model.preset, model.chosen | values)


def _headline(verdict: Finding) -> str:
    """The first sentence stands out."""
    answer, stop, rest = escape(verdict.text).partition(". ")
    advice = f'<p style="margin:5px 2px">{escape(verdict.advice)}</p>' if verdict.advice else ""
    size = "medium" if verdict.ok is None else "x-large"
    large = f'<b style="font-size:{size}">{_MARKS[verdict.ok]}{answer}{stop}</b>'
    return f'<p style="margin:2px">{large}{rest}</p>{advice}<hr>'


def _paragraph(finding: Finding) -> str:
    title = f"{_MARKS[finding.ok]}<b>{escape(finding.title)}.</b>"
    return f'<p style="margin:5px 2px">{title} {escape(finding.text)}</p>'
