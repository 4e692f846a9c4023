class StackError(Exception):
    """The local stack cannot do what was asked. The message is written for the user."""
