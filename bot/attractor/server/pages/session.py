"""Signing in, and the files that the pages load."""

import re
from hashlib import sha256
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Form, HTTPException, Request, Response
from fastapi.responses import RedirectResponse

from attractor.server.access import SESSION_SECONDS
from attractor.server.guard import holders_of
from attractor.server.pages.page import COOKIE, OpenPage, Page, page
from attractor.views.page.html import styles

_STATIC = Path(__file__).with_name("static")
_TYPES = {"site.css": "text/css", "live.js": "text/javascript", "icon.svg": "image/svg+xml"}
_OWN_PAGE = re.compile(r"/(runs|spending)([/?][!-~]*)?")

router = APIRouter(route_class=OpenPage, include_in_schema=False)


@router.get("/")
def home() -> Response:
    return RedirectResponse("/runs", 303)


@router.get("/login")
def ask_for_a_token(request: Request, next: str = "") -> Response:
    holders_of(request)
    return page(request, "login.html", next=next, wrong=False)


@router.post("/login")
def sign_in(
    request: Request, token: Annotated[str, Form()] = "", next: Annotated[str, Form()] = ""
) -> Response:
    if (holder := holders_of(request).of_token(token)) is None:
        return page(request, "login.html", 401, next=next, wrong=True)
    response = RedirectResponse(next if _OWN_PAGE.fullmatch(next) else "/runs", 303)
    # Behind a proxy that ends TLS, only the browser's own word says that the site is secure.
    secure = request.url.scheme == "https" or request.headers.get("Origin", "").startswith("https:")
    response.set_cookie(
        COOKIE, holder.session(), SESSION_SECONDS, secure=secure, httponly=True, samesite="lax"
    )
    return response


def sign_out() -> Response:
    response = RedirectResponse("/login", 303)
    response.delete_cookie(COOKIE)
    return response


router.add_api_route("/logout", sign_out, methods=["POST"], route_class_override=Page)


@router.get("/static/{name}")
def static(name: str, request: Request) -> Response:
    if name not in _TYPES:
        raise HTTPException(404, "There is no such file.")
    text = (styles("colours", "graph", "page") if name == "site.css" else "") + (_STATIC / name).read_text(
        "utf-8"
    )
    headers = {"ETag": f'"{sha256(text.encode()).hexdigest()[:16]}"', "Cache-Control": "no-cache"}
    if request.headers.get("If-None-Match") == headers["ETag"]:
        return Response(status_code=304, headers=headers)
    return Response(text, headers=headers, media_type=_TYPES[name])
