"""A report's public fields, as JSON and CSV both give them."""

from __future__ import annotations

from typing import Any

from edge_tld.report import Report

VERSION = 1


def age_ms(report: Report, now: float) -> float:
    return max(now - report.captured, 0.0) * 1000


def report_fields(report: Report, now: float) -> dict[str, Any]:
    return {
        "v": VERSION,
        "run": report.run,
        "seq": report.seq,
        "time": round(float(report.time), 4),
        "age_ms": round(age_ms(report, now), 2),
        "target": report.target,
        "state": report.state,
        "confidence": round(float(report.confidence), 3),
        "box": _rounded(report.box, 2),
        "predicted": _rounded(report.predicted, 2),
        "offset": _rounded(report.offset, 4),
        "frame_size": report.frame_size,
    }


def _rounded(values: tuple[float, ...] | None, digits: int) -> list[float] | None:
    return None if values is None else [round(float(value), digits) for value in values]
