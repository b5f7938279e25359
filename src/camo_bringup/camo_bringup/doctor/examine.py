"""Runs each check, and prints what it finds."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from camo_bringup.doctor import computer
from camo_bringup.doctor.remark import Remark
from camo_common.errors import CamoError, in_one_line
from camo_perception.settings import ModelSettings


def examine(settings: ModelSettings, survey_dir: Path) -> int:
    """Gives the number of faults. It downloads nothing."""
    checks: dict[str, Callable[[], Iterator[Remark]]] = {
        "Install": computer.install,
        "Model": partial(computer.model, settings),
        "Back end": partial(computer.back_end, settings),
        "Clock": computer.clock,
        "Disk": partial(computer.disk, survey_dir),
        "Topics": _topics,
    }
    faults = 0
    for title, check in checks.items():
        for remark in _surviving(check):
            faults += remark.level == "FAULT"
            print(f"{remark.level:6}{title:10}{in_one_line(CamoError(remark.finding))}", flush=True)
            if remark.mend:
                print(f"{'':16}-> {remark.mend}")
    return faults


def _surviving(check: Callable[[], Iterator[Remark]]) -> Iterator[Remark]:
    try:
        yield from check()
    except (CamoError, OSError) as error:
        yield Remark("FAULT", in_one_line(error))
    except Exception as error:  # a library that is missing or broken, which the first check has named
        yield Remark("note", f"not checked ({type(error).__name__}: {error})")


def _topics() -> Iterator[Remark]:
    from camo_bringup.ros.live_topics import live_topics

    return live_topics()
