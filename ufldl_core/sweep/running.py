"""A sweep from start to end. Numba, Pillow and Dask are imported only once it runs."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from ufldl_core.data import Data, as_source, paths_of
from ufldl_core.data.own_files import CONTACT_SHEET, SUMMARY, is_overview
from ufldl_core.errors import UfldlError
from ufldl_core.export.tables import write_table
from ufldl_core.export.targets import check_output
from ufldl_core.progress import report
from ufldl_core.runs.runfile import open_run
from ufldl_core.settings import DEFAULT_PRESET
from ufldl_core.sweep.jobs import Job, Outcome, combinations, plan


def run_sweep(
    data: Data = None,
    preset: str | Path = DEFAULT_PRESET,
    *,
    out: str | Path,
    scheduler: str | None = None,
    on_outcome: Callable[[Outcome], object] | None = None,
    **settings: Any,
) -> list[Outcome]:
    """Train every combination of the settings that are lists, into the folder `out`.

    Runs that are finished there are skipped, and unfinished ones continue. A run that fails
    does not stop the others: its outcome says why. `scheduler` is a Dask scheduler's address.
    """
    from ufldl_core.sweep.tasks import open_tasks

    source, folder = as_source(data), Path(out)
    jobs = plan(source, folder, combinations(preset, settings), list(settings))
    _make_folder(folder, paths_of(source))
    outcomes: dict[Job, Outcome] = {}

    def tell(outcome: Outcome) -> None:
        outcomes[outcome.job] = outcome
        if on_outcome:
            on_outcome(outcome)

    tasks = open_tasks(source, jobs, tell)
    if scheduler is None:
        from ufldl_core.sweep import local

        local.work_through(tasks, tell)
    else:
        from ufldl_core.sweep import cluster

        cluster.work_through(tasks, tell, scheduler)
    in_order = [outcomes[job] for job in jobs]
    _write_overviews(in_order, folder)
    return in_order


def _make_folder(folder: Path, inputs: Sequence[str | Path]) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UfldlError(f"Cannot make the folder {folder}: {error.strerror}.") from error
    _check_overviews(folder, inputs)


def _check_overviews(folder: Path, inputs: Sequence[str | Path] = ()) -> None:
    """The user never named these two files, so only a sweep's own are replaced."""
    for path in (folder / SUMMARY, folder / CONTACT_SHEET):
        check_output(path, inputs)
        if path.exists() and not is_overview(path):
            raise UfldlError(
                f"{path} was not written by a sweep, so it is kept. Move it, or choose "
                "another folder."
            )


def _write_overviews(outcomes: list[Outcome], folder: Path) -> None:
    """The summary and the contact sheet, with one run in memory at a time."""
    from ufldl_core.sweep.sheet import ContactSheet
    from ufldl_core.sweep.summary import summary_row

    rows: list[dict[str, Any]] = []
    sheet = ContactSheet([outcome.job for outcome in outcomes])
    for outcome in outcomes:
        report("Summarising", len(rows) / len(outcomes))
        run = None if outcome.status == "failed" else open_run(outcome.job.path)
        rows.append(summary_row(outcome, run))
        sheet.add(outcome.job, run)
    _check_overviews(folder)
    write_table({name: [row[name] for row in rows] for name in rows[0]}, folder / SUMMARY)
    sheet.save(folder / CONTACT_SHEET)
