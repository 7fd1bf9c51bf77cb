"""What runs a box node."""
