"""Which axis of an array is which, and how a matrix holds its items."""
