"""One record for each family, head and companion: all that is public about it before a job runs."""
