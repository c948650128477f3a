"""The exposure and colour of a whole picture, and how they have changed."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from edge_tld.tracking.kernel import Bytes3, f32, flat, kernel

VIVID = 0.3  # share of neighbouring pixels that differ in hue, in a picture that has colour
OTHER_HUE = 3.5  # levels of chroma
# Factors of contrast and brightness, and levels of chroma, beyond which a change is undone.
RELIT_GAIN, RELIT_LEVEL, RELIT_CHROMA = 1.28, 1.1, 4.0


class Cast(NamedTuple):
    brightness: float  # the means of Y, Cb and Cr
    blue: float
    red: float
    blue_slope: float  # against brightness: a cast tints the bright parts most
    red_slope: float
    contrast: float
    vividness: float  # a share of the picture, so that one red coat does not colour a grey scene


def tone_change(old: Cast, new: Cast, inverted: bool) -> np.ndarray | None:
    """The tone that gives a new picture an old one's brightness, contrast and colours, if they differ much."""
    gain, brighter = old.contrast / new.contrast, (new.brightness + 1) / (old.brightness + 1)
    tinted = abs(old.blue - new.blue) > RELIT_CHROMA or abs(old.red - new.red) > RELIT_CHROMA
    if 1 / RELIT_GAIN < gain < RELIT_GAIN and 1 / RELIT_LEVEL < brighter < RELIT_LEVEL and not (tinted or inverted):
        return None
    gain = min(max(gain, 0.2), 5.0)
    tone, signed = np.diag([0, gain, gain, 0])[:3], -gain if inverted else gain
    tone[:, 0] = signed, signed * old.blue_slope - gain * new.blue_slope, signed * old.red_slope - gain * new.red_slope
    tone[:, 3] = old[:3] - (tone[:, :3] * new[:3]).sum(axis=1)
    return tone.astype(np.float32)


def recoloured(old: Cast, new: Cast) -> bool:
    """Whether colour has gone or come, as with a night mode or a thermal camera's palette."""
    duller, livelier = sorted((old.vividness, new.vividness))
    return livelier > VIVID and duller < livelier / 4


@kernel
def measure_cast(planes: Bytes3) -> tuple[float, float, float, float, float, float, float]:
    pixels, count = flat(planes), planes.size // 3
    brightness = blue = red = variance = with_blue = with_red = vivid = f32(0)
    for pixel in range(count):
        brightness += f32(pixels[pixel])
        blue, red = blue + f32(pixels[count + pixel]), red + f32(pixels[2 * count + pixel])
    brightness, blue, red = brightness / f32(count), blue / f32(count), red / f32(count)
    for pixel in range(count):
        y, cb, cr = (
            f32(pixels[pixel]) - brightness,
            f32(pixels[count + pixel]) - blue,
            f32(pixels[2 * count + pixel]) - red,
        )
        variance, with_blue, with_red = variance + y * y, with_blue + y * cb, with_red + y * cr
    for pixel in range(count, 2 * count - 1):
        cb, cr = (
            f32(pixels[pixel + 1]) - f32(pixels[pixel]),
            f32(pixels[count + pixel + 1]) - f32(pixels[count + pixel]),
        )
        vivid += f32(abs(cb) + abs(cr) > f32(OTHER_HUE))
    variance += f32(count)
    contrast = np.sqrt(variance / f32(count))
    return brightness, blue, red, with_blue / variance, with_red / variance, contrast, vivid / f32(count)
