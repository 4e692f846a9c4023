"""Telling producers what happened: the outbox, and the webhooks that are sent from it."""
