"""Contract probes: what was observed of a run, held against what was expected, in autocontext's formats."""
