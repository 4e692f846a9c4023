"""What vendors report after a send, and what is done when they report nothing."""
