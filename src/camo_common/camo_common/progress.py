"""Progress bars."""

import sys
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm


def progress(items: Iterable[Any] | None, label: str, total: int | None = None, initial: int = 0) -> Any:
    """Shows once the work has taken a second. A log file gets a line only now and then."""
    interval = 0.2 if sys.stderr.isatty() else 10
    return tqdm(items, label, total, initial=initial, unit="", delay=1, mininterval=interval, leave=False)
