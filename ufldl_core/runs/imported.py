"""A basis that was learned elsewhere, as a run like any other."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ufldl_core.data import Data, Source, as_source
from ufldl_core.errors import DataError, SettingError
from ufldl_core.features import unit_rows
from ufldl_core.runs.basis_file import IMPORTED
from ufldl_core.runs.mat_basis import WITHOUT_WHITENING
from ufldl_core.runs.pieces import Pieces, open_basis, set_aside_pieces
from ufldl_core.runs.preparation import Prepared, prepare
from ufldl_core.runs.run import Run
from ufldl_core.runs.steering import settle
from ufldl_core.settings import UNKNOWN, Settings, make_settings, restored, settings_in
from ufldl_core.whitening import VIEWS, Whitening

_NEARLY_ORTHOGONAL = 0.05  # the largest |cos| between rows that still passes for ICA
_OTHER_UNITS = 10  # a ratio of standard deviations


def import_basis(
    path: str | Path,
    data: Data | None = None,
    preset: str | Path | None = None,
    *,
    view: str = "weights",
    **settings: Any,
) -> Run:
    """Read a basis from a .mat, .npy or any other array file.

    Alone, it can be looked at, fitted and compared. With `data` it also has a cost, a verdict
    and codes. A .mat that this program exported brings its whitening and settings along.

    Parameters
    ----------
    path
        The features: (k, h, w, c), or a matrix with one in each row or column.
    data
        What the basis is a basis of, as for `train`.
    preset
        The model to measure it by. By default the one that exported it; or else ICA if the
        features are orthogonal, and sparse coding if not.
        A TOML preset may say how to read `data`.
    view
        Whether the file holds the `weights` in whitened space, the `filters`, or the `basis`.
    **settings
        Reading settings for `path`, such as `variable`; and with `data`, any others.

    Examples
    --------
    >>> run = import_basis("theirs.mat", "photos/", sparsity=0.2)  # doctest: +SKIP
    """
    reading = {name: settings.pop(name) for name in settings_in("reading") if name in settings}
    basis = open_basis(path, **reading)
    if view not in VIEWS:
        raise SettingError(f"View cannot be {view}: use {', '.join(VIEWS)}.", "view")
    if data is None:
        if preset or settings or view != "weights":
            raise SettingError(
                "A basis is measured by a model only together with its --data.", "data"
            )
        return basis
    named = basis.settings.with_derived_values(start=str(Path(path).absolute()))
    return measure_basis(replace(basis, settings=named), as_source(data), preset, settings, view)


def measure_basis(
    basis: Run,
    source: Source,
    preset: str | Path | None,
    settings: dict[str, Any],
    view: str = "weights",
) -> Run:
    """An imported basis as a run on this data. Reading `settings` apply to the data."""
    values, given = set_aside_pieces(settings)
    knows_itself = basis.settings.model != UNKNOWN and not preset
    if knows_itself:
        own = {name: value for name, value in basis.settings if name not in settings_in("reading")}
        chosen = restored(own, ())
    else:
        chosen = make_settings(preset or _likely_preset(basis))
    chosen = chosen.with_derived_values(start=basis.settings.start, features=len(basis.weights))
    if knows_itself and "group_matrix" not in values:
        given["group_matrix"] = basis.groups.matrix
    brings_whitening = knows_itself and basis.whitening.reason != WITHOUT_WHITENING
    if brings_whitening:
        chosen = chosen.with_derived_values(whitening=basis.whitening.method, cleaning="auto")
    if basis.shape.is_vector:
        chosen = chosen.with_derived_values(item_type="vectors")
    chosen = chosen.with_user_values(**values)
    # With the number of patches that it was trained on, the same ones are held out again.
    prepared = prepare(source, chosen, given | {"start": basis}, may_raise_patches=not knows_itself)
    if brings_whitening and not values.keys() & set(settings_in("whitening")):
        prepared = replace(prepared, whitening=_own_whitening(basis, prepared))
    return _measured_on(basis, prepared, chosen, view)


def _likely_preset(basis: Run) -> str:
    rows = unit_rows(basis.weights)
    orthogonal = np.abs(rows @ rows.T - np.eye(len(rows))).max() < _NEARLY_ORTHOGONAL
    return "ica" if orthogonal else "sparse"


def _own_whitening(basis: Run, prepared: Prepared) -> Whitening:
    """The map that came with the basis, with the spectrum that this data has along its axes."""
    own, fitted = basis.whitening, prepared.whitening
    if len(own.mean) != len(fitted.mean):
        return fitted
    overlap = own.axes @ fitted.axes.T
    covariance = (overlap * fitted.eigenvalues[: fitted.size]) @ overlap.T
    eigenvalues, axes = covariance.diagonal(), own.axes
    if not np.ptp(own.scales):  # Then any axes serve, and the principal ones can be found.
        eigenvalues, turn = np.linalg.eigh(covariance)
        eigenvalues, axes = eigenvalues[::-1].clip(0), turn.T[::-1] @ axes
    ratio = np.sqrt(np.median(eigenvalues * own.scales**2 / own.variances))
    if own.method == "zca" and not 1 / _OTHER_UNITS < ratio < _OTHER_UNITS:
        raise DataError(
            f"{prepared.origin.name} is not in the units that {basis.origin.name} was whitened "
            f"for: its values are about {ratio:.3g} times as large. Name a --preset, and the "
            "whitening is fitted to this data."
        )
    return replace(own, axes=axes, eigenvalues=np.pad(eigenvalues, (0, len(own.mean) - own.size)))


def _measured_on(basis: Run, prepared: Prepared, settings: Settings, view: str) -> Run:
    """The weights stay as they are, so that a flaw in them shows."""
    notes: list[str] = []
    start = settings.start
    settings = settings.with_derived_values(start=None).with_user_values(
        features=len(basis.weights)
    )
    settings = prepared.resolve(settings, notes).with_derived_values(start=start)
    rows = Pieces(start=basis.weight_tiles).start_rows(prepared.shape, prepared.whitening, view)
    run = prepared.make_run(settings, {"weights": rows}, notes)
    state = run.state | prepared.pieces.start_parameters(run)
    return settle(replace(run, state=state, imported=True, finished=IMPORTED))
