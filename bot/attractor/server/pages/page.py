"""What every page shares: its visitor, its guard against other sites, and its templates."""

from pathlib import Path
from urllib.parse import urlencode

from fastapi import HTTPException, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from attractor.server.access import same
from attractor.server.guard import Guarded, holders_of
from attractor.views.page.html import render

COOKIE = "attractor_session"

_TEMPLATES = Path(__file__).with_name("templates")


def page(request: Request, name: str, status: int = 200, **values: object) -> HTMLResponse:
    holder = getattr(request.state, "holder", None)
    proof = holder.signed("form", request.cookies[COOKIE]) if holder else ""
    shared = {"holder": holder, "proof": proof, "path": request.url.path}
    return HTMLResponse(render(name, _TEMPLATES, **shared, **values), status)


class OpenPage(Guarded):
    """One that needs no session."""

    async def admit(self, request: Request) -> None:
        if request.method == "POST" and _from_elsewhere(request):
            raise HTTPException(403, "That form was sent from another site, so nothing was done.")

    def refusal(self, request: Request, status: int, message: str) -> Response:
        if status == 401:
            back = (
                f"{request.url.path}?{request.url.query}".rstrip("?") if request.method == "GET" else "/runs"
            )
            return RedirectResponse(f"/login?{urlencode({'next': back})}", 303)
        return page(request, "refusal.html", status, message=message, run=request.path_params.get("id"))


class Page(OpenPage):
    async def admit(self, request: Request) -> None:
        await super().admit(request)
        session = request.cookies.get(COOKIE, "")
        if (holder := holders_of(request).of_session(session)) is None:
            raise HTTPException(401)
        request.state.holder = holder
        if request.method == "POST":
            if not same(str((await request.form()).get("proof")), holder.signed("form", session)):
                raise HTTPException(
                    403, "That form is out of date, so nothing was done. Load its page again."
                )
            if not holder.may_act and request.url.path != "/logout":
                raise HTTPException(403, "Your token may only read, so nothing was done.")


def _from_elsewhere(request: Request) -> bool:
    """Browsers send the first header only to secure sites and to localhost."""
    if site := request.headers.get("Sec-Fetch-Site"):
        return site not in ("same-origin", "none")
    origin = request.headers.get("Origin")
    return origin is not None and origin.partition("://")[2] != request.headers.get("Host")
