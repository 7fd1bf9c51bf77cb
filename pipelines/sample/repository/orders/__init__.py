"""A small order book for a web shop."""
