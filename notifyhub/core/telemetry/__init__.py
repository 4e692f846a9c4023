"""Traces and logs, which carry ids and never addresses, secrets or content."""
