import random

from nutchpy.jobs.sites.shapes import MAY_HAVE_PARTS, parameter_parts, path_parts
from nutchpy.storage.sql import open_sql
from nutchpy.storage.sqltext import listed


def test_the_quick_test_passes_every_url_that_has_a_part():
    rng = random.Random(1)
    pieces = ["/", "/", "/", "tag", "Print_me", "-", "7", ".html", "?", "a=1", "&", "page", "é"]
    urls = {"http://host/" + "".join(rng.choices(pieces, k=rng.randrange(7))) for _ in range(2000)}
    with open_sql(256) as sql:
        rows = sql.store(f"SELECT unnest([{listed(urls)[1:-1]}]) AS url")
        with_parts, passed = (
            {url for (url,) in sql.all(f"SELECT url FROM {found}")}
            for found in (
                f"(FROM {parameter_parts(rows)} UNION ALL BY NAME FROM {path_parts(rows)})",
                rows.where(MAY_HAVE_PARTS),
            )
        )
    assert set() < with_parts <= passed < urls
