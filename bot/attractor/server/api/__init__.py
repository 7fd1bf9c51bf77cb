"""The HTTP API of the spec."""
