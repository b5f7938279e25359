import cv2
import numpy as np
import pytest

from camo_perception.metrics import Metrics


@pytest.mark.filterwarnings("ignore:This class will be removed")
@pytest.mark.parametrize("seed", range(20))
def test_the_measures_are_those_of_pysodmetrics(seed):
    reference = pytest.importorskip("py_sod_metrics")
    rng = np.random.default_rng(seed)
    ours, theirs = Metrics(), [reference.MAE(), reference.Smeasure(), reference.Fmeasure(), reference.Emeasure()]
    for share in (rng.uniform(0.02, 0.9), 0.1, 1.0):
        field = cv2.resize(rng.random((6, 7)), rng.integers(20, 90, 2).tolist(), interpolation=cv2.INTER_CUBIC)
        truth = field >= np.quantile(field, 1 - share)
        noisy = rng.choice([-1, 0, 1, 1]) * truth + rng.choice([0, 0.3]) * rng.normal(size=truth.shape)
        probability = np.round(255 * noisy.clip(0, 1)) / 255
        ours.add(probability, probability > 0.5, truth)
        for measure in theirs:
            measure.step(probability, truth, normalize=False)
    mae, s, f, e = (measure.get_results() for measure in theirs)
    expected = {
        "frames": 3,
        "mae": mae["mae"],
        "s": s["sm"],
        "f": f["fm"]["curve"].mean(),
        "e": e["em"]["curve"].mean(),
    }
    assert ours.results() == pytest.approx(expected, abs=1e-4)


def test_an_object_on_the_last_row_scores_like_any_other():
    truth = np.zeros((9, 9), bool)
    truth[-1, -3:] = True
    assert Metrics().add(truth.astype(float), truth, truth) == pytest.approx(1)
