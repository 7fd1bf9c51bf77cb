"""Drives whole reviews against the tests' stand-ins: for their cost, and on real histories."""
