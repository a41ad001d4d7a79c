"""Is it right? The run's health, in plain words."""

from html import escape

from PySide6.QtWidgets import QTextBrowser

from ufldl_core.analysis.summary import Finding, summarise, without_repeats
from ufldl_gui.panels.live import LivePanel
from ufldl_gui.panels.panel import Context
from ufldl_gui.widgets import theme
from ufldl_gui.widgets.builders import column, named
from ufldl_gui.worker import Work

_MARKS = {
    True: f'<b style="color:{theme.GOOD}">✓</b> ',
    False: f'<b style="color:{theme.BAD}">✗</b> ',
    None: "",
}


class SummaryPanel(LivePanel):
    reading = "Each line is measured on this run. A ✗ says what to change."
    least_rest = 1.0

    def __init__(self, context: Context) -> None:
        super().__init__(context, context.session.workers.kernels)
        self.text = named(QTextBrowser(), "Summary")
        self.set_content(column(self.text))
        self.view_state.moved.connect(self.outdate)

    def request(self) -> Work | str:
        run = self.view_state.run
        if run is None:
            return "Train or open a run to find out whether its features are sound."
        return lambda: without_repeats(summarise(run))

    def present(self, findings: list[Finding]) -> None:
        position = self.text.verticalScrollBar().value()
        faults_first = sorted(
            findings, key=lambda finding: (finding.ok is not False, not finding.ok)
        )
        self.text.setHtml("".join(map(_paragraph, faults_first)))
        self.text.verticalScrollBar().setValue(position)


def _paragraph(finding: Finding) -> str:
    advice = f" <i>{escape(finding.advice)}</i>" if finding.advice else ""
    title = f"{_MARKS[finding.ok]}<b>{escape(finding.title)}.</b>"
    return f'<p style="margin:5px 2px">{title} {escape(finding.text)}{advice}</p>'
