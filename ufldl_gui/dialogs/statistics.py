"""Exporting every feature's figures."""

from pathlib import Path

import numpy as np

from ufldl_core.analysis.stability import measure_stability
from ufldl_core.analysis.table import analyze
from ufldl_core.export.figure import export_population
from ufldl_core.export.page import FIGURE_FORMATS
from ufldl_core.export.tables import write_table
from ufldl_gui.dialogs.pickers import Pickers
from ufldl_gui.state.session import Session
from ufldl_gui.state.view_state import ViewState


def export_fits(session: Session, view_state: ViewState, pickers: Pickers) -> None:
    """The table of all features or, by another extension, the figure of their Gabor fits."""
    entry, run, shown, view = session.entry, session.run, view_state.run, view_state.view
    if entry is None or run is None or shown is None:
        return
    run = run.renamed(entry.given_name)
    seeds, colour_by = session.library.other_seeds(entry), view_state.colour_by

    def write(path: Path) -> None:
        if path.suffix.lower() in FIGURE_FORMATS:
            export_population(
                run, path, view, iteration=shown.iteration, colour_by=colour_by, seeds=seeds()
            )
            return
        table, stability = analyze(shown, view), measure_stability(shown, seeds(), view)
        write_table(table if np.isnan(stability).all() else table | {"stability": stability}, path)

    kinds, kernels = {".csv": "CSV table"} | FIGURE_FORMATS, session.workers.kernels
    pickers.write("Export the Gabor statistics", kinds, f"{entry.stem}-gabors", write, kernels)
