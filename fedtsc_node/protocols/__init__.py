"""The protocols of Liang and Wang (PVLDB 15(12), 2022). Every party runs the same functions."""
