"""Documents as arrays, kept current: segments, the snapshot, and views of it."""
