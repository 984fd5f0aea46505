"""The labelling page's routes. They are private to the page, and may change in any release."""

import secrets
from pathlib import Path

import msgspec
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from burstcal.errors import InputError
from burstcal.labelling import media
from burstcal.labelling.guard import Guard
from burstcal.labelling.open_sheet import OpenSheet, Reply

MOST_REQUEST_BYTES = 256 * 1024
_STATIC = Path(__file__).with_name("static")
# Stated here, since the Windows registry may call JavaScript plain text.
_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css"}


def create_app(open_sheet: OpenSheet, port: int) -> Starlette:
    token = secrets.token_urlsafe(24)
    app = Starlette(
        routes=[
            Route("/", _static),
            Route("/static/{name}", _static),
            Route("/api/sheet", _sheet),
            Route("/api/rows/{row:int}", _row),
            Route("/api/rows/{row:int}", _answer, methods=["POST"]),
            Route("/media/{launch}/{row:int}/{frame:int}/{size}", _media),
        ],
        middleware=[Middleware(Guard, port=port, token=token)],
        exception_handlers={
            InputError: _refusal,
            msgspec.DecodeError: _refusal,
            UnicodeError: _refusal,
        },
    )
    app.state.open_sheet, app.state.token = open_sheet, token
    return app


def _static(request: Request) -> Response:
    name = request.path_params.get("name", "index.html")
    path = next((path for path in _STATIC.iterdir() if path.name == name), None)
    if path is None:
        raise HTTPException(404)
    return FileResponse(path, media_type=_TYPES[path.suffix])


def _sheet(request: Request) -> Response:
    return JSONResponse(
        request.app.state.open_sheet.overview() | {"token": request.app.state.token}
    )


def _row(request: Request) -> Response:
    return JSONResponse(request.app.state.open_sheet.row(_index(request)))


async def _answer(request: Request) -> Response:
    open_sheet, index, body = request.app.state.open_sheet, _index(request), b""
    async for chunk in request.stream():
        body += chunk
        if len(body) > MOST_REQUEST_BYTES:
            raise HTTPException(413)
    saved = await run_in_threadpool(open_sheet.save, index, msgspec.json.decode(body, type=Reply))
    return JSONResponse(await run_in_threadpool(open_sheet.row, index), 200 if saved else 409)


def _media(request: Request) -> Response:
    size = request.path_params["size"]
    path = request.app.state.open_sheet.file(_index(request), request.path_params["frame"])
    if path is None or size not in media.SIDES:
        return PlainTextResponse("not found", 404)
    if playable := media.PLAYABLE.get(path.suffix.lower()):
        return FileResponse(path, media_type=playable)
    try:
        # The address names this launch, so a cached image is never one of another sheet.
        return Response(
            media.rendered(path, size),
            headers={"Cache-Control": "private, max-age=3600"},
            media_type="image/jpeg",
        )
    except media.UnreadableError as error:
        return PlainTextResponse(str(error), 422)


def _index(request: Request) -> int:
    if request.path_params["row"] >= len(request.app.state.open_sheet):
        raise HTTPException(404)
    return int(request.path_params["row"])


def _refusal(request: Request, error: Exception) -> Response:
    return PlainTextResponse(str(error), 400)
