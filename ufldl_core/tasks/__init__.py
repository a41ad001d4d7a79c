"""Putting a run to use."""
