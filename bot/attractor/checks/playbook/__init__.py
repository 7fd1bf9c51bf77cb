"""The playbook: what a repository's maintainers have taught the bot, and how it is revised."""
