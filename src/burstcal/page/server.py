"""The page over HTTP: its own files, its routes, the user's media, and the downloads."""

from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import quote, unquote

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
from burstcal.page.faults import fault_of
from burstcal.page.guard import Guard, Tokens
from burstcal.page.launch import Launch
from burstcal.page.replies import Count
from burstcal.page.routes import READS, WRITES, Act

_MOST_BYTES, _MOST_BYTES_OF_A_TABLE = 2**20, 28 * 2**20  # that is 20 MB, in base 64
_MORE_SECONDS = 3
_STATIC = Path(__file__).with_name("static")
# Stated here, since the Windows registry may call JavaScript plain text.
_TYPES = {
    ".html": "text/html",
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
}
# A report has no script and fetches nothing, and only the page may frame it.
_REPORT_POLICY = (
    "default-src 'none'; img-src data:; style-src 'unsafe-inline'; frame-ancestors 'self'"
)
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


def create_app(launch: Launch, port: int, tokens: Tokens) -> Starlette:
    app = Starlette(
        routes=[
            Route("/", _static),
            Route("/static/{name}", _static),
            Route("/media/{launch}/{row:int}/{frame:int}/{size}", _media),
            Route("/api/rows/{row:int}", _row),
            Route("/api/looks/{row:int}", _looks),
            Route("/results/{key}/{name:path}", _result_file),
            Route("/downloads/{key}", _download),
            *(_route("GET", name, *each) for name, each in READS.items()),
            *(_route("POST", name, *each) for name, each in WRITES.items()),
        ],
        middleware=[Middleware(Guard, port=port, tokens=tokens)],
        exception_handlers=dict.fromkeys((InputError, msgspec.DecodeError, UnicodeError), _refusal),
    )
    app.state.launch = launch
    return app


def _route(method: str, name: str, kind: type, act: Act) -> Route:
    async def endpoint(request: Request) -> Response:
        most = _MOST_BYTES_OF_A_TABLE if name == "tables" else _MOST_BYTES
        given = await _body(request, kind, most) if method == "POST" else _query(request, kind)
        labeller = unquote(request.headers.get("x-labeller", ""))
        facts = await run_in_threadpool(act, _launch(request), labeller, given)
        return JSONResponse(facts or {})

    return Route(f"/api/{name}", endpoint, methods=[method])


async def _body(request: Request, kind: type, most: int) -> Any:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > most:
            raise HTTPException(413, "That is more than the page takes at once.")
    return msgspec.json.decode(body, type=kind, strict=False)


def _query(request: Request, kind: type) -> Any:
    return msgspec.convert(dict(request.query_params), kind, strict=False)


def _launch(request: Request) -> Launch:
    launch: Launch = request.app.state.launch
    return launch


def _number(request: Request) -> int:
    if request.path_params["row"] not in _launch(request).work.bursts:
        raise HTTPException(404, "That burst is not in the survey as it is now. Reload the page.")
    return int(request.path_params["row"])


def _static(request: Request) -> Response:
    name = request.path_params.get("name", "index.html")
    path = next((path for path in _STATIC.iterdir() if path.name == name), None)
    if path is None:
        raise HTTPException(404)
    return FileResponse(path, media_type=_TYPES[path.suffix])


def _row(request: Request) -> Response:
    bursts = _launch(request).work.bursts
    return JSONResponse(bursts.view(_number(request), hinted="how" in request.query_params))


def _looks(request: Request) -> Response:
    return JSONResponse(_launch(request).work.looks_at(_number(request)))


def _media(request: Request) -> Response:
    bursts, number = _launch(request).work.bursts, _number(request)
    frame, size = request.path_params["frame"], request.path_params["size"]
    files, asked = bursts.files(number), _query(request, _Picture)
    path = bursts.media.path(files[frame]) if frame < len(files) else None
    if path is None or size not in media.SIDES:
        return PlainTextResponse("not found", 404)
    if asked.sound and (window := bursts.window(number)):
        window = window.widened(_MORE_SECONDS) if asked.wider else window
        if asked.sound == "clip":
            return Response(sound.clip(path, window), media_type="audio/wav")
        return Response(sound.spectrogram(path, window), media_type="image/png")
    if (playable := media.PLAYABLE.get(path.suffix.lower())) and asked.still is None:
        return FileResponse(path, media_type=playable)
    box = asked.left, asked.top, asked.width, asked.height
    try:
        jpeg = media.rendered(path, size, still=asked.still or 0, box=box)
    except media.UnreadableError as error:
        return PlainTextResponse(str(error), 422)
    return Response(
        jpeg, headers={"Cache-Control": "private, max-age=3600"}, media_type="image/jpeg"
    )


def _result_file(request: Request) -> Response:
    key, name = request.path_params["key"], request.path_params["name"]
    if (found := _launch(request).publishing.file(key, name)) is None:
        raise HTTPException(404)
    saved_as, content = found
    if isinstance(content, Path):
        return _attachment(content, saved_as)
    if name.endswith(".html") and "save" not in request.query_params:
        policy = {"Content-Security-Policy": _REPORT_POLICY}
        return Response(content, media_type="text/html", headers=policy)
    headers = {"Content-Disposition": f"attachment; filename*=utf-8''{quote(saved_as)}"}
    return Response(content, media_type="application/octet-stream", headers=headers)


def _download(request: Request) -> Response:
    if (made := _launch(request).publishing.download(request.path_params["key"])) is None:
        raise HTTPException(404)
    return _attachment(made.path, made.name)


def _attachment(path: Path, name: str) -> Response:
    if not path.is_file():
        raise HTTPException(404)
    return FileResponse(path, media_type="application/octet-stream", filename=name)


def _refusal(request: Request, error: Exception) -> Response:
    refusal = (
        error if isinstance(error, InputError) else InputError(f"That cannot be used: {error}.")
    )
    return JSONResponse(fault_of(refusal), 400)
