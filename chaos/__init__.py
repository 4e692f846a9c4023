"""Fault runs against the real stack. docs/guarantees.md describes them."""
