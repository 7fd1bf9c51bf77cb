"""Repeats a run from its recorded replies, and finds where it goes another way."""
