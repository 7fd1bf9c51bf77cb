"""The list of runs, and each run's page."""

from typing import Annotated, Literal, get_args
from urllib.parse import quote, urlencode

from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import RedirectResponse

from attractor.server.archive.archive import Filters
from attractor.server.archive.rows import State
from attractor.server.desk import LONGEST_ANSWER
from attractor.server.guard import AtDesk
from attractor.server.pages.page import Page, page

PAGE_SIZE = 50
SUBMITTED = "API"
"""Stands in the place of a repository's name, which always has a slash."""

_Words = Annotated[str, Query(max_length=300, pattern=r"^[^\x00]*$")]

router = APIRouter(route_class=Page, include_in_schema=False)


@router.get("/runs")
def runs(
    request: Request,
    desk: AtDesk,
    repository: _Words = "",
    pipeline: _Words = "",
    state: State | Literal[""] = "",
    q: _Words = "",
    before: Annotated[str, Query(pattern=r"^([0-9]{1,12}(\.[0-9]{1,9})?-[0-9a-z]+)?$")] = "",
) -> Response:
    chosen = {"repository": repository.strip(), "pipeline": pipeline, "state": state, "q": q}
    began, _, last = before.partition("-")
    named = "" if chosen["repository"].upper() == SUBMITTED else chosen["repository"] or None
    filters = Filters(named, pipeline, state, q, (float(began), last) if before else None)
    found = desk.archive.runs(filters, PAGE_SIZE + 1)
    shown, kept = found[:PAGE_SIZE], {name: value for name, value in chosen.items() if value}
    onward = found[PAGE_SIZE:] and kept | {"before": f"{shown[-1].began!r}-{shown[-1].id}"}
    return page(
        request,
        "runs.html",
        runs=shown,
        chosen=chosen,
        repositories=[name or SUBMITTED for name in desk.archive.names("repository")],
        pipelines=desk.archive.names("pipeline"),
        states=get_args(State),
        newest=f"/runs?{urlencode(kept)}" if before else "",
        older=f"/runs?{urlencode(onward)}" if onward else "",
    )


@router.get("/runs/{id}")
def run(id: str, request: Request, desk: AtDesk, seen: str = "") -> Response:
    """The page's script asks again and again, with the version that it has `seen`."""
    found = desk.find(id)
    if seen == (version := f"{found.revision}-{found.state}"):
        return Response(status_code=204)
    with desk.opened(found) as opened:
        home = found.repository and f"{request.app.state.github}/{quote(found.repository)}"
        return page(
            request,
            "run_page.html",
            it=found,
            home=home,
            longest=LONGEST_ANSWER,
            version=version,
            **opened._asdict(),
        )


@router.get("/runs/{id}/stage")
def stage(
    id: str, request: Request, desk: AtDesk, path: Annotated[str, Query(pattern=r"^[^\x00]+$")]
) -> Response:
    found = desk.find(id)
    with desk.opened(found, path) as (story, _, cut, _):
        if not story or not (row := next((row for row in story.every_row if row.twig.path == path), None)):
            raise HTTPException(404, "The run has no such stage.")
        return page(request, "stage_page.html", it=found, story=story, twig=row.twig, cut=cut)


@router.post("/runs/{id}/answer")
async def answer(id: str, request: Request, desk: AtDesk) -> Response:
    form = await request.form()
    key, text = str(form.get("question", "")), str(form.get("choice") or form.get("text", ""))
    by, free = request.state.holder.name, not form.get("choice")
    await run_in_threadpool(lambda: desk.answer(desk.find(id), key, text, by, free))
    return RedirectResponse(f"/runs/{id}", 303)


@router.post("/runs/{id}/cancel")
def cancel(id: str, request: Request, desk: AtDesk) -> Response:
    desk.cancel(desk.find(id), request.state.holder.name)
    return RedirectResponse(f"/runs/{id}", 303)
