"""What makes a real survey hard, one thing at a time. Above all, an object must not be called clear."""

import re
from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest

from brdf_mapping.cell_values import CLEAR, NOT_JUDGED, Coverage
from camo_bringup.demo.flight import WAYPOINTS

from hardships import (
    AFTERNOON,
    EAST,
    MORNING,
    NOON,
    NORTH,
    SHEETS,
    Mapped,
    Sheet,
    drifting_clouds,
    flown,
    meadow_with,
    overcast,
)

SEED = 11


@pytest.fixture(scope="module")
def morning():
    return flown(meadow_with(SHEETS, SEED), MORNING)


@pytest.fixture(scope="module")
def noon():
    return flown(meadow_with(SHEETS, SEED), NOON)


def late(exposures, hours):
    return [replace(one, time_ns=one.time_ns + round(hours * 3600) * 10**9) for one in exposures]


def minute(time):
    return time.strftime("%Y-%m-%dT%H:%M")


def test_one_pass_finds_things_and_keeps_its_promise(morning, tmp_path):
    mapped = Mapped(tmp_path, [morning], audit=60)
    mapped.assert_finds_only(SHEETS)
    mask, detectable = mapped.layer("mask"), mapped.layer("detectable")
    assert np.mean(mask == CLEAR) > 0.7
    assert np.all(detectable[mask == CLEAR] <= 2)
    area = np.count_nonzero(mapped.layer("mask", 100) == CLEAR) * (24 / len(mask)) ** 2
    told = re.search(r"([\d,]+) m² are clear for things of 2 m² or more", mapped.summary)[1]
    assert float(told.replace(",", "")) == pytest.approx(area, rel=0.02)
    assert int(re.search(r"Of 60 objects planted on clear ground, (\d+)% were found", mapped.summary)[1]) >= 90


def test_a_smaller_promise_clears_less(morning, tmp_path):
    mapped = Mapped(tmp_path, [morning], clear_area=0.25)
    assert "0.25 m²" in mapped.summary
    assert np.mean(mapped.layer("mask") == CLEAR) < 0.1
    mapped.assert_finds_only(SHEETS)


def test_a_consumers_tone_curve(noon, tmp_path):
    curve = np.interp(np.arange(256), (0, 50, 110, 170, 255), (0, 32, 118, 200, 255)).astype(np.uint8)
    Mapped(tmp_path, [[replace(one, picture=curve[one.picture]) for one in noon]]).assert_finds_only(SHEETS)


def test_drifting_cloud_shadows_and_an_overcast_pass(tmp_path, caplog):
    skies = {MORNING: drifting_clouds(1), NOON: overcast, AFTERNOON: drifting_clouds(2)}
    mapped = Mapped(tmp_path, [flown(meadow_with(SHEETS, SEED), start, clouds=sky) for start, sky in skies.items()])
    mapped.assert_finds_only(SHEETS)
    assert mapped.starts() == list(map(minute, skies))
    assert "Pass 2 clears no ground" in caplog.text
    assert np.mean(mapped.layer("mask") != NOT_JUDGED) > 0.5


def test_without_sunshine_nothing_is_clear_and_it_says_why(tmp_path, caplog):
    """Not even where the ground itself grows brighter away from the sun, as a hot spot would make it."""
    meadow = meadow_with(SHEETS, SEED)
    meadow = replace(meadow, albedo=meadow.albedo * np.exp(-EAST / 60)[..., None])
    mapped = Mapped(tmp_path, [flown(meadow, MORNING, clouds=overcast)])
    assert mapped.summary.startswith("Nothing could be judged")
    assert "no sure sign of sunshine" in mapped.summary
    assert "overcast" in caplog.text
    assert np.all(mapped.layer("mask", 100) == NOT_JUDGED)
    assert np.all(mapped.layer("coverage") == Coverage.NO_HOT_SPOT)
    assert np.isnan(mapped.layer("detectable")).all()


def test_ground_under_a_cloud_that_stays_is_not_clear(tmp_path):
    def over_the_west(east, north, seconds):
        return (east + 0.5).clip(0, 1)

    mapped = Mapped(tmp_path, [flown(meadow_with(SHEETS, SEED), NOON, clouds=over_the_west)])
    assert mapped.starts() == [minute(NOON)]
    west, east = np.array_split(mapped.layer("mask"), 3, axis=1)[::2]
    assert not np.any(west == CLEAR)
    assert np.mean(east == CLEAR) > 0.5
    assert all(mapped.finding_on(sheet) for sheet in SHEETS if sheet.east > 0)


def test_hills(tmp_path):
    hills = 4 * np.sin(EAST / 11) * np.cos(NORTH / 14)
    mapped = Mapped(tmp_path, [flown(meadow_with(SHEETS, SEED, hills), NOON)])
    mapped.assert_finds_only(SHEETS)
    assert np.ptp(mapped.layer("height")) == pytest.approx(np.ptp(hills[np.fmax(abs(EAST), abs(NORTH)) < 12]), abs=0.5)


def test_no_size_or_shape_is_deleted(tmp_path):
    large, small = Sheet(-6, 4, 14, 10, 80), Sheet(7, 9, 0.7, 0.7)
    tent, strip = Sheet(9, 1, 3.2, 2.6, 10, ridge=1.3), Sheet(2, -10, 14, 1, 5)
    meadow = meadow_with([large, small, tent, strip], SEED)
    mapped = Mapped(tmp_path, [flown(meadow, start) for start in (MORNING, NOON)])
    mapped.assert_finds_only([large, small, tent, strip])
    assert mapped.finding_on(large).area_m2 == pytest.approx(140, rel=0.2)
    assert [mapped.finding_on(one).form for one in (large, small, tent, strip)] == ["compact"] * 3 + ["extended"]
    assert mapped.finding_on(strip).rank == 4


def test_a_road_is_shown_but_ranks_last_and_is_not_clear(tmp_path):
    road = Sheet(0, 0, 200, 4, 90)
    mapped = Mapped(tmp_path, [flown(meadow_with([road, *SHEETS], SEED), NOON)])
    assert sorted(mapped.finding_on(sheet).rank for sheet in SHEETS) == [1, 2, 3, 4]
    assert {one.form for one in mapped.findings[4:]} == {"extended"}
    assert CLEAR not in {mapped.at("mask", Sheet(0, north)) for north in range(-12, 13)}


def test_things_come_and_go(tmp_path):
    """The last pass is a week later, and was handed in first."""
    stays, leaves, arrives, visits = SHEETS
    week = timedelta(days=7)
    lying = {MORNING + week: [stays, arrives], MORNING: [stays, leaves], NOON: [stays, leaves, visits]}
    mapped = Mapped(tmp_path, [flown(meadow_with(sheets, SEED), start) for start, sheets in lying.items()])
    mapped.assert_finds_only(SHEETS)
    told = [(one.passes, one.absent_in) for one in map(mapped.finding_on, SHEETS)]
    assert told == [((1, 2, 3), ()), ((2, 3), (1,)), ((1,), (2, 3)), ((3,), (1, 2))]


def test_passes_minutes_apart_are_one_sun(morning, tmp_path):
    once = Mapped(tmp_path / "once", [morning])
    again = flown(meadow_with(SHEETS, SEED), MORNING + timedelta(minutes=10))
    twice = Mapped(tmp_path / "twice", [morning, again])
    assert "2 passes under 1 sun." in twice.summary
    assert np.mean([twice.finding_on(one).score / once.finding_on(one).score for one in SHEETS]) < 1.15
    assert [one.views for one in twice.findings] == pytest.approx([one.views for one in once.findings], abs=2)


@pytest.mark.parametrize("hours", [(3, 3), (-9, -9), (0, -2)], ids=["a wrong zone", "night", "one pass"])
def test_the_pictures_correct_the_clock(morning, noon, tmp_path, caplog, hours):
    mapped = Mapped(tmp_path, list(map(late, (morning, noon), hours)))
    assert mapped.starts() == [minute(MORNING), minute(NOON)]
    assert f"was {abs(hours[1])} h {'ahead' if hours[1] > 0 else 'behind'}: it is corrected" in caplog.text
    mapped.assert_finds_only(SHEETS)


def test_a_few_frames_do_not_overrule_the_clock_and_then_clear_nothing(tmp_path, caplog):
    few = flown(meadow_with(SHEETS, SEED), NOON, waypoints=WAYPOINTS[1:9])
    mapped = Mapped(tmp_path, [late(few, 4)])
    assert mapped.starts() == [minute(NOON + timedelta(hours=4))]
    assert "does not fit its time" in caplog.text
    assert not np.any(mapped.layer("mask", 100) == CLEAR)


def test_a_poor_gps_gives_a_larger_error(noon, tmp_path):
    rng = np.random.default_rng(0)
    drift = np.cumsum(rng.normal(0, 1.5, (len(noon), 3)), axis=0) + rng.normal(0, 2, (len(noon), 3))
    mapped = Mapped(
        tmp_path, [[replace(one, position=one.position + off) for one, off in zip(noon, drift, strict=True)]]
    )
    true = np.array([(one.east, one.north) for one in SHEETS])
    gaps = np.linalg.norm(mapped.places[:, None] - true, axis=2).min(axis=1)
    assert len(gaps) == 4
    assert gaps.max() > 3  # more than a good receiver's error_m
    assert all(gap < one.error_m < 20 for gap, one in zip(gaps, mapped.findings, strict=True))
