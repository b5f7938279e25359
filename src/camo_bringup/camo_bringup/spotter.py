"""The frame detector, as the mapper takes it. This is the one place where the two meet."""

from dataclasses import dataclass

from brdf_mapping.survey.frame import Frame
from brdf_mapping.survey.marks import Mark
from camo_perception.detector import Detector


@dataclass(frozen=True)
class DetectorSpotter:
    detector: Detector

    def __call__(self, frame: Frame) -> list[Mark]:
        found = self.detector(frame.picture())
        rows, columns = found.mask.shape
        pairs = zip(found.regions, found.detections, strict=True)
        return [Mark.of_region(region, (columns, rows), detection.confidence) for region, detection in pairs]
