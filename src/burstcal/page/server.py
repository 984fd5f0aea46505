"""The routes for labelling, which a sheet and a project share."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Protocol, TypeVar

import msgspec
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from burstcal.errors import InputError
from burstcal.page import media, sound
from burstcal.page.guard import Guard, Tokens
from burstcal.page.media_folder import MediaFolder
from burstcal.page.replies import Count, Reply

Body = TypeVar("Body")

MOST_REQUEST_BYTES = 256 * 1024
GONE = "That burst is not in the survey as it is now. Reload the page."
_MORE_SECONDS = 3
_STATIC = Path(__file__).with_name("static")
# Stated here, since the Windows registry may call JavaScript plain text.
_TYPES = {
    ".html": "text/html",
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
}


class Rows(Protocol):
    """Sequences to label, each known to the page by a number."""

    @property
    def media(self) -> MediaFolder: ...
    def __contains__(self, index: int, /) -> bool: ...
    def overview(self) -> dict[str, Any]: ...
    def row(self, index: int, /, *, hinted: bool) -> dict[str, Any]: ...
    def save(self, index: int, reply: Reply, /, *, hinted: bool) -> bool: ...
    def files(self, index: int, /) -> list[str]: ...
    def window(self, index: int, /) -> sound.Window | None: ...


def create_app(rows: Rows, port: int, tokens: Tokens, more: Sequence[Route] = ()) -> Starlette:
    app = Starlette(
        routes=[
            Route("/", _static),
            Route("/static/{name}", _static),
            Route("/api/sheet", _sheet),
            Route("/api/rows/{row:int}", _row),
            Route("/api/rows/{row:int}", _answer, methods=["POST"]),
            Route("/media/{launch}/{row:int}/{frame:int}/{size}", _media),
            *more,
        ],
        middleware=[Middleware(Guard, port=port, tokens=tokens)],
        exception_handlers={
            InputError: _refusal,
            msgspec.DecodeError: _refusal,
            UnicodeError: _refusal,
        },
    )
    app.state.rows = rows
    return app


async def body_of(request: Request, kind: type[Body]) -> Body:
    body = b""
    async for chunk in request.stream():
        body += chunk
        if len(body) > MOST_REQUEST_BYTES:
            raise HTTPException(413)
    return msgspec.json.decode(body, type=kind)


def query_of(request: Request, kind: type[Body]) -> Body:
    return msgspec.convert(dict(request.query_params), kind, strict=False)


def _static(request: Request) -> Response:
    name = request.path_params.get("name", "index.html")
    path = next((path for path in _STATIC.iterdir() if path.name == name), None)
    if path is None:
        raise HTTPException(404)
    return FileResponse(path, media_type=_TYPES[path.suffix])


def _sheet(request: Request) -> Response:
    return JSONResponse(request.app.state.rows.overview())


def _row(request: Request) -> Response:
    return JSONResponse(request.app.state.rows.row(_index(request), hinted=_hinted(request)))


async def _answer(request: Request) -> Response:
    rows, index, reply = request.app.state.rows, _index(request), await body_of(request, Reply)

    def save() -> Response:
        saved = rows.save(index, reply, hinted=_hinted(request))
        return JSONResponse(rows.row(index, hinted=_hinted(request)), 200 if saved else 409)

    return await run_in_threadpool(save)


def _hinted(request: Request) -> bool:
    """The row was opened from a view that shows what it may hold."""
    return "how" in request.query_params


_Share = Annotated[float, msgspec.Meta(ge=0, le=1)]


class _Picture(msgspec.Struct):
    still: Count | None = None  # of a video
    sound: Literal["clip", "picture"] | None = None  # of a window of a recording
    wider: bool = False
    # A box to crop around
    left: _Share = 0
    top: _Share = 0
    width: _Share = 1
    height: _Share = 1


def _media(request: Request) -> Response:
    rows, size = request.app.state.rows, request.path_params["size"]
    frame = request.path_params["frame"]
    files, asked = rows.files(_index(request)), query_of(request, _Picture)
    path = rows.media.path(files[frame]) if frame < len(files) else None
    if path is None or size not in media.SIDES:
        return PlainTextResponse("not found", 404)
    if asked.sound and (window := rows.window(_index(request))):
        window = window.widened(_MORE_SECONDS) if asked.wider else window
        if asked.sound == "clip":
            return Response(sound.clip(path, window), media_type="audio/wav")
        return Response(sound.spectrogram(path, window), media_type="image/png")
    if (playable := media.PLAYABLE.get(path.suffix.lower())) and asked.still is None:
        return FileResponse(path, media_type=playable)
    try:
        # The address names this launch, so a cached image is never one of another sheet.
        return Response(
            media.rendered(
                path,
                size,
                still=asked.still or 0,
                box=(asked.left, asked.top, asked.width, asked.height),
            ),
            headers={"Cache-Control": "private, max-age=3600"},
            media_type="image/jpeg",
        )
    except media.UnreadableError as error:
        return PlainTextResponse(str(error), 422)


def _index(request: Request) -> int:
    if request.path_params["row"] not in request.app.state.rows:
        raise HTTPException(404, GONE)
    return int(request.path_params["row"])


def _refusal(request: Request, error: Exception) -> Response:
    return PlainTextResponse(str(error), 400)
