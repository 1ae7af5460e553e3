"""The process that serves a node's folder."""
