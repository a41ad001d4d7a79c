"""Presets, icons and help pages."""
