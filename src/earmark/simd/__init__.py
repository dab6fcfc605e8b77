"""A vector type for Numba, whose own vectoriser does little for rows of a few numbers."""
