"""The conversation with one admitted browser."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future

from pydantic import ValidationError
from pydantic_core import to_json
from websockets.asyncio.server import ServerConnection

from edge_tld.commands import Submit
from edge_tld.service.web.limits import COMMAND_GAP, MAX_WAITING_COMMANDS
from edge_tld.service.web.messages import MESSAGE, NextPicture, Order
from edge_tld.service.web.pictures import Pictures

Status = Callable[[], Mapping[str, object]]
_STATUS_SECONDS = 1.0


class Viewer:
    """The browser asks for each picture after showing the last, so a slow network drops frames and queues none."""

    def __init__(self, connection: ServerConnection, pictures: Pictures, submit: Submit, status: Status) -> None:
        self._connection = connection
        self._pictures = pictures
        self._submit = submit
        self._status = status
        self._asked_at: asyncio.Queue[float] = asyncio.Queue(1)
        self._orders: asyncio.Queue[Order] = asyncio.Queue(MAX_WAITING_COMMANDS)

    async def serve(self) -> None:
        jobs = self._listen(), self._send_pictures(), self._send_status(), self._pass_orders()
        tasks = [asyncio.create_task(job) for job in jobs]
        try:
            await next(asyncio.as_completed(tasks))
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    async def _listen(self) -> None:
        async for text in self._connection:
            try:
                message = MESSAGE.validate_json(text)
            except ValidationError as error:
                await self._send(command=None, error=f"bad message: {error.errors()[0]['msg']}")
                continue
            if isinstance(message, NextPicture):
                if not self._asked_at.full():
                    self._asked_at.put_nowait(time.monotonic())
            elif self._orders.full():
                await self._send(command=message.command, error="too many commands at once")
            else:
                self._orders.put_nowait(message)

    async def _send_pictures(self) -> None:
        while True:
            asked_at = await self._asked_at.get()
            report, jpeg = await self._pictures.next()
            header = {
                "seen_at": report.captured,
                # The browser adds this to the time when it asked, so it knows the picture's age without our clock.
                "captured_after_ms": 1000 * (report.captured - asked_at),
                "state": report.state,
                "confidence": report.confidence,
                "box": report.box or report.predicted,
                "frame_size": report.frame_size,
            }
            await self._connection.send(to_json(header) + b"\n" + jpeg)

    async def _send_status(self) -> None:
        while True:
            await self._send(status=self._status())
            await asyncio.sleep(_STATUS_SECONDS)

    async def _pass_orders(self) -> None:
        while True:
            order = await self._orders.get()
            reply: Future[str | None] = Future()
            reply.set_running_or_notify_cancel()  # the loop may answer after this viewer has left
            self._submit(order.to_command(reply.set_result))
            await self._send(command=order.command, error=await asyncio.wrap_future(reply))
            await asyncio.sleep(COMMAND_GAP)

    async def _send(self, **fields: object) -> None:
        await self._connection.send(to_json(fields, inf_nan_mode="null"), text=True)
