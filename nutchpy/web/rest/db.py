"""`/db`: what a crawldb knows, and what this server's jobs have fetched."""

import json
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from flask import Blueprint, Response, abort, jsonify, request, send_file

from nutchpy.config.setting import choice, integer, number
from nutchpy.jobs import readdb
from nutchpy.jobs.context import Context
from nutchpy.jobs.shared.expressions.conditions import crawldb_condition
from nutchpy.jobs.shared.outputs import PART
from nutchpy.model.javatext import java_float
from nutchpy.model.layouts import all_metadata
from nutchpy.model.status import DB_STATUSES, Status
from nutchpy.plugins.registry import Plugins
from nutchpy.storage.segment import DATA, Segment, scan_part
from nutchpy.storage.sql import open_sql, sql_budget
from nutchpy.web.rest.configs import DEFAULT, Configs
from nutchpy.web.rest.fields import JsonFields, posted
from nutchpy.web.rest.jobs import Jobs
from nutchpy.web.rest.root import RootFolder

_TYPE = choice("type", "", "", "stats", "url", "dump", "topN")
_FORMAT = choice("format", "normal", "", "normal", "csv", "json")
_STATUS = choice("status", "", "", *(status.label for status in DB_STATUSES))
_RETRY = integer("retry", 0, "", maximum=2**31)
_SAMPLE = number("sample", 1, "", maximum=1)
_COUNT = integer("nnn", 10, "")
_LOWEST = number("min", 0, "", -3e38, 3e38)
_FROM, _TO = (integer(name, 0, "", maximum=2**62) for name in ("from", "to"))


def db_routes(server: Context, configs: Configs, jobs: Jobs, root: RootFolder) -> Blueprint:
    routes = Blueprint("db", __name__, url_prefix="/db")

    @routes.post("/crawldb")
    def query() -> Response:
        body = posted()
        kind, args = body.parsed(_TYPE), body.part("args")
        crawldb = root.path(Path(body.text("crawlId"), "crawldb"), "crawlId")
        settings = configs.settings(configs.params(body.name("confId", DEFAULT)))
        ctx = replace(server, plugins=Plugins(settings))
        if kind == "stats":
            args.require_only(["sort"])
            return jsonify(_stats(readdb.stats(ctx, crawldb, by_host=args.flag("sort"))))
        if kind == "url":
            args.require_only(["url"])
            return jsonify(_record(ctx, crawldb, args.text("url")))
        with tempfile.TemporaryDirectory(prefix="nutchpy-") as scratch:
            out = Path(scratch, "out")
            if "out_dir" in args:
                out = root.path(args.text("out_dir"), "out_dir")
            (_dump if kind == "dump" else _top)(ctx, crawldb, out, args)
            return send_file(out / PART, "application/octet-stream")  # opened before it goes

    @routes.get("/fetchdb")
    def fetched() -> Response:
        span = JsonFields(request.args.to_dict(), "the query")
        first, last = max(1, span.parsed(_FROM)), span.parsed(_TO)
        names = {job.words[1] for job in jobs.all() if job.words[:1] == ["fetch"]}
        segments = (Segment(root.path(name, "segment")) for name in names)
        query = f"""
            SELECT url, outlink_urls, outlink_anchors
            FROM {scan_part(DATA, filter(Segment.exists, segments))} ORDER BY fetch_time, url
            LIMIT {max(0, last - first + 1) if last else "ALL"} OFFSET {first - 1}"""
        return Response(_nodes(server, query), mimetype="application/json")

    return routes


def _stats(stats: readdb.Stats) -> dict[str, Any]:
    statuses: dict[str, dict[str, Any]] = {}
    for status, count in stats.statuses.items():
        shown = statuses[f"{status:d}"] = {"statusValue": status.label, "count": str(count)}
        if hosts := stats.hosts[status]:
            shown["hostValues"] = {host: str(n) for host, n in hosts.items()}
    scores = map(java_float, stats.scores or ())
    return {
        "totalUrls": str(stats.total),
        **{f"retry {retries}": str(count) for retries, count in stats.retries.items()},
        **dict(zip(("minScore", "avgScore", "maxScore"), scores, strict=False)),
        "status": statuses,
    }


def _record(ctx: Context, crawldb: Path, url: str) -> dict[str, Any]:
    datum = readdb.lookup(ctx, crawldb, url) or abort(404, f"{url} is not in the crawldb")
    return {
        "status": int(datum.status),
        "fetchTime": datum.fetch_time,
        "modifiedTime": datum.modified_time,
        "retriesSinceFetch": datum.retries,
        "retryInterval": datum.interval,
        "score": float(java_float(datum.score)),
        "signature": datum.signature,
        "metadata": {name: str(value) for name, value in all_metadata(datum).items()},
    }


def _dump(ctx: Context, crawldb: Path, out: Path, args: JsonFields) -> None:
    args.require_only(["out_dir", "format", "regex", "status", "retry", "expr", "sample"])
    condition = crawldb_condition(ctx.settings, args.text("expr", "") or None)
    only = readdb.RecordFilter(
        args.text("regex", "") or None,
        Status[args.parsed(_STATUS).upper()] if "status" in args else None,
        args.parsed(_RETRY),
        args.parsed(_SAMPLE),
        condition,
    )
    readdb.dump(ctx, crawldb, out, args.parsed(_FORMAT), only)


def _top(ctx: Context, crawldb: Path, out: Path, args: JsonFields) -> None:
    args.require_only(["out_dir", "nnn", "min"])
    readdb.top_scores(ctx, crawldb, args.parsed(_COUNT), out, args.parsed(_LOWEST))


def _nodes(ctx: Context, query: str) -> Iterator[str]:
    """A JSON array, piece by piece."""
    with open_sql(sql_budget(ctx.settings)) as sql:
        yield "["
        for place, (url, links, anchors) in enumerate(sql.rows(query)):
            pairs = zip(links, anchors, strict=True)
            children = [{"childUrl": link, "anchorText": text} for link, text in pairs]
            # Only what was fetched is parsed, and 1 is Nutch's code for a successful request.
            node = {"url": url, "status": 1, "numOfOutlinks": len(links), "children": children}
            yield ("," if place else "") + json.dumps(node)
        yield "]"
