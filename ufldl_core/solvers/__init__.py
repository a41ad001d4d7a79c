"""A model is a cost; a solver is explicit state plus `step()`."""
