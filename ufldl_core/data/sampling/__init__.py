"""From a data set to the patches that a run learns from."""
