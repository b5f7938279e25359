"""Places as people write them."""

import re

from camo_common.errors import CamoError


def is_place(latitude: float, longitude: float) -> bool:
    """Receivers with no fix give NaN, or zero for both."""
    return abs(latitude) <= 90 and abs(longitude) <= 180 and (latitude, longitude) != (0, 0)


def parse_place(text: str) -> tuple[float, float]:
    """Decimal degrees, as 46.2,-9 or as 46.2°N 9°W."""
    number = r"\s*([-+]?(?:\d+\.?\d*|\.\d+))\s*°?\s*"
    found = re.fullmatch(rf"{number}([NS]?)\s*[,; ]{number}([EW]?)\s*", text.upper().replace("\N{MINUS SIGN}", "-"))
    if found:
        latitude, longitude = (-abs(float(found[i])) if found[i + 1] in ("S", "W") else float(found[i]) for i in (1, 3))
        if abs(latitude) <= 90 and abs(longitude) <= 180:
            return latitude, longitude
    raise CamoError(f"{text!r} is no place: give degrees as LATITUDE,LONGITUDE")
