"""What is lent to a project's test runner, and runs inside it. The bot never imports these."""
