"""A drift review of the default branch, and the issue that tracks what it finds."""
