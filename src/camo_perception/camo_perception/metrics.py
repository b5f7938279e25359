"""The field's four measures, through PySODMetrics, and false alarms on empty frames."""

import warnings

import numpy as np
import py_sod_metrics as sod

from camo_common.arrays import Array


class Metrics:
    """Maps are never stretched to [0, 1]: that would invent an object in every empty frame."""

    def __init__(self) -> None:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Fmeasure announces a successor
            self._measures = (sod.MAE(), sod.Smeasure(), sod.Fmeasure(), sod.Emeasure())
        self._alarms: list[bool] = []

    def add(self, probability: Array, mask: Array, truth: Array) -> float:
        """Returns the frame's S-measure, which on an empty frame is one less the mean probability."""
        if not truth.any():
            self._alarms.append(bool(mask.any()))
            return 1 - float(probability.mean())
        for measure in self._measures:
            measure.step(probability, truth, normalize=False)
        return float(self._measures[1].sms[-1])

    def results(self) -> dict[str, float]:
        """MAE, S, and mean F and E over the frames with an object; alarms over those without."""
        mae, structure, f_measure, enhanced = self._measures
        results: dict[str, float] = {}
        if structure.sms:
            results |= {
                "frames": len(structure.sms),
                "mae": mae.get_results()["mae"],
                "s": structure.get_results()["sm"],
                "f": f_measure.get_results()["fm"]["curve"].mean(),
                "e": enhanced.get_results()["em"]["curve"].mean(),
            }
        if self._alarms:
            results |= {
                "empty_frames": len(self._alarms),
                "alarms": sum(self._alarms),
                "alarm_share": float(np.mean(self._alarms)),
            }
        return {name: value if isinstance(value, int) else round(float(value), 4) for name, value in results.items()}
