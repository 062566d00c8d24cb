"""Puts the routes and the page's files together, and turns failures into answers."""

import mimetypes
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.gzip import GZipMiddleware
from fastapi.staticfiles import StaticFiles

from monitor.config import ThemeSettings
from monitor.errors import MissingDatabase, MonitorError, UsageError
from monitor.web import api, labels, probes
from monitor.web.replies import COMPONENTS, Problem, Schema, described, problem

PAGE = Path(__file__).with_name("page")
FAILURES: dict[int | str, Schema] = {
    "4XX": described(Problem, "400: a bad parameter. 401, 403: no access. 404: no database yet."),
    503: described(Problem, "The database cannot be read."),
}


def create_app(location: str, themes: Sequence[ThemeSettings], writable: bool) -> FastAPI:
    """It has no access rules of its own: `server.dashboard` puts a Guard around it."""
    app = FastAPI(
        title="Sentiment monitor",
        version=version("sentiment-monitor"),
        docs_url=None,  # both of these pages load their scripts from a CDN
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
        exception_handlers={MonitorError: _failed, RequestValidationError: _invalid},
    )
    app.state.location, app.state.themes = location, themes
    app.state.writable = writable
    app.add_middleware(GZipMiddleware, compresslevel=1)
    app.include_router(api.router, prefix="/api", responses=FAILURES)
    app.include_router(labels.router, prefix="/api", responses=FAILURES)
    app.include_router(probes.router)

    mimetypes.add_type("text/javascript", ".js")  # Windows may have it down as plain text
    app.mount("/", StaticFiles(directory=PAGE, html=True))
    app.openapi().setdefault("components", {}).setdefault("schemas", {}).update(COMPONENTS)
    return app


async def _failed(_request: Request, error: MonitorError) -> Response:
    status = {UsageError: 400, MissingDatabase: 404}.get(type(error), 503)
    return problem(status, str(error))


async def _invalid(_request: Request, error: RequestValidationError) -> Response:
    fault = error.errors()[0]
    place, *names = fault["loc"]
    name, cause = next((each for each in names if isinstance(each, str)), place), fault["msg"]
    if fault["type"] == "extra_forbidden":
        return problem(400, f"unknown parameter {name!r}: /openapi.json lists those there are")
    return problem(400, f"{name}: {cause[0].lower()}{cause[1:]}")
