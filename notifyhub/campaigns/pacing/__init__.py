"""The pacer: the only way from a campaign's deliveries to the workers."""
