"""Takes a person through making the App: a page on this machine, one click on GitHub, and two files."""

import asyncio
import hmac
import json
import os
import secrets
import shlex
import socket
from dataclasses import dataclass, field
from html import escape
from pathlib import Path
from tempfile import TemporaryFile

import uvicorn
from fastapi import FastAPI, Response
from fastapi.responses import HTMLResponse, PlainTextResponse, RedirectResponse

from attractor.github.manifest import Created, convert, form_address, manifest
from attractor.record.faults import Fault
from attractor.record.templates import Templates

_templates = Templates(__file__, html=escape, shell=lambda value: shlex.quote(str(value)))
_PRIVATE = {"Cache-Control": "no-store", "Referrer-Policy": "no-referrer", "X-Frame-Options": "DENY"}


@dataclass
class Registration:
    name: str
    webhook_url: str
    organisation: str | None
    public: bool
    api_url: str
    directory: Path
    _state: str = field(default_factory=lambda: secrets.token_urlsafe(24))
    _origin: str = ""

    @property
    def key_file(self) -> Path:
        return self.directory / "app.pem"

    @property
    def variables_file(self) -> Path:
        return self.directory / "app.env"

    def listen(self, port: int) -> socket.socket:
        """GitHub gives the key only once, so this first makes sure that it can be kept."""
        self.directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        for file in filter(os.path.lexists, (self.key_file, self.variables_file)):
            raise Fault(f"{file} exists, and may be another App's. Move it, or name another --directory.")
        TemporaryFile(dir=self.directory).close()
        try:
            listener = socket.create_server(("127.0.0.1", port))
        except OSError as error:
            raise Fault(
                f"Port {port} can't be used ({os.strerror(error.errno or 0)}). Name another --port."
            ) from None
        self._origin = f"http://127.0.0.1:{listener.getsockname()[1]}"
        return listener

    def instructions(self) -> str:
        return _templates.render("app_begin", origin=self._origin, state=self._state)

    async def complete(self, listener: socket.socket) -> str:
        """Serves until the App is made. Gives what to do next."""
        pages, made = FastAPI(openapi_url=None), list[Created]()
        server = uvicorn.Server(uvicorn.Config(pages, log_level="warning", lifespan="off"))

        @pages.get("/")
        async def form(state: str = "") -> Response:
            return self._refusal(state) or HTMLResponse(self._form(), headers=_PRIVATE)

        @pages.get("/created")
        async def created(state: str = "", code: str = "") -> Response:
            if refusal := self._refusal(state):
                return refusal
            try:
                app = await convert(self.api_url, code)
                await asyncio.to_thread(self._keep, app)
            except (Fault, OSError) as error:
                return PlainTextResponse(str(error), 502)
            made.append(app)
            server.should_exit = True
            return RedirectResponse(f"{app.page}/installations/new", 303, _PRIVATE)

        await server.serve([listener])
        if not made:
            raise Fault("Interrupted before the App was made.")
        return _templates.render("app_made", app=made[0], files=self)

    def _refusal(self, state: str) -> Response | None:
        """Any page in the browser, and any user of this machine, can send a request here."""
        if hmac.compare_digest(state.encode(), self._state.encode()):
            return None
        return PlainTextResponse("Open the whole address that `attractor create-app` printed.", 403)

    def _form(self) -> str:
        described = manifest(self.name, self.webhook_url, f"{self._origin}/created", self.public)
        action = f"{form_address(self.api_url, self.organisation)}?state={self._state}"
        return _templates.render("app_form", action=action, manifest=json.dumps(described), wanted=self)

    def _keep(self, app: Created) -> None:
        variables = _templates.render("app_variables", app=app, files=self, api_url=self.api_url)
        for file, text in ((self.key_file, app.key), (self.variables_file, f"{variables}\n")):
            with os.fdopen(os.open(file, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as opened:
                opened.write(text)
