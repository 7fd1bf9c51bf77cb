"""A run as HTML, for the server and for a file of its own."""
