"""Runs and their files in the database, so that any machine can show a run or go on with it."""

from attractor.server.archive.archive import Archive

__all__ = ["Archive"]
