"""The page's server, on a thread of its own."""

from __future__ import annotations

import asyncio
import contextlib
import json
import logging
import threading
from http import HTTPStatus
from importlib.resources import files

from pydantic import ValidationError
from websockets.asyncio.server import ServerConnection, broadcast, serve
from websockets.exceptions import ConnectionClosed
from websockets.frames import CloseCode
from websockets.http11 import Request, Response

from edge_tld.commands import Answer, Submit
from edge_tld.faults import Backoff, FaultLog
from edge_tld.links.base import LinkHealth
from edge_tld.report import Report
from edge_tld.service.web import access, limits
from edge_tld.service.web.conversation import Backend, Conversation, StatusReader
from edge_tld.service.web.messages import Greeting
from edge_tld.service.web.pictures import PausedRecording, Pictures
from edge_tld.settings.web import WebSettings
from edge_tld.tracking.frame import Frame

log = logging.getLogger(__name__)
# websockets logs each bad request, and asyncio each write to a peer that has gone: a stranger could fill the journal.
logging.getLogger("asyncio").addFilter(lambda record: record.threadName != "web" or record.levelno > logging.WARNING)
_SILENT = logging.Logger(f"{__name__}.protocol", logging.CRITICAL)

_STATIC = files(__package__) / "static"
_KINDS = {"html": "text/html", "css": "text/css", "js": "text/javascript"}
_FILES = {f"/{file.name}": file for file in _STATIC.iterdir()} | {"/": _STATIC / "index.html"}
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; img-src data:; form-action 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
}


class WebPage:
    """Serves the page until closed. An address that is busy, or not up yet, is retried."""

    def __init__(
        self, settings: WebSettings, submit: Submit, status: StatusReader, paused: PausedRecording | None = None
    ) -> None:
        self._settings = settings
        self._backend = Backend(submit, status, paused)
        self._keys = access.Keys.lasting(settings) if paused is None else access.Keys.for_one_run()
        self._pictures = Pictures(settings.max_side, paused)
        self._strangers: dict[ServerConnection, int] = {}
        self._viewers: set[ServerConnection] = set()
        self._fault: str | None = "starting"
        self._loop = asyncio.SelectorEventLoop(limits.PacedSelector())
        self._closing = self._loop.create_future()
        self._thread = threading.Thread(target=self._run, name="web", daemon=True)
        self._thread.start()

    @property
    def watched(self) -> bool:
        return bool(self._viewers)

    @property
    def links(self) -> list[str]:
        """What to open, with the token: for the control socket, and never for a log or a radio."""
        return [] if self._fault else access.links(self._settings, self._keys.token)

    def invitation(self) -> str | None:
        """A link that works once. None until the page is being served."""
        return None if self._fault else access.links(self._settings, self._keys.invite())[0]

    def show(self, frame: Frame | None, report: Report) -> None:
        self._pictures.tap.offer(frame, report)

    def health(self) -> LinkHealth:
        return LinkHealth(self._settings.url, self._fault, sent=self._pictures.made, skipped=0)

    def close(self, farewell: Answer | None = None) -> None:
        """A farewell tells the browsers that there is nothing to come back to."""
        if not self._loop.is_closed():
            self._loop.call_soon_threadsafe(self._closing.set_result, farewell)
            self._thread.join()
            self._loop.close()

    def _run(self) -> None:
        self._loop.run_until_complete(self._serve_with_retries())
        self._loop.run_until_complete(self._pictures.close())
        self._loop.run_until_complete(self._loop.shutdown_default_executor())

    async def _serve_with_retries(self) -> None:
        backoff, faults = Backoff(), FaultLog(f"cannot serve {self._settings.url}")
        while not self._closing.done():
            try:
                await self._serve()
            except OSError as error:
                self._fault = str(error)
                faults.note(f"{error}; retrying")
                await asyncio.wait([self._closing], timeout=backoff.next_delay())

    async def _serve(self) -> None:
        listener = limits.listening_socket(str(self._settings.host), self._settings.port)
        self._settings = self._settings.model_copy(update={"port": listener.getsockname()[1]})
        async with serve(
            self._converse,
            sock=listener,
            backlog=limits.MAX_STRANGERS // 2,
            create_connection=limits.bounded_connections(self._strangers),
            process_request=self._answer,
            max_size=limits.MAX_MESSAGE_BYTES,
            write_limit=limits.MAX_UNSENT_BYTES,
            open_timeout=limits.GREETING_SECONDS,
            ping_interval=5,
            ping_timeout=15,
            close_timeout=1,
            compression=None,
            server_header=None,
            logger=_SILENT,
        ):
            if self._keys.may_be_logged:
                log.info("the web page is at %s", " or ".join(access.links(self._settings, self._keys.token)))
            else:
                log.info("the web page is at %s; `edge-tld status` shows the link to open", self._settings.url)
            self._fault = None
            if (farewell := await self._closing) and self._viewers:
                broadcast(self._viewers, json.dumps(farewell))
                await asyncio.wait([asyncio.create_task(each.wait_closed()) for each in self._viewers], timeout=1)
            for connection in (*self._strangers, *self._viewers):
                connection.transport.abort()  # a polite close would wait for peers that have stopped reading

    def _answer(self, connection: ServerConnection, request: Request) -> Response | None:
        """The response to a plain request, or None to go on and open the WebSocket."""
        if reason := access.refusal(request.headers, connection.local_address[0], self._settings):
            return connection.respond(HTTPStatus.FORBIDDEN, reason)
        path = request.path.partition("?")[0]
        if path == "/live":
            return None
        if path not in _FILES:
            return connection.respond(HTTPStatus.NOT_FOUND, "Not found.")
        file = _FILES[path]
        kind = _KINDS[file.name.rpartition(".")[2]]
        response = connection.respond(HTTPStatus.OK, file.read_text("utf-8"))
        del response.headers["Content-Type"]
        response.headers.update({"Content-Type": f"{kind}; charset=utf-8", **_HEADERS})
        return response

    async def _converse(self, connection: ServerConnection) -> None:
        try:
            with contextlib.suppress(ConnectionClosed, asyncio.TimeoutError):
                if await self._admit(connection):
                    await connection.send(json.dumps({"admitted": self._keys.token}))
                    await Conversation(connection, self._pictures, self._backend).serve()
        except Exception:
            log.exception("the web page dropped a viewer")
        finally:
            self._viewers.discard(connection)

    async def _admit(self, connection: ServerConnection) -> bool:
        text = await asyncio.wait_for(connection.recv(), limits.GREETING_SECONDS)
        try:
            known = self._keys.admit(Greeting.model_validate_json(text).token)
        except ValidationError:
            known = False
        if not known:
            await connection.close(CloseCode.POLICY_VIOLATION, "wrong token")
        elif len(self._viewers) >= limits.MAX_VIEWERS:
            await connection.close(CloseCode.TRY_AGAIN_LATER, f"{limits.MAX_VIEWERS} people are watching already")
        else:
            self._strangers.pop(connection, None)
            self._viewers.add(connection)
        return connection in self._viewers
