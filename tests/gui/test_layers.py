"""What import-linter cannot see: it takes PySide6 as a whole, and passes over annotations."""

from pathlib import Path

import ufldl_gui

ROOT = Path(ufldl_gui.__file__).parent


def test_the_state_holds_no_widgets():
    modules = [ROOT / "worker.py", *ROOT.glob("state/*.py")]
    assert len(modules) > 5
    assert not [path.name for path in modules if "QtWidgets" in path.read_text("utf-8")]
