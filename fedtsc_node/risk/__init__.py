"""Measures how well what a job releases shows which series were in the data."""
