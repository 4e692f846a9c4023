"""`notifyhub doctor`: is this installation able to send? Only `--send` sends or writes."""
