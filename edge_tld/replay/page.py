"""A replay's findings as one HTML file, which needs no network and runs no script."""

from __future__ import annotations

import base64
import html
import itertools
import string
from collections.abc import Callable, Iterator
from importlib.resources import files

from edge_tld.drawing import COLOURS
from edge_tld.replay.findings import MOST_ILLUSTRATED, Findings, Loss, Moment
from edge_tld.report import State

_COLUMNS = 1000  # the width of the timeline, in its own units
_GAP_SECONDS = 0.4
_TICKS = 5


def page_of(findings: Findings, title: str) -> str:
    moments = findings.moments
    seconds = max(moments[-1].seconds, 0.1)
    scale = _COLUMNS / seconds
    template = string.Template(files(__package__).joinpath("page.html").read_text(encoding="utf-8"))
    return template.substitute(
        title=html.escape(title),
        summary="".join(f"<p>{html.escape(line.capitalize())}.</p>" for line in findings.summary()),
        legend="".join(f'<li><i style="background:{_colour(state)}"></i>{state}</li>' for state in COLOURS),
        flown="".join(_bands(moments, lambda moment: moment.flown, scale)),
        replayed="".join(_bands(moments, lambda moment: moment.state, scale)),
        confidence=" ".join(_confidence_points(moments, scale)),
        marks="".join(_mark(number, loss, scale) for number, loss in enumerate(findings.losses, 1)),
        ticks="".join(f"<span>{seconds * tick / _TICKS:.1f} s</span>" for tick in range(_TICKS + 1)),
        losses="\n".join(
            _section(f"{name} {number}", loss, findings.start)
            for name, losses in (("Loss", findings.losses), ("In flight, loss", findings.flown_losses))
            for number, loss in enumerate(losses, 1)
        ),
        cut=f"Only the first {MOST_ILLUSTRATED} losses have pictures." * (len(findings.losses) > MOST_ILLUSTRATED),
    )


def _colour(state: State) -> str:
    blue, green, red = (60, 60, 60) if state == "no-video" else COLOURS[state]
    return f"#{red:02x}{green:02x}{blue:02x}"


def _bands(moments: list[Moment], state_of: Callable[[Moment], State | None], scale: float) -> Iterator[str]:
    spans = (
        ("no-video" if after.seconds - moment.seconds > _GAP_SECONDS else state_of(moment), moment, after)
        for moment, after in itertools.pairwise(moments)
    )
    for state, grouped in itertools.groupby(spans, key=lambda span: span[0]):
        run = list(grouped)
        began, ended = run[0][1].seconds, run[-1][2].seconds
        if state is not None:
            yield (
                f'<rect x="{began * scale:.2f}" width="{(ended - began) * scale:.2f}" height="1" '
                f'fill="{_colour(state)}"><title>{state} from {began:.2f} to {ended:.2f} s</title></rect>'
            )


def _confidence_points(moments: list[Moment], scale: float) -> Iterator[str]:
    """The lowest of each column, so that a short dip in a long flight still shows."""
    for column, within in itertools.groupby(moments, key=lambda moment: round(moment.seconds * scale)):
        yield f"{column},{1 - min(moment.confidence for moment in within):.3f}"


def _mark(number: int, loss: Loss, scale: float) -> str:
    return (
        f'<a href="#loss-{number}"><rect class="mark" x="{loss.began * scale:.2f}" '
        f'width="{max(loss.seconds * scale, 3):.2f}" height="1"><title>Loss {number}</title></rect></a>'
    )


def _section(name: str, loss: Loss, start: float) -> str:
    captions = (f"Lost at {loss.began:.2f} s", f"Back at {loss.ended:.2f} s")
    figures = "".join(
        f'<figure><img alt="{caption}" src="data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}">'
        f"<figcaption>{caption}</figcaption></figure>"
        for caption, jpeg in zip(captions, loss.pictures, strict=False)
    )
    return (
        f'<section id="{name.lower().replace(" ", "-")}">'
        f"<h2>{name}: at {loss.began:.2f} s, for {loss.seconds:.2f} s</h2>"
        f"<p>Why: {html.escape(', then '.join(loss.reasons))}. {loss.outcome.capitalize()}. "
        f"In the reports it begins at the time {start + loss.began:.3f}.</p><div>{figures}</div></section>"
    )
