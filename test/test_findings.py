"""One list from both detectors, its files, and maps of several blocks."""

from dataclasses import replace

import numpy as np
import pytest
import rasterio

from brdf_mapping import site_map
from brdf_mapping.cell_values import Coverage
from brdf_mapping.map_passes import map_passes
from brdf_mapping.survey.marks import Mark
from camo_bringup.demo.flight import SITE, STARTS, fly
from camo_bringup.demo.meadow import DECOY, DECOY_PLACE, GROUND, TARP
from camo_bringup.demo.recording import pass_messages, write_bag
from camo_common.regions import find_regions

from helpers import assert_finds_the_hidden, camo, findings, iou


@pytest.fixture(scope="module")
def overgrown(meadow, tmp_path_factory):
    """The decoy keeps its shape and pattern, but reflects light as the grass does."""
    scene = replace(meadow, material=np.where(meadow.material == DECOY, GROUND, meadow.material).astype(np.uint8))
    folder = tmp_path_factory.mktemp("overgrown")
    return [write_bag(folder / str(n), pass_messages(fly(scene, start), n)) for n, start in enumerate(STARTS, 1)]


def assert_only_appearance_finds_the_decoy(found):
    assert_finds_the_hidden(found)
    (decoy,) = (one for one in found if one["evidence"] == "appearance")
    assert np.linalg.norm(SITE.to_metres(np.array([decoy["latitude"], decoy["longitude"]])) - DECOY_PLACE) < 1
    assert decoy["appearance_views"] >= 3
    assert [one["confidence"] for one in found] == sorted((one["confidence"] for one in found), reverse=True)


def test_an_object_that_only_appearance_finds(overgrown, tmp_path):
    camo("map", *overgrown, "--out", tmp_path)
    assert [one["evidence"] for one in findings(tmp_path)] == ["reflectance"] * 2
    camo("map", tmp_path, "--appearance", "--out", tmp_path)
    assert_only_appearance_finds_the_decoy(findings(tmp_path))


def test_the_node_takes_the_detectors_topic(ros, overgrown, tmp_path):
    from camo_msgs.msg import FindingArray, SurveyStatus
    from std_srvs.srv import Trigger

    from brdf_mapping.ros.mapper_node import LATCHED

    heard = ros.collect(FindingArray, "brdf_mapper/findings", LATCHED)
    statuses = ros.collect(SurveyStatus, "brdf_mapper/status", LATCHED)
    ros.start("camo_detector", image_transport="compressed")
    ros.start("brdf_mapper", image_transport="compressed", survey_dir=tmp_path, appearance=True, stale_after=1000)
    for name in ("camo_detector", "brdf_mapper"):
        ros.state(name, "no camera")
    ros.play(*overgrown, rate=4)
    assert ros.call(Trigger, "brdf_mapper/end_pass").success
    ros.until(lambda: statuses[-1].mapped_passes == 3 and statuses[-1].mapped_frames == statuses[-1].frames)
    assert_only_appearance_finds_the_decoy(findings(tmp_path / "map"))
    ros.until(lambda: [one.evidence for one in heard[-1].findings].count("appearance") == 1)


def test_what_other_views_do_not_bear_out_is_dropped(mapped, passes, tmp_path):
    truths, looked_at = {one.time_ns: one.material == TARP for flight in passes for one in flight}, []

    def spotter(frame):
        """Marks the tarps, and in each frame something else that is just as sure."""
        looked_at.append(frame)
        chance = np.random.default_rng(frame.shot.time_ns).integers(0, 400, 2).tolist()
        tarps = [Mark.of_region(region, (640, 480), 0.95) for region in find_regions(truths[frame.shot.time_ns])]
        return [*tarps, Mark.of_box((*chance, 80, 60), (640, 480), 0.95)]

    map_passes([mapped], tmp_path, spotter=spotter)
    assert len(looked_at) < 30
    found, before = findings(tmp_path), {one["area_m2"]: one for one in findings(mapped)}
    assert_finds_the_hidden(found)
    assert sorted(one["evidence"] for one in found) == ["both", "both", "reflectance"]
    assert all(
        (one["confidence"] > before[one["area_m2"]]["confidence"]) == (one["evidence"] == "both") for one in found
    )


@pytest.mark.parametrize("suffix", ["geojson", "kml", "csv"])
def test_gdal_reads_the_findings_at_their_places(mapped, suffix):
    pyogrio = pytest.importorskip("pyogrio")
    file = mapped / f"findings.{suffix}"
    assert pyogrio.read_info(file)["crs"] == "EPSG:4326"
    middles = pyogrio.read_bounds(file)[1].reshape(2, 2, -1).mean(axis=0).T
    assert_finds_the_hidden([{"latitude": latitude, "longitude": longitude} for longitude, latitude in middles])
    ranked = [[one["longitude"], one["latitude"]] for one in findings(mapped)]
    assert middles == pytest.approx(np.array(ranked), abs=1e-5)


def test_rasters_are_cloud_optimized_and_coverage_explains_the_mask(mapped):
    layers = {}
    for path in mapped.glob("*.tif"):
        with rasterio.open(path) as file:
            assert file.tags(ns="IMAGE_STRUCTURE")["LAYOUT"] == "COG"
            layers[path.stem] = file.read(file.count)
    assert len(layers) == 8
    assert np.array_equal(layers["coverage"] == Coverage.JUDGED, layers["mask"] != 255)
    assert np.all(layers["detectable"][layers["mask"] == 0] <= 2)
    assert np.all(layers["score"][layers["mask"] == 0] >= 0)
    assert np.array_equal(layers["coverage"] == Coverage.UNSEEN, layers["orthophoto"] == 0)
    assert np.mean(layers["coverage"] == Coverage.FEW_VIEWS) > 0.1  # the rim, which each pass sees once


def test_blocks_leave_no_seam(mapped, tmp_path, monkeypatch):
    monkeypatch.setattr(site_map, "BLOCK_SIDE", 400)  # four, which meet on the decoy
    map_passes([mapped], tmp_path)
    assert_finds_the_hidden(findings(tmp_path))
    with rasterio.open(mapped / "mask.tif") as whole, rasterio.open(tmp_path / "mask.tif") as parts:
        assert 400 < min(whole.shape) < max(whole.shape) <= 800
        assert iou(whole.read(1) == 1, parts.read(1) == 1) > 0.95
        assert iou(whole.read(1) == 0, parts.read(1) == 0) > 0.98
