"""The node that each organisation runs."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fedtsc_node.local.federation import LocalFederation

__all__ = ["LocalFederation"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `fedtsc --help` starts quickly.
    if name != "LocalFederation":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from fedtsc_node.local.federation import LocalFederation

    return LocalFederation
