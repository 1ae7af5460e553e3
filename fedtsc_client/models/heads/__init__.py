"""Fitted classifiers over a model's features."""
