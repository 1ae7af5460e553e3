"""Plaintext feature transforms. Each serves both training on a node and prediction on P0."""
