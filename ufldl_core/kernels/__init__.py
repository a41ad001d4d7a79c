"""All Numba code, and the thread policy. Importing a module here imports Numba."""
