"""One model protocol, and one adapter for each wire format."""
