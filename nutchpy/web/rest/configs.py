"""`/config`: named sets of changes to the server's settings."""

import logging
import threading
import uuid
from typing import NoReturn

from flask import Blueprint, abort, request

from nutchpy.config.settings import Settings
from nutchpy.errors import InputError
from nutchpy.jobs.reports.properties import properties
from nutchpy.web.rest.fields import as_text, posted
from nutchpy.web.rest.policy import admitted, check_params, known_name
from nutchpy.web.rest.root import RootFolder

log = logging.getLogger(__name__)

DEFAULT = "default"


class Configs:
    def __init__(self, base: Settings, root: RootFolder) -> None:
        self._base = base
        self._root = root
        self._params: dict[str, dict[str, str]] = {DEFAULT: {}}
        self._lock = threading.Lock()

    def ids(self) -> list[str]:
        return sorted(self._params)

    def params(self, config_id: str) -> dict[str, str]:
        params = self._params.get(config_id)
        return _unknown(config_id) if params is None else params

    def settings(self, params: dict[str, str]) -> Settings:
        """Checked afresh at each use, since a link may have appeared."""
        return self._base.with_values(admitted(params, self._base, self._root), "params")

    def shown(self, config_id: str) -> dict[str, str]:
        """With secrets masked."""
        settings = self._base.with_values(self.params(config_id))
        return {item.name: item.value for item in properties(settings)}

    def create(self, config_id: str, params: dict[str, str], force: bool) -> None:
        with self._lock:
            if config_id in self._params and not force:
                raise InputError(f"the configuration {config_id} already exists; force replaces it")
            self._params[config_id] = self._checked(params)

    def update(self, config_id: str, name: str, value: str) -> None:
        with self._lock:
            self._params[config_id] = self.params(config_id) | self._checked({name: value})

    def delete(self, config_id: str) -> None:
        with self._lock:
            if config_id == DEFAULT:
                raise InputError("the default configuration cannot be deleted")
            if self._params.pop(config_id, None) is None:
                _unknown(config_id)

    def _checked(self, params: dict[str, str]) -> dict[str, str]:
        check_params(params, self._base, self._root)
        for name in params:
            if not known_name(name):
                log.warning("a client set %s, which has no effect", name)
        return {known_name(name) or name: value for name, value in params.items()}


def _unknown(config_id: str) -> NoReturn:
    abort(404, f"there is no configuration {config_id}")


def config_routes(configs: Configs) -> Blueprint:
    routes = Blueprint("config", __name__, url_prefix="/config")

    @routes.get("/")
    def ids() -> list[str]:
        return configs.ids()

    @routes.post("/create")
    def create() -> str:
        body = posted()
        config_id, params = body.name("configId", uuid.uuid4().hex[:8]), body.part("params")
        configs.create(config_id, {n: params.text(n) for n in params.values}, body.flag("force"))
        return config_id

    @routes.get("/<config_id>")
    def show(config_id: str) -> dict[str, str]:
        return configs.shown(config_id)

    @routes.delete("/<config_id>")
    def delete(config_id: str) -> tuple[str, int]:
        configs.delete(config_id)
        return "", 204

    @routes.get("/<config_id>/<name>")
    def show_one(config_id: str, name: str) -> tuple[str, int]:
        value = configs.shown(config_id).get(known_name(name) or name)
        return ("", 204) if value is None else (value, 200)

    @routes.put("/<config_id>/<name>")
    def update(config_id: str, name: str) -> str:
        value = as_text(request.get_data(as_text=True), "the value")
        configs.update(config_id, as_text(name, "the name"), value)
        return ""

    return routes
