"""The menus and the toolbar: what each command does, and when it can be given."""

from collections.abc import Callable
from functools import partial
from importlib.metadata import metadata
from typing import TYPE_CHECKING

import qtawesome
from PySide6.QtCore import QObject, QSettings, QSize, Qt
from PySide6.QtGui import QAction, QActionGroup, QGuiApplication, QKeySequence, QPalette
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QMenu,
    QMessageBox,
    QSizePolicy,
    QWidget,
)

from ufldl_core.export.recipes import as_command, as_python, nearest_preset
from ufldl_core.settings import settings_in
from ufldl_gui.dialogs.checks import ChecksDialog
from ufldl_gui.dialogs.help import HelpDialog
from ufldl_gui.opening import recent
from ufldl_gui.session import State
from ufldl_gui.theme import THEMES, apply_theme
from ufldl_gui.widgets import combo, label, named

if TYPE_CHECKING:
    from ufldl_gui.main_window import MainWindow

_Key = QKeySequence.StandardKey
_PACES = {None: "Full speed"} | {rate: f"{rate} per second" for rate in (100, 30, 10, 3, 1)}


class Commands(QObject):
    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self._window, self._session = window, window.session
        self._icons: dict[QAction, str] = {}
        self._conditions: dict[QAction, Callable[[], object]] = {}
        self._file_menu(window.menuBar().addMenu("&File"))
        self._edit_menu(window.menuBar().addMenu("&Edit"))
        self._run_menu(window.menuBar().addMenu("&Run"))
        self._view_menu(window.menuBar().addMenu("&View"))
        self._help_menu(window.menuBar().addMenu("&Help"))
        self._toolbar()
        for signal in (
            self._session.state_changed,
            self._session.supply.changed,
            window.runs.selection_changed,
        ):
            signal.connect(self._refresh)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._restore_theme)
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.focusChanged.connect(self._lend_space_key)
        self._restore_theme()

    def _add(
        self, menu: QMenu, text: str, does: Callable[[], object], keys: str | _Key = "",
        icon: str = "", when: Callable[[], object] | None = None,
    ) -> QAction:  # fmt: skip
        action = menu.addAction(text)
        action.setShortcut(QKeySequence(keys))
        action.triggered.connect(lambda: does())
        if icon:
            self._icons[action] = icon
        if when:
            self._conditions[action] = when
        return action

    def _has_run(self) -> bool:
        return self._session.run is not None

    def _was_trained(self) -> bool:
        return self._session.run is not None and self._session.run.origin.kind != "basis"

    def _file_menu(self, menu: QMenu) -> None:
        opening, saving, add = self._window.opening, self._window.saving, partial(self._add, menu)
        self.open = add("&Open…", opening.choose_files, _Key.Open, "folder-open-outline")
        self.open_folder = add("Open &folder…", opening.choose_folder, "Ctrl+Shift+O")
        self.recent = menu.addMenu("Open &recent")
        self.recent.aboutToShow.connect(self._list_recent)
        add("Open sample &photographs", opening.open_samples)
        self.import_basis = add("&Import a basis…", opening.choose_basis, "Ctrl+I", "import")
        menu.addSeparator()
        self.save = add("&Save", saving.save, _Key.Save, "content-save-outline", self._has_run)
        self.save_as = add("Save &as…", saving.save_as, "Ctrl+Shift+S", when=self._has_run)
        self.export = add("&Export…", saving.export, "Ctrl+E", "export-variant", self._has_run)
        self.export_table = add("Export feature &table…", saving.export_table, when=self._has_run)
        menu.addSeparator()
        add("&Quit", self._window.close, "Ctrl+Q")

    def _edit_menu(self, menu: QMenu) -> None:
        saving, runs, add = self._window.saving, self._window.runs, partial(self._add, menu)
        self.copy = add(
            "&Copy basis", saving.copy_picture, _Key.Copy, "content-copy", self._has_run
        )
        self.copy_command = add(
            "Copy as co&mmand", lambda: saving.copy_recipe(as_command), when=self._was_trained
        )
        self.copy_python = add(
            "Copy as &Python", lambda: saving.copy_recipe(as_python), when=self._was_trained
        )
        menu.addSeparator()
        self.reuse = add("&Use this run's settings", self._reuse_settings, when=self._was_trained)
        self.remove = add(
            "&Remove selected runs",
            lambda: saving.remove(runs.selected),
            "Del",
            when=lambda: runs.selected,
        )
        self.remove.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        runs.list.addActions([self.save, self.export, self.reuse, self.remove])

    def _run_menu(self, menu: QMenu) -> None:
        session, add = self._session, partial(self._add, menu)

        def can_start() -> bool:
            return session.state is not State.STARTING and not (
                session.draft.mistakes or session.supply.objection
            )

        self.train = add("&Train", session.train, "Ctrl+R", "creation", can_start)
        self.pause = add(
            "&Pause", self._pause_or_resume, "Space", "pause",
            lambda: session.state is State.RUNNING or session.can_resume,
        )  # fmt: skip
        self.step = add(
            "St&ep", session.step, "F10", "skip-next", lambda: session.can_resume or can_start()
        )
        self.stop = add(
            "&Stop",
            session.stop,
            "Ctrl+.",
            "stop",
            lambda: session.state is not State.IDLE or session.supply.loading,
        )
        add("Rep&lay", self._window.basis.timeline.toggle, "Ctrl+L", "replay", self._has_run)
        menu.addSeparator()
        self.check = add(
            "Check &gradients…", lambda: ChecksDialog(self._window, session.workers.kernels).show()
        )

    def _view_menu(self, menu: QMenu) -> None:
        window, add = self._window, partial(self._add, menu)
        add("Zoom &in", lambda: window.zoom(1.5), _Key.ZoomIn, "magnify-plus-outline")
        add("Zoom &out", lambda: window.zoom(1 / 1.5), _Key.ZoomOut, "magnify-minus-outline")
        add("&Fit", lambda: window.zoom(None), "Ctrl+0", "fit-to-screen-outline")
        menu.addSeparator()
        for number, (title, panel) in enumerate(window.panels.items(), 1):
            add(title, partial(window.reveal, panel), f"Ctrl+{number}" if number < 10 else "")
        arrange = menu.addAction("&Arrange panels")
        arrange.toggled.connect(window.docks.set_movable)
        arrange.setCheckable(True)
        add("&Reset layout", window.docks.reset)
        menu.addSeparator()
        add(
            "Full &screen",
            lambda: window.setWindowState(window.windowState() ^ Qt.WindowState.WindowFullScreen),
            "F11",
        )
        themes, self._themes = menu.addMenu("&Theme"), QActionGroup(self)
        for name in THEMES:
            action = self._themes.addAction(
                self._add(themes, f"&{name}", partial(self.set_theme, name))
            )
            action.setCheckable(True)

    def _help_menu(self, menu: QMenu) -> None:
        about = "UFLDL Studio {Version}\n\n{Summary}.".format_map(metadata("ufldl-studio"))
        self.help = self._add(
            menu, "&Help", lambda: HelpDialog(self._window).show(), "F1", "help-circle-outline"
        )
        self._add(menu, "&About", lambda: QMessageBox.about(self._window, "UFLDL Studio", about))

    def _toolbar(self) -> None:
        bar = named(self._window.addToolBar("Toolbar"), "Toolbar")
        bar.setObjectName("toolbar")
        bar.setMovable(False)
        bar.toggleViewAction().setVisible(False)
        bar.setIconSize(QSize(20, 20))
        bar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        bar.addActions([self.open, self.save, self.export])
        bar.addSeparator()
        bar.addActions([self.train, self.pause, self.step, self.stop])
        bar.addSeparator()
        tip = "Slows a run to watching speed, in iterations per second. The result is the same."
        self.pace = combo("Pace", _PACES, lambda rate: setattr(self._session, "pace", rate), tip)
        spacer = QWidget()
        spacer.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        for widget in (label("  Pace  "), self.pace, spacer):
            bar.addWidget(widget)
        bar.addAction(self.help)
        bar.widgetForAction(self.pause).setMinimumWidth(
            bar.fontMetrics().horizontalAdvance("Resume") + 44
        )
        for action in bar.actions():
            if action in self._icons:
                action.setToolTip(f"{action.iconText()} ({action.shortcut().toString()})")

    def set_theme(self, name: str) -> None:
        QSettings().setValue("theme", name)
        self._restore_theme()

    def _restore_theme(self) -> None:
        name = str(QSettings().value("theme", THEMES[0]))
        apply_theme(name)
        for action in self._themes.actions():
            action.setChecked(action.iconText() == name)
        for action in self._icons:
            self._draw_icon(action)
        self._refresh()

    def _draw_icon(self, action: QAction) -> None:
        palette = QApplication.palette()
        colour = palette.link() if action is self.train else palette.buttonText()
        faded = palette.color(QPalette.ColorGroup.Disabled, QPalette.ColorRole.ButtonText)
        action.setIcon(
            qtawesome.icon(
                f"mdi6.{self._icons[action]}", color=colour.color(), color_disabled=faded
            )
        )

    def _refresh(self) -> None:
        for action, condition in self._conditions.items():
            action.setEnabled(bool(condition()))
        text, icon = ("Res&ume", "play") if self._session.can_resume else ("&Pause", "pause")
        if self._icons[self.pause] != icon:
            self._icons[self.pause] = icon
            self.pause.setText(text)
            self.pause.setToolTip(f"{self.pause.iconText()} (Space)")
            self._draw_icon(self.pause)

    def _lend_space_key(self, _: QWidget | None, focus: QWidget | None) -> None:
        """Space presses a button that has been reached with Tab."""
        self.pause.setShortcut("" if isinstance(focus, QAbstractButton) else "Space")

    def _pause_or_resume(self) -> None:
        if self._session.state is State.RUNNING:
            self._session.pause()
        else:
            self._session.resume()

    def _reuse_settings(self) -> None:
        if run := self._session.run:
            preset, values = nearest_preset(run.settings)
            draft = self._session.draft
            reading = draft.only("reading")  # describes the loaded data, which may not be the run's
            draft.use(
                preset,
                {name: values[name] for name in values if name not in settings_in("reading")}
                | reading,
            )

    def _list_recent(self) -> None:
        self.recent.clear()
        for paths in recent():
            text = str(paths[0]).replace("&", "&&") + (
                f" and {len(paths) - 1:,} more" if paths[1:] else ""
            )
            self._add(self.recent, text, partial(self._window.opening.open, paths))
        if self.recent.isEmpty():
            self.recent.addAction("Nothing yet").setEnabled(False)
