"""The web server: the page, a scene store's documents, and the controls of a live run."""

import asyncio
import json
import secrets
import time
from collections.abc import Callable
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import Receive, Scope, Send

from swarmrig.errors import BadInput
from swarmrig.files.toml_reading import validated
from swarmrig.view.address import Address
from swarmrig.view.commands import ViewCommand
from swarmrig.view.scene_store import SceneStore

_PAGE = Path(__file__).with_name("page")
_HEADERS = [
    ("Content-Security-Policy", "default-src 'self'; img-src data:; frame-ancestors 'none'; form-action 'none'"),
    ("X-Content-Type-Options", "nosniff"),
    ("Cache-Control", "no-store"),
]
_MAX_COMMAND_BYTES = 1 << 16
_HOLD_S, _LOOK_EVERY_S = 10.0, 0.02


class ViewServer:
    """Serves the page. `obey` passes a command on to the run; a replay has none."""

    def __init__(self, store: SceneStore, address: Address, obey: Callable[[ViewCommand], None] | None = None) -> None:
        self._store, self._address, self._obey = store, address, obey
        self._requests, self._was_opened = 0, False
        self._last_answer = -float("inf")
        routes = [
            Route("/api/mission", self._mission),
            Route("/api/scenes/{first:int}", self._scenes),
            Route("/api/details/{chunk:int}", self._details),
            Route("/api/control", self._control, methods=["POST"]),
            Mount("/", StaticFiles(directory=_PAGE, html=True)),
        ]
        self._app = Starlette(routes=routes)
        settings = uvicorn.Config(
            self, log_level="error", lifespan="off", ws="none", headers=_HEADERS, timeout_graceful_shutdown=1
        )
        self._uvicorn = uvicorn.Server(settings)

    def serve(self) -> None:
        """Until Ctrl-C or SIGTERM."""
        self._uvicorn.run([self._address.listener])

    @property
    def idle_s(self) -> float:
        return 0.0 if self._requests else time.monotonic() - self._last_answer

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if refusal := self._refusal(scope["path"], Headers(scope=scope)):
            return await PlainTextResponse(refusal, 403)(scope, receive, send)
        self._requests += 1
        try:
            return await self._app(scope, receive, send)
        finally:
            self._requests -= 1
            self._last_answer = time.monotonic()

    def _refusal(self, path: str, headers: Headers) -> str | None:
        host = headers.get("host", "")
        if host.partition(":")[0] not in ("127.0.0.1", "localhost"):  # any port, for the sake of SSH tunnels
            return "This view answers only as 127.0.0.1 or localhost."
        if headers.get("origin", f"http://{host}") != f"http://{host}":
            return "This view takes no requests from other origins."
        given, wanted = headers.get("authorization", "").encode(), f"Bearer {self._address.token}".encode()
        if path.startswith("/api/") and not secrets.compare_digest(given, wanted):
            return "The token is missing or wrong. Open the whole address that Swarmrig printed, with the part after #."
        return None

    async def _mission(self, request: Request) -> Response:
        if self._obey and not self._was_opened:  # once, as a run without controls reads its pipe only at the end
            self._obey(ViewCommand(do="look"))
        self._was_opened = True
        return _document(await run_in_threadpool(self._store.mission))

    async def _scenes(self, request: Request) -> Response:
        """Held back until there is a new tick, or a state other than the version `seen`."""
        store, first, deadline = self._store, request.path_params["first"], time.monotonic() + _HOLD_S
        while len(store) <= first and str(store.state["version"]) == request.query_params.get("seen"):
            if time.monotonic() > deadline or self._uvicorn.should_exit:
                break
            await asyncio.sleep(_LOOK_EVERY_S)
        return _document(await run_in_threadpool(store.scenes, first))

    def _details(self, request: Request) -> Response:
        if (chunk := request.path_params["chunk"]) >= self._store.chunk_count:
            return PlainTextResponse("The run has not come so far.", 404)
        return _document(self._store.details(chunk))

    async def _control(self, request: Request) -> Response:
        if self._obey is None or "summary" in self._store.state:
            return PlainTextResponse("This run is over.", 409)
        if not self._store.state["control"]["obeys"]:
            return PlainTextResponse("This view only watches.", 409)
        if int(request.headers.get("content-length", _MAX_COMMAND_BYTES)) >= _MAX_COMMAND_BYTES:
            return PlainTextResponse(f"A command states its length, which is under {_MAX_COMMAND_BYTES} bytes.", 413)
        try:
            command = validated(ViewCommand, json.loads(await request.body()), lambda _: "the command")
        except BadInput as error:
            return PlainTextResponse(str(error), 400)
        except (ValueError, RecursionError, ClientDisconnect):
            return PlainTextResponse("A command is a JSON object.", 400)
        self._obey(command)
        return Response(status_code=202)


def _document(zipped: bytes) -> Response:
    """The page unzips it itself, because it keeps most documents zipped."""
    return Response(zipped, media_type="application/gzip")
