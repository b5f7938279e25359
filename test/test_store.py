import json
import shutil
import subprocess
import sys
import time

import numpy as np
import pytest

from brdf_mapping.survey.frame import Shot
from brdf_mapping.survey.store import Survey
from camo_common.errors import CamoError
from camo_common.lens import Lens

from helpers import ROOT

STORED = ROOT / "test" / "stored" / "survey_v1"
# Reports each frame once `add` has returned.
WRITER = """
import itertools, sys
from pathlib import Path
from brdf_mapping.survey.frame import Shot
from brdf_mapping.survey.store import Survey
from camo_common.lens import Lens
survey = Survey.open_or_create(Path(sys.argv[1]))
own = survey.new_pass()
for n in itertools.count(1):
    shot = Shot(own * 10**6 + n, (46.0, 9.0), 1.0, (0, 0, 0, 1), True, Lens.guessed((4, 3), 70))
    survey.add(own, n, bytes([n % 256]) * 50_000, shot)
    print(own, n, flush=True)
"""


def test_no_kill_loses_or_spoils_a_finished_frame(tmp_path, caplog):
    rng, finished = np.random.default_rng(0), set()
    for _ in range(30):
        with subprocess.Popen([sys.executable, "-c", WRITER, tmp_path], stdout=subprocess.PIPE, text=True) as writer:
            lines = [writer.stdout.readline()]
            time.sleep(rng.uniform(0, 0.02))
            writer.kill()
            lines += writer.stdout.readlines()
        finished |= {tuple(map(int, line.split())) for line in lines if line.endswith("\n")}
        assert finished <= {(frame.pass_number, frame.number) for frame in Survey(tmp_path).frames}
    survey = Survey(tmp_path)
    assert survey.passes == list(range(1, 31))
    assert all(frame.picture_file.read_bytes() == bytes([frame.number % 256]) * 50_000 for frame in survey.frames)
    assert not caplog.records


@pytest.mark.parametrize("seed", range(20))
def test_shots_come_back_as_stored(tmp_path, seed):
    rng = np.random.default_rng(seed)

    def numbers(count):
        return tuple(rng.normal(0, 50, count).tolist())

    lens = Lens((640, 480), numbers(2), numbers(2), numbers(8), seed % 2 == 0, "calibration")
    shot = Shot(int(rng.integers(2**62)), numbers(2), [None, 3.5][seed % 2], numbers(4), True, lens, '雪 "a".jpg', 7200)
    survey = Survey.open_or_create(tmp_path)
    survey.add(survey.new_pass(), seed + 1, b"picture", shot)
    assert Survey(tmp_path).frames == survey.frames
    assert Survey(tmp_path).holds(shot)


def test_format_1_opens_whole_and_takes_more(tmp_path):
    survey = Survey(shutil.copytree(STORED, tmp_path / "survey"))
    assert [(frame.pass_number, frame.number) for frame in survey.frames] == [(1, 1), (1, 4), (2, 1)]
    lens = Lens((32, 24), (23.0, 23.5), (15.5, 11.5), (-0.1, 0.02, 0.0, 0.0), False, "calibration")
    assert survey.frames[1].shot == Shot(1781767804000000000, (46.2004, 9.0), 432.5, (1.0, 0.0, 0.0, 0.0), True, lens)
    photo = survey.frames[2].shot
    assert (photo.name, photo.height, photo.guessed_utc_offset, photo.lens.source) == ("DJI_1.JPG", None, 7200, "exif")
    assert all(frame.picture().shape == (24, 32, 3) for frame in survey.frames)
    assert survey.new_pass() == 3


def test_damage_costs_one_frame_and_a_newer_format_is_refused(tmp_path, caplog):
    path = shutil.copytree(STORED, tmp_path / "survey")
    (path / "pass_001" / "000004.json").write_text("{")
    assert len(Survey(path).frames) == 2
    assert "000004.json is damaged" in caplog.text
    (path / "survey.json").write_text(json.dumps({"format_version": 2}))
    with pytest.raises(CamoError, match="update camo"):
        Survey(path)
