"""The menus and the toolbar: what each command does, and when it can be given."""

from functools import partial
from importlib.metadata import metadata

from PySide6.QtCore import QObject, QSettings, QSize, Qt
from PySide6.QtGui import QAction, QFontMetrics, QGuiApplication, QKeySequence
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QMainWindow,
    QMenu,
    QMessageBox,
    QSizePolicy,
    QWidget,
)

from ufldl_core.errors import UfldlError
from ufldl_core.export.recipes import as_command, as_python
from ufldl_gui.controllers.actions import Actions
from ufldl_gui.controllers.navigation import Navigation
from ufldl_gui.controllers.opening import Opening, recent
from ufldl_gui.controllers.saving import Saving
from ufldl_gui.controllers.transport import Transport
from ufldl_gui.controllers.view_menu import ViewMenu
from ufldl_gui.dialogs.checks import ChecksDialog
from ufldl_gui.dialogs.help import HelpDialog
from ufldl_gui.dialogs.naming import rename_run
from ufldl_gui.launcher import LAUNCHER, add_to_launcher
from ufldl_gui.panels.timeline import Timeline
from ufldl_gui.state.session import State
from ufldl_gui.widgets import theme
from ufldl_gui.widgets.builders import and_more, combo, label, named
from ufldl_gui.widgets.focus import explain_focus

_Key = QKeySequence.StandardKey
_PACES = {None: "Full speed"} | {rate: f"{rate} per second" for rate in (100, 30, 10, 3, 1)}


class Commands(QObject):
    """Makes the menus and the toolbar. Its public attributes are their actions."""

    def __init__(
        self,
        window: QMainWindow,
        opening: Opening,
        saving: Saving,
        navigation: Navigation,
        timeline: Timeline,
    ) -> None:
        super().__init__(window)
        self._window, self._session, self._actions = window, saving.session, Actions()
        self._opening, self._saving, self._navigation = opening, saving, navigation
        self._transport = Transport(saving.session, saving.view_state, timeline)
        self._file_menu(window.menuBar().addMenu("&File"))
        self._edit_menu(window.menuBar().addMenu("&Edit"))
        self._run_menu(window.menuBar().addMenu("&Run"))
        self._view_menu(window.menuBar().addMenu("&View"))
        self._help_menu(window.menuBar().addMenu("&Help"))
        self._toolbar()
        for signal in (
            self._session.state_changed,
            self._session.patch_loader.changed,
            saving.view_state.selected,
            timeline.mode_changed,
        ):
            signal.connect(self._refresh)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._restore_look)
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.focusChanged.connect(self._lend_space_key)
        self._restore_look()
        self._refresh()

    def set_look(self, key: str, name: str) -> None:
        """Change the `theme` or the `text_size`, for good."""
        QSettings().setValue(key, name)
        self._restore_look()

    def _has_run(self) -> bool:
        return self._session.run is not None

    def _was_trained(self) -> bool:
        return self._session.run is not None and not self._session.run.imported

    def _can_start(self) -> bool:
        session = self._session
        model = session.settings_model  # In a sweep, one run's failure stops no other.
        objection = model.mistakes or (session.patch_loader.objection and not model.lists)
        return session.state is not State.STARTING and not objection

    def _export(self) -> None:
        if not self._navigation.foremost.export_view():
            self._saving.export()

    def _file_menu(self, menu: QMenu) -> None:
        opening, saving = self._opening, self._saving
        add = partial(self._actions.add, menu)
        self.open = add("&Open…", opening.choose_files, _Key.Open, "folder-open-outline")
        self.open_folder = add("Open &folder…", opening.choose_folder, "Ctrl+Shift+O")
        self.recent = menu.addMenu("Open &recent")
        self.recent.aboutToShow.connect(self._list_recent)
        add("Open sample &photographs", opening.open_samples)
        self.import_basis = add("&Import a basis…", opening.choose_basis, "Ctrl+I", "import")
        menu.addSeparator()
        of_run = partial(add, when=self._has_run)
        self.save = of_run("&Save", saving.save, _Key.Save, "content-save-outline")
        self.save_as = of_run("Save &as…", saving.save_as, "Ctrl+Shift+S")
        self.export = of_run("&Export…", self._export, "Ctrl+E", "export-variant")
        self.export_fits = of_run("Export &Gabor statistics…", saving.export_fits)
        menu.addSeparator()
        add("&Quit", self._window.close, "Ctrl+Q").setMenuRole(QAction.MenuRole.QuitRole)

    def _edit_menu(self, menu: QMenu) -> None:
        saving, view_state = self._saving, self._saving.view_state
        add = partial(self._actions.add, menu)
        trained = partial(add, when=self._was_trained)
        self.copy = add("&Copy basis", saving.copy_picture, _Key.Copy, when=self._has_run)
        self.copy_command = trained("Copy as co&mmand", partial(saving.copy_recipe, as_command))
        self.copy_python = trained("Copy as &Python", partial(saving.copy_recipe, as_python))
        menu.addSeparator()
        self.reuse = trained("&Use this run's data and settings", self._opening.reuse)
        self.train_on = add(
            "&Train on from this run",
            self._opening.train_on,
            when=lambda: self._has_run() and self._can_start(),
        )
        self.measure = add(
            "M&easure on the loaded data",
            self._opening.measure_basis,
            when=lambda: self._has_run() and not self._was_trained(),
        )

        def remove() -> None:
            saving.remove(view_state.selection)

        def rename() -> None:
            shown = self._session.entry
            rename_run(self._window, self._session.library, [shown] if shown else [])

        self.rename = add("Re&name this run…", rename, "F2", when=self._has_run)
        self.remove = add("&Remove selected runs", remove, "Del", when=lambda: view_state.selection)
        self.remove.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        export = QAction("&Export…", self)  # this run, even among several
        export.triggered.connect(lambda: saving.export())
        self.for_a_run = [
            self.rename,
            self.save,
            export,
            self.reuse,
            self.train_on,
            self.measure,
            self.remove,
        ]

    def _run_menu(self, menu: QMenu) -> None:
        window, session, transport = self._window, self._session, self._transport
        add = partial(self._actions.add, menu)

        def can_pause() -> bool:
            return transport.moving or transport.can_go_on

        def can_step() -> bool:
            return transport.can_go_on or self._can_start()

        def can_stop() -> bool:
            return bool(
                session.state is not State.IDLE or session.patch_loader.loading or session.sweep
            )

        self.train = add("&Train", session.train, "Ctrl+R", "creation", self._can_start)
        self.pause = add("&Pause", transport.pause_or_go_on, "Space", "pause", can_pause)
        self.step = add("St&ep", transport.step, "F10", "skip-next", can_step)
        self.stop = add("&Stop", session.stop, "Ctrl+.", "stop", can_stop)
        add("Rep&lay", transport.timeline.replay, "Ctrl+L", "replay", self._has_run)
        menu.addSeparator()
        kernels = session.workers.kernels
        self.check = add("Check &gradients…", lambda: ChecksDialog(window, kernels).show())
        self._actions.accented = self.train

    def _view_menu(self, menu: QMenu) -> None:
        self.view = ViewMenu(self._window, menu, self._actions, self._navigation)
        self.enlarge = self.view.enlarge
        menu.addSeparator()
        for title, key in (("&Theme", "theme"), ("Text si&ze", "text_size")):
            choose = partial(self.set_look, key)
            self._actions.add_choice(menu.addMenu(title), theme.LOOKS[key], _look(key), choose)

    def _help_menu(self, menu: QMenu) -> None:
        window, add = self._window, partial(self._actions.add, menu)
        about = "UFLDL Studio {Version}\n\n{Summary}.".format_map(metadata("ufldl-studio"))
        self.help = add("&Help", lambda: HelpDialog(window).show(), "F1", "help-circle-outline")
        add("&What is this control?", explain_focus, "Shift+F1")
        self.add_to_launcher = add(f"Add to {LAUNCHER}", self._add_to_launcher)
        credit = add("&About", lambda: QMessageBox.about(window, "UFLDL Studio", about))
        credit.setMenuRole(QAction.MenuRole.AboutRole)

    def _add_to_launcher(self) -> None:
        try:
            self._session.noticed.emit(f"Added. To undo that, delete {add_to_launcher()}.")
        except UfldlError as error:
            self._session.failed.emit(error)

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
        self._pause_button = bar.widgetForAction(self.pause)

    def _restore_look(self) -> None:
        theme.apply(_look("theme"), _look("text_size"))
        self._actions.draw_icons()
        button = self._pause_button  # Its neighbours keep their places when its text changes.
        button.setMinimumWidth(QFontMetrics(QApplication.font()).horizontalAdvance("Resume") + 44)

    def _refresh(self) -> None:
        self._actions.refresh()
        text = "&Play on" if self._transport.rewound else "Res&ume"
        look = (text, "play") if self._transport.can_go_on else ("&Pause", "pause")
        self._actions.relabel(self.pause, *look)

    def _lend_space_key(self, _: QWidget | None, focus: QWidget | None) -> None:
        """Space presses a button that has been reached with Tab."""
        self.pause.setShortcut("" if isinstance(focus, QAbstractButton) else "Space")

    def _list_recent(self) -> None:
        self.recent.clear()
        for paths in recent():
            text = str(paths[0]).replace("&", "&&") + and_more(paths)
            self._actions.add(self.recent, text, partial(self._opening.open, paths))
        if self.recent.isEmpty():
            self.recent.addAction("Nothing yet").setEnabled(False)


def _look(key: str) -> str:
    name, options = QSettings().value(key), theme.LOOKS[key]
    return str(name) if name in options else next(iter(options))
