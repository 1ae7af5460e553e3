"""Series, labels and event logs, checked and in one form."""
