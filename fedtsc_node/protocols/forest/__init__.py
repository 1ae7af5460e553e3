"""π_DT and π_TST: trees."""
