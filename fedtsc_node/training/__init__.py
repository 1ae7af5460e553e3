"""Which protocols a job runs, and in what order."""
