"""Adds the pages and the API to the server."""

import threading
from collections.abc import Mapping

from fastapi import FastAPI

from attractor.github.access import addresses
from attractor.server.access import Holders
from attractor.server.api import routes as api
from attractor.server.archive import Archive
from attractor.server.desk import Desk, Enqueue
from attractor.server.pages import runs, session, spending


def open_doors(app: FastAPI, archive: Archive, environment: Mapping[str, str], enqueue: Enqueue) -> None:
    """Raises a fault if a token can't be used. Setting `app.state.stopping` ends the streams of events."""
    app.state.stopping = threading.Event()
    app.state.holders = Holders.read(environment)
    app.state.desk = Desk(archive, enqueue)
    app.state.github = addresses(environment)[0].removesuffix("/api/v3").replace("://api.", "://", 1)
    for router in (api.router, session.router, runs.router, spending.router):
        app.include_router(router)
