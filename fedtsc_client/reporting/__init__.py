"""The HTML page, and tables for the command line, from an estimator's public members."""
