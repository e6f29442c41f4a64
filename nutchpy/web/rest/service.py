"""Puts the REST service together, and answers `/admin`."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from flask import Blueprint, Flask, Response, request
from werkzeug.exceptions import HTTPException

from nutchpy.config.options.plugins import PLUGIN_FOLDERS
from nutchpy.config.options.rest import REST_JOBS
from nutchpy.errors import NutchError, StorageError
from nutchpy.jobs.context import Context
from nutchpy.web.rest.access import restrict
from nutchpy.web.rest.configs import Configs, config_routes
from nutchpy.web.rest.db import db_routes
from nutchpy.web.rest.fields import JsonFields
from nutchpy.web.rest.jobs import Jobs, job_routes
from nutchpy.web.rest.root import ForbiddenError, RootFolder
from nutchpy.web.rest.seeds import SeedLists, seed_routes


class _Answer(Response):
    default_mimetype = "text/plain"


@contextmanager
def rest_service(
    ctx: Context, folder: Path, is_local: bool, stop_serving: Callable[[], None]
) -> Iterator[Flask]:
    """A WSGI application. On leaving, unfinished jobs are stopped and waited for."""
    settings = ctx.settings
    root = RootFolder(folder, [*settings.conf_dirs, *map(Path, settings[PLUGIN_FOLDERS])])
    configs, seeds = Configs(settings, root), SeedLists(root)
    app = Flask(__name__, static_folder=None)
    app.response_class = _Answer
    app.url_map.strict_slashes = False
    restrict(app, settings, is_local)
    for kind in (HTTPException, NutchError, OSError):
        app.register_error_handler(kind, _failure)
    with closing(Jobs(settings[REST_JOBS])) as jobs:
        app.register_blueprint(_admin_routes(ctx.now(), configs, jobs, stop_serving))
        app.register_blueprint(config_routes(configs))
        app.register_blueprint(seed_routes(seeds))
        app.register_blueprint(job_routes(jobs, configs, seeds, root))
        app.register_blueprint(db_routes(ctx, configs, jobs, root))
        yield app


def _admin_routes(
    started: int, configs: Configs, jobs: Jobs, stop_serving: Callable[[], None]
) -> Blueprint:
    routes = Blueprint("admin", __name__, url_prefix="/admin")

    @routes.get("/")
    def status() -> dict[str, Any]:
        return {
            "startDate": started,
            "configuration": configs.ids(),
            "jobs": [job.shown() for job in jobs.all()],
            "runningJobs": [job.shown() for job in jobs.unfinished()],
        }

    @routes.get("/stop")
    def stop() -> str:
        if not jobs.shut(JsonFields(request.args.to_dict(), "the query").flag("force")):
            return "Jobs still running -- Cannot stop server now"
        stop_serving()
        return f"Stopping in server on port {request.environ['SERVER_PORT']}"

    return routes


def _failure(error: Exception) -> Response:
    if isinstance(error, HTTPException):
        headers = [pair for pair in error.get_headers() if pair[0] != "Content-Type"]
        return _Answer(error.description, error.code, headers)
    status = 500 if isinstance(error, StorageError | OSError) else 400
    text = str(error).encode(errors="replace")
    return _Answer(text, 403 if isinstance(error, ForbiddenError) else status)
