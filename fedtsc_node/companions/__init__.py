"""The round loop and the four companion protocols."""
