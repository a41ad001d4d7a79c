"""A run as pictures, figures, tables, arrays and presets. docs/export.md describes each."""

from ufldl_core.export.formats import FORMATS, PICTURES, export_run

__all__ = ["FORMATS", "PICTURES", "export_run"]
