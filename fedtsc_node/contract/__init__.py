"""Time contracts: P0's clock, and estimates of each protocol's work."""
