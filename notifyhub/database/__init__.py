"""Reaching PostgreSQL cheaply, for the statements on every message's path."""
