"""Fitted parts, and the file that holds them."""
