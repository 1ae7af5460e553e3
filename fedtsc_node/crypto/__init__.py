"""Randomness, oblivious transfer and lattice encryption between two parties."""
