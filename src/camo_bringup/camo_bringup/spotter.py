"""The frame detector, as the mapper takes it. This is the one place where the two meet."""

from dataclasses import dataclass

from brdf_mapping.survey.frame import Frame
from brdf_mapping.survey.marks import Mark
from camo_common.regions import find_regions
from camo_perception.detector import Detector


@dataclass(frozen=True)
class DetectorSpotter:
    detector: Detector

    def __call__(self, frame: Frame) -> list[Mark]:
        found = self.detector(frame.picture())
        rows, columns = found.mask.shape
        return [
            Mark.of_region(region, (columns, rows), float(region.values(found.score).mean()) / 255)
            for region in find_regions(found.mask)
        ]
