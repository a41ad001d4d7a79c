"""Grids and colours, for the window and the exports alike."""
