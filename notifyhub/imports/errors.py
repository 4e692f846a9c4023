class BadFile(ValueError):
    """The file as a whole cannot be imported. The message names the cause and the way out."""


class BadRow(ValueError):
    """One row cannot be imported; the others can."""
