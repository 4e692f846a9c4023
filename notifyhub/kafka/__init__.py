"""Kafka: requests in, results out. Only `clients` and its importers need the `kafka` extra."""
