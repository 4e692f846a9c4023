class BadFile(ValueError):
    """The file as a whole cannot be imported. The message names the cause and the way out."""


class BadEncoding(BadFile):
    """It may be readable in another encoding."""


class BadColumns(BadFile):
    """It may be importable if its columns are read otherwise."""


class BadRow(ValueError):
    """One row cannot be imported; the others can."""
