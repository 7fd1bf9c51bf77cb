"""Agent programs as workers: in the sandbox, with a relay of ours as their only way out."""
