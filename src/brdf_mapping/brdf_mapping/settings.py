"""The mapper's settings: options of `camo map` and `camo segment`, and parameters of the node."""

from dataclasses import dataclass

from camo_common.settings import ClusterSettings, NodeSettings, Settings, setting

THRESHOLD = "Standard deviations from the ground at which a region is found"


@dataclass(frozen=True)
class MethodSettings(Settings):
    method: str = setting("default", "This project's method, or the paper's as printed", choices=("default", "paper"))
    coefficients: int = setting(7, "Chebyshev coefficients of the paper's method", bounds=(3, 13))


@dataclass(frozen=True)
class RecordSettings(Settings):
    frame_spacing: float = setting(2.0, "Metres that the camera moves between kept frames", bounds=(0, 1000))
    pass_gap: float = setting(300.0, "Seconds between frames that end a pass", bounds=(1, 86_400))
    mount_pitch: float = setting(-90.0, "Camera's pitch without /tf_static or XMP; -90 is down", bounds=(-180, 0))
    mount_yaw: float = setting(0.0, "Camera's degrees clockwise from the nose, likewise", bounds=(-360, 360))
    mount_roll: float = setting(0.0, "Camera's degrees about its axis, likewise", bounds=(-360, 360))
    field_of_view: float = setting(70.0, "Degrees across the longer side, with no calibration", bounds=(5, 140))

    def is_set(self, name: str) -> bool:
        return bool(getattr(self, name) != getattr(RecordSettings, name))


@dataclass(frozen=True)
class MapSettings(RecordSettings, MethodSettings):
    threshold: float = setting(3.5, THRESHOLD, bounds=(1, 100))
    cell_size: float = setting(0.0, "Metres across a map cell; 0 is about two pixels", bounds=(0, 100))
    smallest_area: float = setting(0.2, "Square metres of the smallest finding", bounds=(0, 10_000))
    clear_area: float = setting(
        2.0, "Ground is clear where a thing of this many square metres would have been found", bounds=(0.1, 200)
    )
    audit: int = setting(0, "Objects to plant in the samples, to check what clear promises", bounds=(0, 10_000))
    appearance: bool = setting(False, "Whether what the frame detector sees in several views is a finding too")
    threads: int = setting(0, "CPU threads for mapping; 0 is one a core", bounds=(0, 256))

    @property
    def promised_area(self) -> float:
        """What is too small to be reported cannot be promised."""
        return max(self.clear_area, self.smallest_area)


@dataclass(frozen=True)
class PhotoSettings(Settings):
    time_zone: str = setting("", "The zone of the photos' clock, such as Europe/Zurich, UTC or +02:00")


@dataclass(frozen=True)
class SegmentSettings(PhotoSettings, MethodSettings):
    threshold: float = setting(5.0, THRESHOLD, bounds=(1, 100))
    lights: str = setting("", "A .lp file, or a CSV of file, zenith and azimuth; by default, the one by the photos")
    place: str = setting("", "LATITUDE,LONGITUDE of the scene, for sunlit photos with no GPS")


@dataclass(frozen=True)
class InputSettings(ClusterSettings, PhotoSettings, MapSettings):
    """What only bags and photo folders need."""

    image_topic: str = setting("", "The camera to map, if a bag has several")
    pass_start: tuple[str, ...] = setting(
        (), "The true start of a pass whose clock was wrong: 2=2026-06-18T09:30+02:00"
    )


@dataclass(frozen=True)
class MapperNodeSettings(NodeSettings, MapSettings):
    survey_dir: str = setting("~/camo/survey", "Where frames are stored; the map goes into its folder `map`")
    map_frame: str = setting("survey", "The frame of the published map: metres east and north of its middle")


@dataclass(frozen=True)
class PlanSettings(Settings):
    date: str = setting("", "The day at the site, as 2027-06-18; by default what is left of today, or else tomorrow")
    passes: int = setting(
        0, "Passes to plan; 0 is those that a survey lacks of three suns, and at least one", bounds=(0, 12)
    )
    time_zone: str = setting("", "The zone to give times in, such as UTC; by default the site's own")
