"""The node that each organisation runs."""

# Lazy, so that `fedtsc --help` starts quickly.
lazy from fedtsc_node.local.federation import LocalFederation

__all__ = ["LocalFederation"]
