"""A run's people in chunks: a second source of jobs for the one send path."""
