"""The families of features. Each module here defines one RECORD."""
