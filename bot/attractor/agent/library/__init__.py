"""The agent on its own, under amplifier-agent's contract. `attractor.agent` exports these names."""
