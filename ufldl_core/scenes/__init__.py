"""Whole pictures of the data, to point into and to rebuild from their codes."""
