"""Saved targets of format 1, which held the tracker's own arrays and no pictures. This fills today's from them.

Their ferns' pixel pairs were not stored, so target_format_1.npz has the ones that release 0.1 drew: `papers`, and
one set for each shape of the default tracker's window.
"""

from __future__ import annotations

from importlib import resources

import numpy as np

from edge_tld.tracking.snapshot import Snapshot

FRAME_SECONDS = 1 / 30  # it counted in frames
_SAME = ("ferns.counts", "ferns.leaves", "model.vectors", "cascade.variance", "recognition.textured")
_RENAMED = {
    "follower.histograms": "colours.histograms",
    "follower.likelihood": "colours.likelihood",
    "follower.summary": "failure.summary",
    "follower.template": "size.template",
}


def inherit(snapshot: Snapshot, live: dict[str, np.ndarray]) -> None:
    """Kernels trust what is in their buffers, so nothing is copied in unchecked."""
    old, is_edge = snapshot.inherited, "follower.taps" in live

    def fill(name: str, values: np.ndarray, old_name: str) -> None:
        if values.shape != live[name].shape:
            raise ValueError(f"its {old_name} has the wrong shape")
        live[name][...] = values

    for name, old_name in ({name: name for name in _SAME} | _RENAMED).items():
        if name in live:
            fill(name, _array(old, old_name), old_name)
    for name in live.keys() & {"model.stamps", "model.clock", "model.halfway"}:
        frames = _array(old, name)
        fill(name, np.where(frames < 0, -1, frames * (FRAME_SECONDS if is_edge else 1)), name)
    stretch = min(max((snapshot.first_box.w / snapshot.first_box.h) ** 0.25, 0.6), 1.6)
    with (resources.files(__package__) / "target_format_1.npz").open("rb") as file, np.load(file) as pairs:
        fill("ferns.pairs", pairs[f"{round(10 * stretch)}x{round(10 / stretch)}" if is_edge else "papers"], "ferns")
    if is_edge:
        _, rows, columns = live["follower.taps"].shape
        spectra, usual = _array(old, "filter.spectra"), _array(old, "verifier.usual")
        if spectra.ndim != 3 or min(spectra.shape) < 2:
            raise ValueError("its filter.spectra has the wrong shape")
        weights = np.fft.irfft2(spectra)  # convolved with the window, where taps are correlated
        taps = np.roll(weights[:, ::-1, ::-1], (1 + rows // 2, 1 + columns // 2), (1, 2))[:, :rows, :columns]
        fill("follower.taps", taps, "filter.spectra")
        live["follower.history"][:, 0] = live["follower.summary"][0], 1.0
        if usual.shape != (3,):
            raise ValueError("its verifier.usual has the wrong shape")
        live["verifier.usual"][:2] = usual[:2] * (FRAME_SECONDS, 1)  # the other cues start as they do for a new target


def thumbnail(arrays: dict[str, np.ndarray]) -> np.ndarray:
    """All that the first positive's vector shows of the target, as a BGR view."""
    import cv2

    vectors = _array(arrays, "model.vectors")
    if vectors.ndim != 2 or not len(vectors) or vectors.shape[1] < 225:
        raise ValueError("its model.vectors has the wrong shape")
    if vectors.shape[1] > 704:  # eight planes of gradients, then Y, Cb and Cr
        y, cb, cr = vectors[0, 512:704].reshape(3, 8, 8).astype(np.float32) - 128
        inside = cv2.cvtColor(np.dstack([128 + y, 128 + cr / 2, 128 + cb / 2]).astype(np.uint8), cv2.COLOR_YCrCb2BGR)
    elif np.any(arrays.get("recognition.textured", False)):  # histograms of patterns show nothing
        inside = np.full((8, 8, 3), 128, np.uint8)
    else:
        inside = cv2.cvtColor(vectors[0, :225].reshape(15, 15).astype(np.uint8), cv2.COLOR_GRAY2BGR)
    return np.pad(inside, [(len(inside) // 2,) * 2] * 2 + [(0, 0)], "edge")


def _array(arrays: dict[str, np.ndarray], name: str) -> np.ndarray:
    values = arrays.get(name)
    if values is None or values.dtype.kind not in "biufc" or not np.isfinite(values).all():
        raise ValueError(f"its {name} is missing or is not finite")
    return values
