"""GitHub's API, read into small models of our own."""
