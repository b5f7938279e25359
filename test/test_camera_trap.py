import json

import cv2
import numpy as np

from camo_common.regions import find_regions
from camo_perception.camera_trap import CameraTrap
from camo_perception.detector import Detection, Segmentation
from camo_perception.settings import TrapSettings
from camo_perception.tracker import Sighting

PICTURE = np.random.default_rng(0).integers(0, 256, (200, 300, 3), np.uint8)
MASK = cv2.circle(np.zeros((200, 300), np.uint8), (50, 50), 20, 255, -1)
FOUND = Segmentation(MASK, MASK, [Detection((30, 30, 41, 41), (50.0, 50.0), 1257, 0.9)], find_regions(MASK))


def show(trap, object_id, confirmed=True, **settings):
    trap.watch(PICTURE, 86_400 * 10**9, FOUND, [Sighting(object_id, 3, confirmed)], TrapSettings(**settings))


def test_each_confirmed_object_is_saved_once_an_interval(tmp_path):
    trap = CameraTrap(tmp_path, "eye")
    show(trap, 1, confirmed=False)
    assert not list(tmp_path.iterdir())
    for object_id in (1, 1, 2, 1):
        show(trap, object_id)
    assert trap.saved == 2
    show(trap, 1, trap_interval=0)
    assert trap.saved == 3
    assert np.array_equal(cv2.imread(str(tmp_path / "eye_000002_19700102T000000Z_mask.png"), 0), MASK)
    assert json.loads((tmp_path / "eye_000002_19700102T000000Z.json").read_text())["detections"][0]["object_id"] == 2


def test_the_budget_holds_across_restarts_and_costs_only_its_own_oldest(tmp_path):
    others = [tmp_path / "holiday.jpg", tmp_path / "eye_2_000001_19700102T000000Z.jpg"]
    for file in others:
        file.write_bytes(bytes(10**6))
    for object_id in range(9):
        show(CameraTrap(tmp_path, "eye"), object_id, trap_budget_mb=0.25)
        assert sum(file.stat().st_size for file in tmp_path.glob("eye_0*")) <= 250_000
    assert sorted(file.name[4:10] for file in tmp_path.glob("eye_0*.jpg")) == ["000007", "000008", "000009"]
    assert all(file.exists() for file in others)


def test_a_frame_over_the_whole_budget_deletes_nothing(tmp_path):
    trap = CameraTrap(tmp_path, "eye")
    show(trap, 1)
    large, small_budget = np.tile(PICTURE, (2, 2, 1)), TrapSettings(trap_budget_mb=0.1)
    assert "raise trap_budget_mb" in trap.watch(large, 0, FOUND, [Sighting(2, 3, True)], small_budget)
    assert len(list(tmp_path.iterdir())) == 3
