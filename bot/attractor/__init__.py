"""Attractor Bot runs DOT pipelines with a coding agent and posts what code has checked."""

__version__ = "0.1.0"
