"""π_LR: the linear head."""
