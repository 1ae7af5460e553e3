"""π_ST: distances to pieces of P0's series."""
