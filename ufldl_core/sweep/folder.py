"""What a sweep's folder holds."""

import re
from pathlib import Path

from ufldl_core.data.own_files import SUMMARY, is_overview, is_result
from ufldl_core.runs.saving import is_run_file


def run_files(folder: str | Path) -> list[Path]:
    """The runs in a folder, by name, with numbers in order of size."""

    def natural(path: Path) -> list[str | float]:
        parts = re.split(r"(\d+(?:\.\d+)?(?:e-\d+)?)", path.name)
        return [float(part) if place % 2 else part for place, part in enumerate(parts)]

    files = Path(folder).glob("*.[nN][pP][zZ]")
    return sorted(filter(is_run_file, files), key=natural)


def run_name(path: Path) -> str:
    """What to call a run file: without its extension, or the hash that a sweep gave it."""
    return re.sub(r"_[0-9a-f]{12}$", "", path.stem)


def is_sweep(path: Path) -> bool:
    """Whether `path` is a folder of runs, rather than of pictures with a run saved among them."""
    if not path.is_dir() or not run_files(path):
        return False
    return is_overview(path / SUMMARY) or all(map(is_result, path.glob("[!.]*")))
