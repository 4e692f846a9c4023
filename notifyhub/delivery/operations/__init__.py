"""What staff and producers do to deliveries that exist: cancel, replay and pause."""
