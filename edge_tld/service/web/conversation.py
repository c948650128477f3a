"""The conversation with one admitted browser."""

from __future__ import annotations

import asyncio
import contextlib
import logging
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

from pydantic import ValidationError
from pydantic_core import to_json
from websockets.asyncio.server import ServerConnection

from edge_tld.commands import Answer, BadCommandError, Command, Placement, Stop, Submit, parse_command
from edge_tld.service.control import saved_targets
from edge_tld.service.web import limits
from edge_tld.service.web.messages import PAGE_MESSAGE, Hurry, NextPicture, WantedThumbnail
from edge_tld.service.web.pictures import PausedRecording, Pictures, thumbnail
from edge_tld.sources.base import Capture

log = logging.getLogger(__name__)

_STATUS_SECONDS = 1.0
StatusReader = Callable[[], Mapping[str, object]]


class Backend(NamedTuple):
    submit: Submit
    status: StatusReader
    paused: PausedRecording | None


class Conversation:
    """The browser asks for each picture after showing the last, so a slow network drops frames and queues none.

    The frame on show and the one on its way are kept whole. However long a finger holds the picture, its choice
    then meets the very frame that it was made on.
    """

    def __init__(self, connection: ServerConnection, pictures: Pictures, backend: Backend) -> None:
        self._connection = connection
        self._pictures = pictures
        self._backend = backend
        self._kept: dict[float | None, Capture] = {}
        self._is_paused = False
        self._unanswered = 0
        self._wanted: asyncio.Queue[tuple[NextPicture, float]] = asyncio.Queue(1)
        self._thumbnails: asyncio.Queue[str] = asyncio.Queue(limits.MAX_LISTED_TARGETS)
        self._answers: asyncio.Queue[Answer] = asyncio.Queue()
        self._has_news = asyncio.Event()

    async def serve(self) -> None:
        jobs = self._listen, self._send_status, self._send_pictures, self._send_answers, self._send_thumbnails
        tasks = [asyncio.create_task(job()) for job in jobs]
        try:
            await next(asyncio.as_completed(tasks))
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    async def _listen(self) -> None:
        async for text in self._connection:
            try:
                message = PAGE_MESSAGE.validate_json(text)
            except ValidationError:
                await self._obey(text)
                continue
            with contextlib.suppress(asyncio.QueueFull):
                match message:
                    case NextPicture():
                        self._wanted.put_nowait((message, time.monotonic()))
                    case WantedThumbnail():
                        self._thumbnails.put_nowait(message.name)
                    case Hurry() if self._backend.paused is not None:
                        self._backend.paused.hurry()

    async def _obey(self, text: str | bytes) -> None:
        loop = asyncio.get_running_loop()

        def reply(answer: Answer) -> None:
            with contextlib.suppress(RuntimeError):  # the page has closed
                loop.call_soon_threadsafe(self._answers.put_nowait, answer)

        try:
            command = parse_command(text, "page", time.monotonic(), reply)
        except BadCommandError as error:
            log.warning("the page's command was refused: %s", error)
            await self._send(answer=error.answer)
            return
        self._unanswered += 1
        try:
            self._backend.submit(self._checked(command))
        except ValueError as error:
            log.warning("the page's command was refused: %s", error)
            command.answer(str(error))

    def _checked(self, command: Command) -> Command:
        if self._unanswered > limits.MAX_WAITING_COMMANDS and not isinstance(command, Stop):
            raise ValueError("too many commands at once")
        if not isinstance(command, Placement) or (seen := self._kept.get(command.time)) is None:
            return command
        if not self._is_paused and time.monotonic() - seen.captured > limits.MAX_HOLD_SECONDS:
            raise ValueError(f"that picture is over {limits.MAX_HOLD_SECONDS:g} s old: choose on a newer one")
        return replace(command, seen=seen)

    async def _send_answers(self) -> None:
        while True:
            answer = await self._answers.get()
            self._unanswered -= 1
            await self._send(answer=answer)
            self._has_news.set()

    async def _send_pictures(self) -> None:
        while True:
            await self._send_picture(*await self._wanted.get())

    async def _send_picture(self, wanted: NextPicture, asked_at: float) -> None:
        self._kept = {moment: kept for moment, kept in self._kept.items() if moment == wanted.showing}
        (frame, report), region, jpeg = await self._pictures.next(wanted)
        self._is_paused = wanted.at is not None and self._backend.paused is not None
        if frame is not None:
            self._kept[report.time] = Capture(frame, report.time, report.captured)
        header = {
            **{
                field: getattr(report, field)
                for field in ("run", "time", "target", "state", "confidence", "frame_size")
            },
            "reason": report.reason,
            "box": report.box or report.predicted,
            "region": region,
            # From these the browser knows the picture's age and the network's delay, without our clock.
            "captured_after_ms": 1000 * (report.captured - asked_at),
            "sent_after_ms": 1000 * (time.monotonic() - asked_at),
        }
        await self._connection.send(to_json(header) + b"\n" + jpeg)

    async def _send_status(self) -> None:
        listed = None
        while True:
            self._has_news.clear()
            await self._send(status=self._backend.status())
            if (targets := await self._saved_targets()) != listed:
                listed = targets
                await self._send(targets=[{"name": target.name, "saved": target.saved} for target in targets])
            with contextlib.suppress(asyncio.TimeoutError):
                await asyncio.wait_for(self._has_news.wait(), _STATUS_SECONDS)

    async def _send_thumbnails(self) -> None:
        while True:
            name = await self._thumbnails.get()
            path = next((target.path for target in await self._saved_targets() if target.name == name), None)
            if path and (url := await self._pictures.on_worker(thumbnail, path)):
                await self._send(thumbnail={"name": name, "url": url})

    async def _saved_targets(self) -> list[saved_targets.SavedTarget]:
        # On a thread of its own, since a busy SD card must not hold up a Stop or a picture.
        return (await asyncio.to_thread(saved_targets.listing))[: limits.MAX_LISTED_TARGETS]

    async def _send(self, **fields: object) -> None:
        await self._connection.send(to_json(fields, inf_nan_mode="null"), text=True)
