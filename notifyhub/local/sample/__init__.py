"""Sample data for a local stack, so that a newcomer finds the console in use."""
