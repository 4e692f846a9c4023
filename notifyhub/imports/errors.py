class BadFile(ValueError):
    """The file as a whole cannot be imported. The message names the cause and the way out."""


class BadEncoding(BadFile):
    """The file may be readable in another encoding."""


class BadColumns(BadFile):
    """The file may be importable with another column mapping."""


class BadRow(ValueError):
    """One row cannot be imported; the others can."""
