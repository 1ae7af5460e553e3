"""Pooled statistics that several protocols use."""
