"""Broadcasts: one event for a list, or for some users, sent from chunks with no pacer."""
