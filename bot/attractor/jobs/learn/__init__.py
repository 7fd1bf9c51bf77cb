"""Learns from what maintainers did and said, and proposes the playbook's revision as a pull request."""
