"""Runs code to confirm a finding or a suggestion."""
