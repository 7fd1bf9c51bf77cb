"""Breaks a job at each of its requests in turn, and compares what is left with an unbroken run."""
