"""Compares a repository's documents with its code."""
