"""The data, the preset, the few settings that matter, and the rest folded away."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QToolButton

from ufldl_core.data.shape import unused_by_data
from ufldl_core.models import model_for
from ufldl_core.settings import described, presets, settings_in
from ufldl_gui.dialogs.pickers import BASIS_FILES
from ufldl_gui.panels.panel import Context, Panel
from ufldl_gui.state.settings_model import SettingsModel
from ufldl_gui.widgets.builders import (
    STRETCH,
    button,
    column,
    grouped_combo,
    heading,
    label,
    named,
    row,
    show_text,
    shrinkable,
)
from ufldl_gui.widgets.fields import Fields

_MAIN = ("features", "active", "sparsity", "patch_size", "patches", "whitening")


def _describe_plan(model: SettingsModel) -> str:
    if not model.lists:
        return "A list (0.1, 0.3) sweeps a field."
    lists = (
        f"{described()[name].title.lower()} {' | '.join(map(described()[name].spell, values))}"
        for name, values in model.lists.items()
    )
    return f"Train makes {model.count:,} runs: {' × '.join(lists)}."


class SettingsPanel(Panel):
    """The form for the next run."""

    review_requested = Signal()
    reuse_requested = Signal()

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._settings_model = self.session.settings_model
        self._patch_loader = self.session.patch_loader
        self._presets = presets()
        families: dict[str, dict[str, str]] = {}
        for name, preset in self._presets.items():
            about = preset["about"]
            families.setdefault(about.get("family", "Other"), {})[name] = about["title"]
        tip = "A model and settings that suit it. It adapts to the data, and says how."
        self.preset = shrinkable(grouped_combo("Preset", families, self._settings_model.use, tip))
        self._data, self._summary = label(wrap=True), label(wrap=True, quiet=True)
        self._about, self.notes = label(wrap=True, quiet=True), label(wrap=True)
        self.plan = label(wrap=True, quiet=True)

        rest = [name for name in described() if name not in (*_MAIN, *settings_in("reading"))]
        self.main = Fields(_MAIN, self._settings_model, sweeps=True)
        self.rest = Fields(rest, self._settings_model, self._browse, sweeps=True)
        self.more = named(QToolButton(), "More settings")
        self.more.setText("More settings")
        self.more.setCheckable(True)
        self.more.setAutoRaise(True)
        self.more.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.folded = label(wrap=True)  # what the user has set, out of sight
        self.more.toggled.connect(self._unfold)
        self._unfold(False)
        self._reset = button("Reset", self._use_preset_values, "Go back to the preset's values.")
        tip = "See how the data is read, and change that."
        review = button("Review…", self.review_requested.emit, tip)
        tip = "The run on screen learned from other data than a new one would."
        self.reuse = button("Use the shown run's data", self.reuse_requested.emit, tip)

        content = column(
            row(heading("Data"), STRETCH, review),
            self._data,
            self._summary,
            self.reuse,
            row(heading("Model"), STRETCH, self._reset),
            self.preset,
            self._about,
            self.main,
            self.plan,
            self.notes,
            row(self.more, STRETCH),
            self.folded,
            self.rest,
            STRETCH,
            margin=8,
        )
        self.set_content(content, scrolls=True)
        self.home = self.preset
        self._patch_loader.changed.connect(self._refresh)
        self.session.state_changed.connect(self._offer_reuse)
        self._refresh()

    def _browse(self, title: str, then: Callable[[Path], object]) -> None:
        self.pickers.open_file(title, BASIS_FILES, then)

    def _use_preset_values(self) -> None:
        self._settings_model.use(self._settings_model.preset, self._settings_model.only("reading"))

    def _unfold(self, unfolded: bool) -> None:
        self.rest.setVisible(unfolded)
        self.more.setArrowType(Qt.ArrowType.DownArrow if unfolded else Qt.ArrowType.RightArrow)
        self._name_folded()

    def _name_folded(self) -> None:
        chosen = self._settings_model.chosen
        titles = ", ".join(described()[name].title for name in self.rest.by_name if name in chosen)
        show_text(self.folded, f"Set there: {titles}." if titles and self.rest.isHidden() else "")

    def _refresh(self) -> None:
        settings_model, patch_loader = self._settings_model, self._patch_loader
        with QSignalBlocker(self.preset):
            self.preset.setCurrentIndex(self.preset.findData(settings_model.preset))
        self._about.setText(self._presets[settings_model.preset]["about"]["summary"])
        if patch_loader.prepared:
            self._data.setText(patch_loader.prepared.origin.name)
            self._summary.setText(patch_loader.prepared.origin.summary)
        else:
            self._data.setText("Loading…" if patch_loader.loading else "None. Choose File > Open.")
        settings = settings_model.settings
        unused = model_for(settings).unused_settings(settings) | unused_by_data(settings)
        if settings.active and "active" not in unused:
            unused.add("sparsity")
        unused -= set(settings_model.chosen)
        self.plan.setText(_describe_plan(settings_model))
        self.main.refresh(unused, patch_loader.objection)
        if self.rest.refresh(unused, patch_loader.objection):
            self.more.setChecked(True)
        self._name_folded()
        flagged = patch_loader.objection or settings_model.mistakes
        show_text(self.notes, "" if flagged else "\n".join(patch_loader.notes))
        self._reset.setEnabled(
            bool(settings_model.mistakes) or settings_model.chosen != settings_model.only("reading")
        )
        self._offer_reuse()

    def _offer_reuse(self) -> None:
        run, prepared = self.session.run, self._patch_loader.prepared
        other = run and prepared and run.origin.paths != prepared.origin.paths
        self.reuse.setVisible(bool(run and other and run.origin.is_on_disk))
