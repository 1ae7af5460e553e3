"""Agreeing a job among its parties, and seeing it through."""
