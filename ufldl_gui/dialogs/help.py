"""The built-in help: one tab for each page in resources/help."""

from importlib.resources import files

from PySide6.QtWidgets import QDialog, QTabWidget, QTextBrowser, QWidget

from ufldl_gui.widgets.builders import column, dialog_buttons, named
from ufldl_gui.widgets.keys import spell_keys_in

_PAGES = {"start": "Getting started", "models": "The models", "plots": "Reading the plots"}


class HelpDialog(QDialog):
    """The help pages, as tabs."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("UFLDL Studio help")
        self.pages = named(QTabWidget(), "Help pages")
        for name, title in _PAGES.items():
            page = named(QTextBrowser(), title)
            page.document().setDocumentMargin(14)
            text = (files("_ufldl_resources") / "help" / f"{name}.md").read_text("utf-8")
            page.setMarkdown(spell_keys_in(text))
            self.pages.addTab(page, title)
        self.setLayout(column(self.pages, dialog_buttons(self), margin=10))
        self.resize(700, 600)
