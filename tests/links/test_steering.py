"""Signs, checked in closed loops. The world is north, east, down; nothing here shares geometry with the product."""

import math
from collections import deque

import numpy as np
import pytest
from pymavlink.dialects.v20 import common as mav

from edge_tld.tracking.box import Box
from tests.links.reports import report
from tests.links.vehicle import ARDUPILOT, FPS, PX4, Bench, command, heartbeat, only

FOCAL_LENGTH = 500  # pixels, in a picture of 640 by 480
LENS = {"horizontal_fov": math.degrees(2 * math.atan(320 / FOCAL_LENGTH))}
LATENCY_FRAMES = 4
CONFIGURE = mav.MAV_CMD_DO_GIMBAL_MANAGER_CONFIGURE
NORTH, EAST, DOWN = np.eye(3)


def photograph(point, looking, top):
    """The box around a point, seen from the origin by a pinhole camera."""
    depth = point @ looking
    u = 320 + FOCAL_LENGTH * (point @ np.cross(looking, top)) / depth
    v = 240 - FOCAL_LENGTH * (point @ top) / depth
    assert 0 < u < 640, "the target has left the picture"
    assert 0 < v < 480, "the target has left the picture"
    return Box.around(u, v, 30, 30)


def direction(pitch, yaw):
    return math.cos(pitch) * (math.cos(yaw) * NORTH + math.sin(yaw) * EAST) - math.sin(pitch) * DOWN


class GimbalManager:
    """Holds the last rates for ever. PX4's obeys only the component that has claimed it, and only one message."""

    def __init__(self, bench, firmware, pitch=0.0):
        self.bench, self.firmware = bench, firmware
        self.angles, self.rates = np.array([pitch, 0.0]), np.zeros(2)
        self.controller = None
        bench.hear_autopilot(heartbeat(firmware))

    def step(self, messages):
        for message in messages:
            sender = message.get_srcSystem(), message.get_srcComponent()
            if message.get_type() == "COMMAND_LONG" and message.command == CONFIGURE:
                self.controller = None if message.param1 == -3 else (message.param1, message.param2)
                self.bench.hear_autopilot(mav.MAVLink_command_ack_message(CONFIGURE, 0, 0, 0, *sender))
            elif message.get_type() == "GIMBAL_MANAGER_SET_PITCHYAW" and self.firmware == ARDUPILOT:
                assert np.isnan([message.pitch, message.yaw]).all()
                self.rates = np.array([message.pitch_rate, message.yaw_rate])
            elif message.get_type() == "GIMBAL_MANAGER_SET_ATTITUDE" and sender == self.controller:
                assert np.isnan(message.q).all()
                self.rates = np.array([message.angular_velocity_y, message.angular_velocity_z])
        self.bench.hear_autopilot(heartbeat(self.firmware))
        self.angles += self.rates / FPS


def gimbal_bench():
    return Bench(gimbal={"enabled": True}, lens=LENS)


def landing_bench(mounting="top-forward", **lens):
    return Bench(landing={"enabled": True, "mounting": mounting}, lens=LENS | lens)


def rates_in(messages):
    return [(each.pitch_rate, each.yaw_rate) for each in only(messages, "GIMBAL_MANAGER_SET_PITCHYAW")]


@pytest.mark.parametrize("firmware", [ARDUPILOT, PX4])
@pytest.mark.parametrize(("start", "pitch", "yaw"), [(0, 15, 28), (0, -20, -25), (-45, -55, 30), (-45, -30, -20)])
def test_the_gimbal_centres_the_target_within_its_rate_cap(firmware, start, pitch, yaw):
    bench = gimbal_bench()
    gimbal = GimbalManager(bench, firmware, math.radians(start))
    target = 80 * direction(math.radians(pitch), math.radians(yaw))
    pictures = deque(maxlen=LATENCY_FRAMES)
    for _ in range(6 * FPS):
        tilt, pan = gimbal.angles
        pictures.append(photograph(target, direction(tilt, pan), top=direction(tilt + math.pi / 2, pan)))
        gimbal.step(bench.run(0.01, box=pictures[0]))
        assert np.hypot(*gimbal.rates) <= math.radians(30.001)
    assert np.degrees(gimbal.angles) == pytest.approx([pitch, yaw], abs=0.2)
    assert gimbal.controller == (1, 100)


@pytest.mark.parametrize("firmware", [ARDUPILOT, PX4])
@pytest.mark.parametrize("ending", ["coasting", "lost", "idle", "no-video", "stall", "exit"])
def test_the_gimbal_is_stopped_and_handed_back(firmware, ending):
    bench = gimbal_bench()
    gimbal = GimbalManager(bench, firmware)
    gimbal.step(bench.run(1))
    assert gimbal.rates.all()
    if ending == "exit":
        bench.session.finish(bench.now)
    state = None if ending in ("stall", "exit") else ending
    gimbal.step(bench.run(0.35 if ending == "stall" else 0.01, state))
    assert not gimbal.rates.any()
    gimbal.step(bench.run(0.3, state))
    assert gimbal.controller is None
    assert not [each for each in bench.run(3, state) if each.get_type().startswith(("GIMBAL", "COMMAND"))]


def test_a_gimbal_left_turning_by_a_crash_or_a_broken_link_is_stopped():
    bench = gimbal_bench()
    assert rates_in(bench.run(2, "idle")) == [(0, 0)] * 5
    bench.hear(heartbeat(), (7, 1))
    messages = bench.run(2, "idle")
    assert [each.target_system for each in only(messages, "GIMBAL_MANAGER_SET_PITCHYAW")] == [7] * 5
    assert not only(messages, "COMMAND_LONG")
    bench.session.restart()
    assert rates_in(bench.run(2, "idle")) == [(0, 0)] * 5


def test_the_gimbal_is_claimed_until_granted_and_then_not_fought_over():
    bench = gimbal_bench()
    gimbal = GimbalManager(bench, PX4)
    claims = only(bench.run(1.2), "COMMAND_LONG")
    assert len(claims) == 2
    gimbal.step(claims)
    assert not only(bench.run(3), "COMMAND_LONG")


def test_closing_a_real_link_stops_the_gimbal(udp, open_link):
    link = open_link(f"{udp.url}?format=mavlink", gimbal={"enabled": True}, lens=LENS)
    parser = mav.MAVLink(None)
    while not any(map(any, rates_in(parser.parse_buffer(udp.receive())))):
        link.send(report())
    link.close()
    assert rates_in(parser.parse_buffer(b"".join(udp.waiting())))[-1] == (0, 0)


@pytest.mark.parametrize("firmware", [ARDUPILOT, PX4])
@pytest.mark.parametrize(
    ("mounting", "top"), [("top-forward", NORTH), ("top-right", EAST), ("top-back", -NORTH), ("top-left", -EAST)]
)
def test_a_vehicle_facing_north_lands_on_the_pad(firmware, mounting, top):
    bench = landing_bench(mounting)
    bench.hear_autopilot(heartbeat(firmware))
    slope = math.tan if firmware == ARDUPILOT else float
    pad = np.array([4.0, -2.5, 10.0])  # from the vehicle
    velocity = 1.0 * DOWN
    while pad @ DOWN > 0.5:
        for target in only(bench.run(0.01, box=photograph(pad, DOWN, top)), "LANDING_TARGET"):
            assert (target.frame, target.position_valid, target.distance) == (12, 0, 0)
            assert target.time_usec == round(bench.now * 1e6)
            believed = pad @ DOWN * np.array([-slope(target.angle_y), slope(target.angle_x), 1])
            assert believed == pytest.approx(pad, abs=1e-4)
            velocity = np.array([*believed[:2], 1.0])
        pad -= velocity / FPS
    assert np.hypot(*pad[:2]) < 0.01


def test_a_stated_vertical_field_of_view_is_used():
    (target,) = only(landing_bench(vertical_fov=30).run(0.01, box=Box.around(320, 480, 9, 9)), "LANDING_TARGET")
    assert (target.angle_x, target.angle_y) == pytest.approx((0, math.radians(15)))


@pytest.mark.parametrize("state", ["coasting", "lost", "idle", "no-video", None])
def test_landing_targets_stop_at_once(state):
    bench = landing_bench()
    bench.ask(command(511, 275, -1))  # a station's request must not slow them
    assert len(only(bench.run(2), "LANDING_TARGET")) == pytest.approx(40, abs=1)
    assert not only(bench.run(2, state), "LANDING_TARGET")


def test_nothing_is_steered_by_a_late_box():
    for bench in (landing_bench(), gimbal_bench()):
        messages = bench.run(1, captured=bench.now - 0.3)
        assert not only(messages, "LANDING_TARGET")
        assert not any(map(any, rates_in(messages)))


def test_only_the_first_mavlink_link_steers():
    first = landing_bench()
    second = Bench(vehicle=first.vehicle, landing={"enabled": True, "mounting": "top-forward"}, lens=LENS)
    assert not only(second.run(1), "LANDING_TARGET")
