"""A report's public fields as text, for JSON and CSV alike."""

from __future__ import annotations

import itertools
from collections.abc import Callable

from edge_tld.report import Report

VERSION = 1

# v, run, seq, time, age_ms, target, state and confidence; then box, predicted, offset and frame_size.
SINGLE_FORMS = (str(VERSION), "%d", "%d", "%.4f", "%.2f", "%d", "%s", "%.3f")
LIST_FORMS = (["%.2f"] * 4, ["%.2f"] * 4, ["%.4f"] * 2, ["%d"] * 2)


def age_ms(report: Report, now: float) -> float:
    return max(now - report.captured, 0.0) * 1000


def encoder(template: Callable[[tuple[bool, ...]], str]) -> Callable[[Report, float], bytes]:
    """`template` lays out a line, given which of the lists are null.

    Every template is made now, so that a frame costs one `%`. No value is text that needs escaping.
    """
    templates = {nulls: template(nulls) for nulls in itertools.product((False, True), repeat=4)}

    def encode(report: Report, now: float) -> bytes:
        box, predicted, offset, size = report.box, report.predicted, report.offset, report.frame_size
        values = report.run, report.seq, report.time, age_ms(report, now), report.target, report.state
        numbers = (report.confidence, *(box or ()), *(predicted or ()), *(offset or ()), *(size or ()))
        return (templates[not box, not predicted, not offset, not size] % (values + numbers)).encode()

    return encode
