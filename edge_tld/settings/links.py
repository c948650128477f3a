"""The configuration's sections for links. Importing this module loads neither pymavlink nor pyserial."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, get_args

from pydantic import Field, PositiveInt, field_validator, model_validator

from edge_tld.settings import Table
from edge_tld.settings.link_spec import LinkSpec

Mounting = Literal["top-forward", "top-right", "top-back", "top-left"]  # clockwise, a quarter turn apart

NARROWEST_FOV, WIDEST_FOV = 0.5, 170.0


class MavlinkSettings(Table):
    system_id: int | None = Field(default=None, ge=1, le=254)  # None: that of the only autopilot heard
    rc_channel: int | None = Field(default=None, ge=5, le=18)  # 1 to 4 are the sticks
    rc_target: str | None = Field(default=None, min_length=1)  # a saved target that the switch arms
    video_delay: float = Field(default=0.2, ge=0, le=1)  # seconds by which a ground station's picture lags

    @model_validator(mode="after")
    def _check_switch(self) -> MavlinkSettings:
        if self.rc_target and not self.rc_channel:
            raise ValueError("rc_target needs rc_channel, the switch that arms it")
        return self


class LensSettings(Table):
    """The picture that the tracker gets: its field of view in degrees, or else OpenCV's calibration."""

    horizontal_fov: float | None = Field(default=None, ge=NARROWEST_FOV, le=WIDEST_FOV)
    vertical_fov: float | None = Field(default=None, ge=NARROWEST_FOV, le=WIDEST_FOV)  # None: the pixels are square
    camera_matrix: tuple[float, ...] | None = None
    distortion: tuple[float, ...] = ()
    calibrated_size: tuple[PositiveInt, PositiveInt] | None = None
    fisheye: bool = False  # the calibration is from cv2.fisheye
    zoom_component: int | None = Field(default=None, ge=1, le=255)  # whose CAMERA_FOV_STATUS describes this picture

    @property
    def is_known(self) -> bool:
        return self.horizontal_fov is not None or self.camera_matrix is not None

    @field_validator("camera_matrix", "distortion", mode="before")
    @classmethod
    def _rows_joined(cls, rows: object) -> object:
        if isinstance(rows, list) and all(isinstance(row, list) for row in rows):
            return [number for row in rows for number in row]
        return rows

    @model_validator(mode="after")
    def _check_calibration(self) -> LensSettings:
        matrix, size = self.camera_matrix, self.calibrated_size
        if matrix is None:
            if self.distortion or size or self.fisheye:
                raise ValueError("distortion, calibrated_size and fisheye need camera_matrix")
            if self.zoom_component and not self.is_known:
                raise ValueError("zoom_component needs horizontal_fov, the field of view to start with")
            return self
        if self.horizontal_fov or self.vertical_fov:
            raise ValueError("give the field of view or camera_matrix, not both")
        if len(matrix) != 9 or min(matrix[0], matrix[4]) <= 0 or (matrix[3], *matrix[6:]) != (0, 0, 0, 1):
            raise ValueError("camera_matrix must be [[fx, 0, cx], [0, fy, cy], [0, 0, 1]], with fx and fy positive")
        if size is None or not (0 < matrix[2] < size[0] and 0 < matrix[5] < size[1]):
            raise ValueError("camera_matrix needs calibrated_size, the [width, height] of the pictures that it is for")
        counts = (4,) if self.fisheye else (0, 4, 5, 8, 12, 14)
        if len(self.distortion) not in counts:
            raise ValueError(f"distortion must have {' or '.join(map(str, counts))} numbers, as OpenCV gives them")
        return self


class MountSettings(Table):
    """How the camera sits on the vehicle, where [landing] or [gimbal] does not say. Degrees."""

    pitch: float | None = Field(default=None, ge=-90, le=90)  # up from the nose: -90 looks straight down
    yaw: float = Field(default=0.0, ge=-180, le=180)  # right of the nose
    roll: float = Field(default=0.0, ge=-180, le=180)
    on_gimbal: bool = False  # one that somebody else steers

    @model_validator(mode="after")
    def _check_fixed(self) -> MountSettings:
        if self.pitch is None and (self.yaw or self.roll):
            raise ValueError("yaw and roll need pitch too: 0 is level, and -90 looks straight down")
        return self


class LandingSettings(Table):
    enabled: bool = False
    mounting: Mounting | None = None  # where the top of the picture points, with the camera looking straight down
    pad_size: float | None = Field(default=None, ge=0.05, le=30)  # metres along a side, or across a round one


class GimbalSettings(Table):
    enabled: bool = False
    gain: float = Field(default=2.0, gt=0, le=10)  # degrees a second for each degree off centre
    max_rate: float = Field(default=60.0, gt=0, le=180)  # degrees a second
    coast_seconds: float = Field(default=2.0, ge=0, le=5)  # how long it turns on after an unseen target


class FollowSettings(Table):
    enabled: bool = False
    system_id: int = Field(default=200, ge=1, le=254)  # the target's: ArduPilot will not follow its own


class LogSettings(Table):
    max_megabytes: float = Field(default=200.0, ge=0.01)  # for each file that a live source writes


class LinkSettings(Table):
    mavlink: MavlinkSettings = MavlinkSettings()
    lens: LensSettings = LensSettings()
    landing: LandingSettings = LandingSettings()
    gimbal: GimbalSettings = GimbalSettings()
    follow: FollowSettings = FollowSettings()
    mount: MountSettings = MountSettings()
    log: LogSettings = LogSettings()

    @property
    def moves_vehicle(self) -> bool:
        return self.landing.enabled or self.gimbal.enabled or self.follow.enabled

    @property
    def on_gimbal(self) -> bool:
        return self.gimbal.enabled or self.mount.on_gimbal

    @property
    def fixed_mount(self) -> tuple[float, float, float] | None:
        """Roll, pitch and yaw on the vehicle, in degrees, if the camera is known to be fixed."""
        if self.landing.enabled and self.landing.mounting:
            return 0.0, -90.0, 90.0 * get_args(Mounting).index(self.landing.mounting)
        return None if self.mount.pitch is None else (self.mount.roll, self.mount.pitch, self.mount.yaw)

    @model_validator(mode="after")
    def _check_steering(self) -> LinkSettings:
        if self.landing.enabled and self.gimbal.enabled:
            raise ValueError(
                "landing.enabled and gimbal.enabled cannot both be true: "
                "a gimbal that centres the target would always report it as straight below"
            )
        if self.moves_vehicle and not self.lens.is_known:
            raise ValueError(
                "landing, gimbal and follow need lens.horizontal_fov, the picture's field of view in degrees, "
                "or a calibration"
            )
        if self.landing.enabled + self.on_gimbal + (self.mount.pitch is not None) > 1:
            raise ValueError("landing, a gimbal and mount.pitch each say where the camera looks: keep one")
        if self.follow.enabled and not (self.landing.enabled or self.on_gimbal or self.fixed_mount):
            raise ValueError("follow needs to know where the camera looks: set mount.pitch, or enable the gimbal")
        if self.follow.enabled and self.follow.system_id == self.mavlink.system_id:
            raise ValueError("follow.system_id must differ from the vehicle's, or ArduPilot ignores the target")
        if self.landing.enabled and self.landing.mounting is None:
            raise ValueError(
                "landing needs landing.mounting, where the top of the picture points: "
                "top-forward, top-right, top-back or top-left"
            )
        return self

    def check_links(self, specs: Sequence[LinkSpec]) -> None:
        """Raises ValueError if these links clash, or cannot do what the settings ask."""
        users: dict[object, LinkSpec] = {}
        for spec in specs:
            for place in _places(spec):
                if place in users:
                    raise ValueError(f"the outputs {users[place]} and {spec} use the same file or port")
                users[place] = spec
            if spec.angles and not self.lens.is_known:
                raise ValueError(f"{spec} asks for angles, which need lens.horizontal_fov or a calibration")
        to_autopilot = next((spec for spec in specs if spec.format == "mavlink"), None)
        if to_autopilot is None and (self.moves_vehicle or self.mavlink.rc_channel):
            raise ValueError("landing, gimbal, follow and mavlink.rc_channel need an output with format=mavlink")
        if to_autopilot and self.mavlink.rc_channel and not to_autopilot.commands:
            raise ValueError(f"mavlink.rc_channel needs commands, which are off on {to_autopilot}")


def _places(spec: LinkSpec) -> list[object]:
    """What a link must have to itself."""
    if spec.transport == "udp":
        return [(spec.peer, spec.format), *([spec.bind] if spec.bind else [])]
    return [spec.path.resolve() if spec.path else spec.transport]
