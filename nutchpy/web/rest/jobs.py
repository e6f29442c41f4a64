"""`/job`: the queue. A crawl's jobs run one at a time, in the order in which they came."""

import logging
import threading
from functools import partial
from typing import Any

from flask import Blueprint, Response, abort, jsonify, request

from nutchpy.web.rest.commands import Command
from nutchpy.web.rest.configs import DEFAULT, Configs
from nutchpy.web.rest.fields import posted
from nutchpy.web.rest.job import ACTIVE, ENDED, Job
from nutchpy.web.rest.root import ForbiddenError, RootFolder
from nutchpy.web.rest.seeds import SeedLists

log = logging.getLogger(__name__)

_MOST_WAITING = 1000
_MOST_REMEMBERED = 1000


class Jobs:
    def __init__(self, most_running: int) -> None:
        self._most_running = most_running
        self._jobs: dict[str, Job] = {}
        self._is_open = True
        self._changed = threading.Condition()

    def all(self) -> list[Job]:
        with self._changed:
            return list(self._jobs.values())

    def unfinished(self) -> list[Job]:
        return [job for job in self.all() if job.state not in ENDED]

    def get(self, job_id: str) -> Job:
        return self._jobs.get(job_id) or abort(404, f"there is no job {job_id}")

    def add(self, job: Job) -> None:
        with self._changed:
            if not self._is_open or len(self.unfinished()) >= _MOST_WAITING:
                abort(503, f"the server is stopping, or {_MOST_WAITING} jobs are waiting")
            for old in [other for other in self.all() if other.state in ENDED][:-_MOST_REMEMBERED]:
                del self._jobs[old.id]
            self._jobs[job.id] = job
            self._advance()

    def shut(self, force: bool) -> bool:
        """Take no more jobs, unless some are unfinished. `force` stops those."""
        with self._changed:
            if self.unfinished() and not force:
                return False
            if self._is_open:
                self._is_open = False
                for job in self.unfinished():
                    job.stop(at_once=False)
            return True

    def close(self) -> None:
        self.shut(force=True)
        try:
            with self._changed:
                self._changed.wait_for(lambda: not self.unfinished())
        finally:  # a second Ctrl-C
            for job in self.unfinished():
                job.stop(at_once=True)

    def _advance(self) -> None:
        jobs = self.unfinished()
        busy = {job.command.crawl for job in jobs if job.state in ACTIVE}
        for job in jobs:
            if len(busy) < self._most_running and job.command.crawl not in busy and job.claim():
                busy.add(job.command.crawl)
                threading.Thread(target=self._run, args=(job,), daemon=True).start()

    def _run(self, job: Job) -> None:
        try:
            job.run()
            log.info("%(id)s: %(state)s: %(msg)s", job.shown())
        finally:
            with self._changed:
                self._advance()
                self._changed.notify_all()


def job_routes(jobs: Jobs, configs: Configs, seeds: SeedLists, root: RootFolder) -> Blueprint:
    routes = Blueprint("job", __name__, url_prefix="/job")

    @routes.get("/")
    def listing() -> list[dict[str, Any]]:
        wanted = request.args.get("crawlId")
        return [job.shown() for job in jobs.all() if wanted in (None, job.crawl_id)]

    @routes.post("/create")
    def create() -> dict[str, Any]:
        body = posted()
        if body.text("jobClassName", ""):
            raise ForbiddenError("jobClassName: a client cannot name code to run")
        crawl_id, config_id = body.text("crawlId"), body.name("confId", DEFAULT)
        command = Command(body.text("type").upper(), crawl_id, body.part("args"), root, seeds)
        job = Job(
            command, crawl_id, config_id, partial(configs.settings, configs.params(config_id))
        )
        jobs.add(job)
        return job.shown()

    @routes.get("/<job_id>")
    def show(job_id: str) -> dict[str, Any]:
        return jobs.get(job_id).shown()

    @routes.get("/<job_id>/<any(stop, abort):how>")
    def stop(job_id: str, how: str) -> Response:
        return jsonify(jobs.get(job_id).stop(at_once=how == "abort"))

    return routes
