"""The estimators that open averages or sums."""
