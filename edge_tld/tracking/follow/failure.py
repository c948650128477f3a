"""The failure test of the KCF paper (equation 6): a peak far below its own history is not the target's."""

from __future__ import annotations

import numpy as np

from edge_tld.tracking.kernel import Floats, f32, kernel

HISTORY = 50


class FailureTest:
    def __init__(self, sigmas: float, least_spread: float) -> None:
        """`least_spread` is a share of the mean. In a still scene every peak is alike, and any noise would fail."""
        self._sigmas, self._least_spread = sigmas, least_spread
        self._peaks = np.full(HISTORY, -1, np.float32)  # newest first, and negative where there is none yet
        self._summary = np.zeros(2, np.float32)  # their mean and standard deviation

    @property
    def mean(self) -> float:
        return self._summary.item(0)

    def fails(self, peak: float) -> bool:
        mean, spread = self._summary.tolist()
        return peak < mean - self._sigmas * max(spread, self._least_spread * mean)

    def record(self, peak: float) -> None:
        push_and_summarise(self._peaks, max(peak, 0.0), self._summary)

    def memory(self) -> dict[str, np.ndarray]:
        return {"peaks": self._peaks, "summary": self._summary}


@kernel
def push_and_summarise(history: Floats, value: float, summary: Floats) -> None:
    """Put a value first, dropping the last, and give the mean and standard deviation of those not negative."""
    count = total = squares = f32(0)
    for place in range(len(history)):
        history[place], value = value, history[place]
        if history[place] >= 0:
            count, total, squares = count + f32(1), total + history[place], squares + history[place] * history[place]
    mean = total / count
    summary[0], summary[1] = mean, np.sqrt(max(squares / count - mean * mean, f32(0)))
