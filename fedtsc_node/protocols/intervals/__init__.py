"""Statistics of fixed intervals, and the filter of π_TST."""
