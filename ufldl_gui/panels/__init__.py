"""The docks and tabs of the main window, one module each."""
