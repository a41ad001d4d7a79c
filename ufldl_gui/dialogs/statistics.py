"""Exporting every feature's figures."""

from pathlib import Path

from ufldl_core.analysis.table import analyze
from ufldl_core.export.page import FIGURE_FORMATS
from ufldl_core.export.population import export_population
from ufldl_core.export.tables import write_table
from ufldl_gui.dialogs.pickers import Pickers
from ufldl_gui.state.session import Session
from ufldl_gui.state.view_state import ViewState


def export_fits(session: Session, view_state: ViewState, pickers: Pickers) -> None:
    """The table of all features or, by another extension, the figure of their Gabor fits."""
    entry, run, view = session.entry, view_state.run, view_state.view
    if entry is None or run is None:
        return

    def write(path: Path) -> None:
        if path.suffix.lower() in FIGURE_FORMATS:
            export_population(run, path, view)
        else:
            write_table(analyze(run, view), path)

    kinds, kernels = {".csv": "CSV table"} | FIGURE_FORMATS, session.workers.kernels
    pickers.write("Export the Gabor statistics", kinds, f"{entry.stem}-gabors", write, kernels)
