"""The routes that only a project's page has."""

from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, Any

from msgspec import Meta, Struct
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Route

from burstcal.asking.aiming import Table
from burstcal.errors import InputError
from burstcal.page.answer_list import Search, answer_list
from burstcal.page.gallery import Wanted
from burstcal.page.jobs import Estimating, Exporting
from burstcal.page.open_project import OpenProject
from burstcal.page.replies import Count, Name, Reply
from burstcal.page.server import GONE, body_of, query_of

Facts = dict[str, Any]

# A report has no script and fetches nothing, and only the page may frame it.
_REPORT_POLICY = (
    "default-src 'none'; img-src data:; style-src 'unsafe-inline'; frame-ancestors 'self'"
)


class _Nothing(Struct):
    pass


class _Named(Struct, forbid_unknown_fields=True):
    name: Name


class _Many(Struct, forbid_unknown_fields=True):
    answers: Annotated[dict[Count, Reply], Meta(min_length=1, max_length=1000)]


class _Merge(Struct, forbid_unknown_fields=True):
    old: Name
    new: Name


class _Deployments(Struct, forbid_unknown_fields=True):
    table: bytes


class _Aim(Struct, forbid_unknown_fields=True):
    species: list[Name]
    table: Table
    random: bool


def _set_labeller(project: OpenProject, given: _Named) -> Facts:
    if not (name := given.name.strip()) or not name.isprintable():
        raise InputError("A name is one line of text.")
    project.preferences.labeller = name
    return {"labeller": name}


def _look(project: OpenProject, wanted: Wanted) -> Facts:
    if (gallery := project.gallery()) is None:
        return {"preparing": True}
    return gallery.contents(wanted.site) | gallery.tiles(wanted)


def _answers(project: OpenProject, search: Search) -> Facts:
    found, gallery = answer_list(project.index, project.book, search), None
    with suppress(InputError):  # the first frames will do
        gallery = project.gallery()
    if gallery:
        entries = [each for each in found["answers"] if "row" in each and each["classes"]]
        pictures = gallery.pictures([(each["row"], each["classes"][0]) for each in entries])
        for entry, picture in zip(entries, pictures, strict=True):
            entry |= {name: picture[name] for name in ("kind", "frame", "still", "boxes")}
    return found


def _save_many(project: OpenProject, many: _Many) -> Facts:
    if not all(number in project for number in many.answers):
        raise HTTPException(404, GONE)
    if not project.save_many(many.answers, hinted=True):
        raise InputError("Some of these were answered in the meantime. Look at them again.")
    return {"revisions": {number: project.book.revision(number) for number in many.answers}}


def _update_results(project: OpenProject, options: Estimating) -> Facts:
    project.update_results(options)
    return project.publishing.state()


def _merge(project: OpenProject, merge: _Merge) -> Facts:
    project.merge(merge.old, merge.new)
    return {}


def _unmerge(project: OpenProject, given: _Named) -> Facts:
    project.unmerge(given.name)
    return {}


def _take_deployments(project: OpenProject, given: _Deployments) -> Facts:
    project.take_deployments(given.table)
    return {}


def _aim(project: OpenProject, aim: _Aim) -> Facts:
    project.aim(aim.species, aim.table, random_only=aim.random)
    return {}


def _file(request: Request) -> Response:
    place = f"{request.path_params['group']}/{request.path_params['name']}"
    if (path := request.app.state.rows.publishing.file(place)) is None:
        raise HTTPException(404)
    if path.suffix == ".html":
        policy = {"Content-Security-Policy": _REPORT_POLICY}
        return FileResponse(path, media_type="text/html", headers=policy)
    return FileResponse(path, media_type="application/octet-stream", filename=path.name)


def _route(method: str, name: str, kind: Any, act: Callable[[OpenProject, Any], Facts]) -> Route:
    async def endpoint(request: Request) -> Response:
        given = await body_of(request, kind) if method == "POST" else query_of(request, kind)
        return JSONResponse(await run_in_threadpool(act, request.app.state.rows, given))

    return Route(f"/api/{name}", endpoint, methods=[method])


PROJECT_ROUTES = (
    _route("GET", "progress", _Nothing, lambda project, _: project.progress()),
    _route("POST", "labeller", _Named, _set_labeller),
    _route("POST", "aim", _Aim, _aim),
    _route("GET", "look", Wanted, _look),
    _route("GET", "answers", Search, _answers),
    _route("POST", "answers", _Many, _save_many),
    _route("POST", "merge", _Merge, _merge),
    _route("POST", "unmerge", _Named, _unmerge),
    _route("POST", "deployments", _Deployments, _take_deployments),
    _route("GET", "results", _Nothing, lambda project, _: project.publishing.state()),
    _route("POST", "results", Estimating, _update_results),
    _route("POST", "exports", Exporting, lambda project, given: project.publishing.export(given)),
    Route("/results/{group}/{name}", _file),
)
