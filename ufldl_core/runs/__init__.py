"""Runs: preparing their data, training them, and keeping them."""
