"""Recognition: a run's features at every position of an image, pooled, and a linear classifier."""
