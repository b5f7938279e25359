"""One line of the doctor's report."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Remark:
    level: Literal["ok", "note", "FAULT"]
    finding: str
    mend: str = ""
