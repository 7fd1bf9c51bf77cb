"""Configuration, inputs and wiring: everything between a request and a result."""
