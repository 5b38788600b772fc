"""From what a user names to a config that is ready to run."""
