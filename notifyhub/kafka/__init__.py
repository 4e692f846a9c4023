"""Kafka: events in, results out. Only `clients` and those that use it need the extra."""
