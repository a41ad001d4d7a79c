"""What models share: descent, geometry, batches, line search and groups."""
