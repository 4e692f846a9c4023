"""Pages for the people who are notified: signed links, no login."""
