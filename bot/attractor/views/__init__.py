"""A run and its proposals as text for people."""
