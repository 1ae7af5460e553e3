"""The companion models. Each module here defines one RECORD."""
