from datetime import datetime, timedelta, timezone

import numpy as np
import pytest

from brdf_mapping.plan import plan_for
from brdf_mapping.settings import InputSettings, PlanSettings
from brdf_mapping.survey.gather import gather
from brdf_mapping.survey.store import Survey
from camo_common.errors import CamoError
from camo_common.places import parse_place

from helpers import camo, refusal


def plan(where, day, **settings):
    planned = plan_for(str(where), PlanSettings(date=day, **settings))
    return [planned.times[index] for index in planned.chosen], "\n".join(planned.lines), planned


def test_a_summer_day_gives_morning_noon_and_evening(tmp_path):
    lines = camo("plan", "-33.9,151.2", "--date", "2027-01-10", "--out", tmp_path).stdout.splitlines()
    assert "Australia/Sydney" in lines[0]
    assert [int(line[7:9]) for line in lines if "(AEDT, UTC+11:00)" in line] in ([8, 13, 17], [8, 12, 17])
    assert "is no place" in refusal("plan", "95,9", out=tmp_path / "out")
    assert "is no date" in refusal("plan", "46,9", "--date", "10/01/2027", out=tmp_path / "out")
    assert "is no survey" in refusal("plan", tmp_path, out=tmp_path / "out")


def test_a_survey_gets_the_sun_that_it_lacks(bags, tmp_path):
    gather([bags[0], bags[1]], Survey.open_or_create(tmp_path), InputSettings())  # flown at 09:30 and 13:30
    (moment,), words, _ = plan(tmp_path, "2026-06-19")
    assert moment.hour == 18
    assert "has 2 passes" in words


def test_polar_day_and_night():
    times, words, _ = plan("-89.9,10", "2027-12-21", time_zone="UTC")
    assert "does not set" in words
    assert np.diff([moment.timestamp() / 3600 for moment in times]) == pytest.approx([8, 8], abs=0.3)
    times, words, _ = plan("78.2,15.6", "2027-12-21")
    assert not times
    assert "does not rise, so no pass can be flown. It reaches 15° about 2028-03-2" in words


def test_the_same_sun_has_another_date_across_the_date_line():
    (apia,), (pago_pago,) = (
        plan(place, day, passes=1)[0] for place, day in (("-13.8,-171.8", "2027-05-02"), ("-14.3,-170.7", "2027-05-01"))
    )
    assert (apia.day, apia.hour, pago_pago.day, pago_pago.hour) == (2, 12, 1, 12)
    assert abs(apia - pago_pago) < timedelta(minutes=15)


@pytest.mark.parametrize("seed", range(15))
def test_anywhere_the_times_are_of_that_day_and_in_sunshine(seed):
    rng = np.random.default_rng(seed)
    place = f"{rng.uniform(-90, 90)},{rng.choice([-180, 180, rng.uniform(-180, 180)])}"
    day = str(np.datetime64("2027-01-01") + rng.integers(365))
    times, _, planned = plan(place, day)
    assert {str(moment.date()) for moment in planned.times} == {day}
    assert bool(times) == (planned.suns[:, 2].max() >= np.sin(np.radians(10)))
    assert (planned.suns[planned.chosen, 2] >= np.sin(np.radians(10))).all()


def test_with_no_date_it_plans_ahead_and_a_day_may_have_25_hours():
    assert datetime.now(timezone.utc) <= plan("0.5,30", "")[0][0] < datetime.now(timezone.utc) + timedelta(days=1)
    assert len(plan("46.2,9", "2027-10-31")[2].times) == 25 * 12


def test_places_as_people_write_them():
    for text in ("46.2,-9", " 46.2, -9.0 ", "46.2 -9", "46.2°N 9°W", "46.2n;9w", "46.2N -9W", "+46.2,\N{MINUS SIGN}9"):
        assert parse_place(text) == (46.2, -9)
    for text in ("46,2,9,0", "46.2", "nan,9", "9W 46N", "Zurich"):
        with pytest.raises(CamoError, match="is no place"):
            parse_place(text)
