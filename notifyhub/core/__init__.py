"""Plumbing that every layer may use, and that knows nothing of notifications."""
