"""Explanations of one prediction and of a whole model, made offline on P0."""
