"""Angles, camera motion and the timing of attitudes, against OpenCV's own projection."""

import math

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge_tld.links.geometry.earth import metres_between, moved
from edge_tld.links.geometry.history import History, RemoteClock
from edge_tld.links.geometry.locator import Locator
from edge_tld.links.geometry.pose import Place
from edge_tld.links.geometry.rotations import from_euler, from_quaternion, level_quaternion, tilt_and_pan, to_euler
from edge_tld.settings.links import LinkSettings
from edge_tld.tracking.box import Box
from tests.library.child import python
from tests.links.reports import report, seeded
from tests.links.simulated import direction, photograph

MATRIX = np.array([[620.0, 0, 650], [0, 615, 470], [0, 0, 1]])
CALIBRATION = {"camera_matrix": MATRIX.tolist(), "calibrated_size": [1280, 960]}
BARREL = CALIBRATION | {"distortion": [[-0.3, 0.11, 0.001, -0.002, -0.015]]}
FISHEYE = CALIBRATION | {"distortion": [0.05, -0.01, 0.003, 0.0], "fisheye": True}


def pixel(lens, ray):
    """In a picture of half the calibrated size."""
    project = cv2.fisheye.projectPoints if lens.get("fisheye") else cv2.projectPoints
    point, _ = project(np.array([[ray]], float), np.zeros(3), np.zeros(3), MATRIX, np.ravel(lens["distortion"]))
    return (point.ravel() + 0.5) / 2


def seen(locator, x, y, at=1.0, **changes):
    return locator.locate(report(at=at, box=Box.around(x, y, 20, 20), **changes))


def turning(lens, rate, **sections):
    """A level vehicle that yaws from north at this many radians a second, heard until the time is 1."""
    locator = Locator(LinkSettings(lens=lens, **sections))
    for time in np.linspace(0, 1, 51):
        locator.pose.add_attitude(time + 50, from_euler(0, 0, rate * time), time)
    return locator


@pytest.mark.parametrize("lens", [BARREL, FISHEYE])
@pytest.mark.parametrize("angles", [(0, 0), (20, -10), (-46, 36), (48, -5)])
def test_a_calibrated_lens_gives_true_angles(lens, angles):
    x, y = pixel(lens, [*np.tan(np.radians(angles)), 1])
    assert seen(Locator(LinkSettings(lens=lens)), x, y).angles == pytest.approx(angles, abs=0.01)


@pytest.mark.slow
@pytest.mark.parametrize(("lens", "is_loaded"), [(CALIBRATION, False), (BARREL, True)])
def test_opencv_is_loaded_before_the_first_box_if_the_lens_needs_it(lens, is_loaded):
    script = "import sys; from edge_tld.links.geometry.lens import Lens, LensSettings\n"
    assert python("-c", f"{script}Lens(LensSettings(**{lens})); print('cv2' in sys.modules)") == str(is_loaded)


def test_a_calibration_for_another_shape_gives_no_angles(caplog):
    assert seen(Locator(LinkSettings(lens=BARREL)), 9, 9, frame_size=(640, 360)).angles is None
    assert "640x360" in caplog.text


def test_each_field_is_null_until_what_it_needs_is_known():
    def known(locator, **changes):
        found = seen(locator, 320, 240, **changes)
        return [name for name in ("angles", "direction", "position", "velocity") if getattr(found, name)]

    lens = {"horizontal_fov": 60}
    assert known(turning({}, 0, mount={"pitch": -45})) == []
    assert known(turning(lens, 0)) == ["angles"]
    locator = turning(lens, 0, mount={"pitch": -45})
    assert known(locator) == ["angles", "direction"]
    for time in (0.9, 1.0):
        locator.pose.add_place(time + 50, Place(47, 8, 420, 20), time)
    assert known(locator) == ["angles", "direction", "position", "velocity"]
    assert known(locator, state="coasting") == []
    assert known(locator, at=1.3) == ["angles"]


@pytest.mark.parametrize(("mounting", "bearing"), [("top-forward", 0), ("top-right", 90), ("top-left", 270)])
def test_a_landing_cameras_bearings(mounting, bearing):
    locator = turning({"horizontal_fov": 90}, 0.2, landing={"enabled": True, "mounting": mounting})
    found = seen(locator, 320, 240 - 320 * math.tan(0.3), at=0.5)
    assert found.direction == pytest.approx((bearing + math.degrees(0.1), math.degrees(0.3) - 90))
    assert found.attitude == pytest.approx((0, -90, bearing + math.degrees(0.1)))


def test_camera_motion_carries_a_still_point_through_a_turn_and_a_zoom():
    locator = turning({"horizontal_fov": 60}, 1.5, mount={"pitch": -30})
    locator.lens.zoom(45, 0.52)
    point, tilt = direction(-0.6, 0.9), math.radians(-30)
    before, after = (
        photograph(point, direction(tilt, 1.5 * time), direction(tilt + math.pi / 2, 1.5 * time), fov).centre
        for time, fov in ((0.5, 60), (0.55, 45))
    )
    assert locator.camera_motion(0.5, (640, 480)) is None
    motion = locator.camera_motion(0.55, (640, 480))
    assert cv2.perspectiveTransform(np.array([[before]]), motion).ravel() == pytest.approx(after, abs=0.1)
    assert locator.camera_motion(1.4, (640, 480)) is None


@pytest.mark.parametrize("lens", [BARREL, FISHEYE])
def test_camera_motion_holds_at_the_target_in_a_distorted_picture(lens):
    locator = turning(lens, 1.0, mount={"pitch": 0})
    before, after = (pixel(lens, [math.sin(angle), 0.3, math.cos(angle)]) for angle in (0.6, 0.55))
    locator.camera_motion(0.5, (640, 480))
    seen(locator, *before, at=0.5)
    motion = locator.camera_motion(0.55, (640, 480))
    assert cv2.perspectiveTransform(np.array([[before]]), motion).ravel() == pytest.approx(after, abs=1)


def test_no_motion_is_claimed_for_a_camera_whose_mounting_is_unknown():
    locator = turning({"horizontal_fov": 60}, 1.0)
    assert [locator.camera_motion(time, (640, 480)) for time in (0.5, 0.55)] == [None, None]


def test_a_history_sees_through_jitter_and_a_reboot():
    history, jitter = History(RemoteClock()), np.random.default_rng(1)
    for boot in (-500, 2):
        for time in boot % 4 + np.arange(0, 2, 0.02):
            history.add(time - boot, np.array([time]), time + jitter.uniform(0, 0.05))
        assert history.at(time - 0.15) == pytest.approx(time - 0.15, abs=0.005)
        assert history.at(time + 0.03) == pytest.approx(time + 0.03, abs=0.005)
    assert history.at(time + 0.3) is None
    assert history.at(1.0) is None


@seeded
@given(st.floats(-3, 3), st.floats(-1.5, 1.5), st.floats(-3, 3))
def test_rotations_agree(roll, pitch, yaw):
    assert to_euler(from_euler(roll, pitch, yaw)) == pytest.approx((roll, pitch, yaw), abs=1e-9)
    assert tilt_and_pan(from_quaternion(level_quaternion(2 * pitch, yaw))) == pytest.approx((2 * pitch, yaw), abs=1e-9)


@seeded
@given(
    st.floats(-80, 80), st.sampled_from([-180, -179.9999, 0, 8.5, 179.9999]), st.floats(-500, 500), st.floats(-500, 500)
)
def test_places_cross_the_date_line(latitude, longitude, north, east):
    there = moved((latitude, longitude), north, east)
    assert abs(there[1]) <= 180
    assert metres_between((latitude, longitude), there) == pytest.approx((north, east), abs=1e-6)
