"""Small seeded models, which code runs, tests and replays."""
