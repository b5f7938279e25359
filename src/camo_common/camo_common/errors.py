"""The one exception that users are meant to read."""


class CamoError(Exception):
    """A failure whose message is one line that names the cause and, where there is one, the mend."""
