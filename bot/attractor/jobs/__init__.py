"""One file for each behaviour: decide what is owed, run it, publish it."""
