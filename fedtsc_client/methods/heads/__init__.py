"""The classifiers over features. Each module here defines one RECORD."""
