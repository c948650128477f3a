"""A report's public fields as text, for JSON and CSV alike."""

from __future__ import annotations

from edge_tld.report import Report

VERSION = 1


def age_ms(report: Report, now: float) -> float:
    return max(now - report.captured, 0.0) * 1000


def single_fields(report: Report, now: float) -> tuple[int | str, ...]:
    """v, run, seq, time, age_ms, target, state and confidence."""
    time, age, confidence = f"{report.time:.4f}", f"{age_ms(report, now):.2f}", f"{report.confidence:.3f}"
    return VERSION, report.run, report.seq, time, age, report.target, report.state, confidence


def list_fields(report: Report, separator: str) -> tuple[str | None, ...]:
    """box, predicted, offset and frame_size, each with its numbers joined."""
    lists = (report.box, "%.2f"), (report.predicted, "%.2f"), (report.offset, "%.4f"), (report.frame_size, "%d")
    return tuple(separator.join([form] * len(numbers)) % numbers if numbers else None for numbers, form in lists)
