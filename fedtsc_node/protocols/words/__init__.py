"""π_DB: counts of symbolic Fourier words."""
