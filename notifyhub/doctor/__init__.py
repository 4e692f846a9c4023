"""`notifyhub doctor`: is this installation able to send? Nothing here sends or writes."""
