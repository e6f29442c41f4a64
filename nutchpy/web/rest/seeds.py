"""`/seed`: lists of URLs, written to files for INJECT."""

import time
import uuid
from dataclasses import dataclass, field
from typing import Any

from flask import Blueprint

from nutchpy.errors import InputError
from nutchpy.jobs.shared.outputs import write_dump
from nutchpy.web.rest.fields import JsonFields, posted
from nutchpy.web.rest.root import RootFolder


@dataclass(frozen=True)
class SeedLists:
    root: RootFolder
    _lists: dict[str, dict[str, Any]] = field(default_factory=dict)

    def create(self, name: str, urls: list[str]) -> str:
        if not urls or any(len(url.splitlines()) != 1 for url in urls):
            raise InputError('seedUrls: expected a list of {"url": ...}, each of one line')
        folder = f"seedFiles/seed-{time.time_ns() // 1_000_000}-{uuid.uuid4().hex[:6]}"
        write_dump(self.root.path(folder, "seedUrls"), (f"{url}\n" for url in urls), "urls")
        seeds = [{"url": url} for url in urls]
        self._lists[name] = {"name": name, "seedFilePath": folder, "seedUrls": seeds}
        return folder

    def folder(self, name: str) -> str:
        if name not in self._lists:
            raise InputError(f"seedName: there is no seed list {name}")
        return str(self._lists[name]["seedFilePath"])

    def shown(self) -> dict[str, dict[str, Any]]:
        return dict(self._lists)


def seed_routes(seeds: SeedLists) -> Blueprint:
    routes = Blueprint("seed", __name__, url_prefix="/seed")
    routes.add_url_rule("/", view_func=seeds.shown)

    @routes.post("/create")
    def create() -> str:
        body = posted()
        urls = [JsonFields(item, "seedUrls").text("url") for item in body.items("seedUrls")]
        return seeds.create(body.text("name", ""), urls)

    return routes
