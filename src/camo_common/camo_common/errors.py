"""The one exception that users are meant to read, and how a program ends on it."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager


class CamoError(Exception):
    """A failure whose message is one line that names the cause and, where there is one, the mend."""


def in_one_line(error: CamoError | OSError) -> str:
    text = str(error)
    if isinstance(error, OSError) and error.strerror:
        text = f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    # A file's name may hold a line break, or a terminal's control codes.
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


@contextmanager
def failing_in_one_line(prefix: str) -> Iterator[None]:
    """For a program's main thread. SIGTERM unwinds as Ctrl-C does, so that neither leaves scratch files."""
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    except (CamoError, OSError) as error:
        sys.exit(prefix + in_one_line(error))
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
