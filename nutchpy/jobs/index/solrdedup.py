"""Delete a Solr core's duplicates, judging by what the core itself has stored."""

import logging
from collections import Counter
from contextlib import closing
from types import SimpleNamespace

import pyarrow as pa

from nutchpy.jobs.context import Context
from nutchpy.jobs.index.remote import batches
from nutchpy.jobs.index.solr import only_solr
from nutchpy.jobs.index.step import ERRORS
from nutchpy.plugins.writers.solr import SolrWriter, SolrWriters
from nutchpy.storage.records import Staging
from nutchpy.storage.sql import Sql, open_sql, sql_budget

log = logging.getLogger(__name__)

# All as text: their types in Solr are the schema's choice.
_STORED = pa.schema(dict.fromkeys(("id", "digest", "boost", "tstamp"), pa.string()))


def solrdedup(ctx: Context, url: str, commit: bool = True) -> Counter[str]:
    counts: Counter[str] = Counter()
    for core in SolrWriters(only_solr(ctx, url).settings).writers({}):
        assert isinstance(core, SolrWriter)
        with closing(core), open_sql(sql_budget(ctx.settings)) as sql:
            counts += _dedup(sql, core)
            if commit:
                core.commit()
    return counts


def _dedup(sql: Sql, core: SolrWriter) -> Counter[str]:
    staging = Staging(sql.scratch / "stored", _STORED)
    for fields in core.stored(*_STORED.names):
        staging.add(SimpleNamespace(**fields))
    stored = staging.finish()
    ((total, with_digest),) = sql.all(f"SELECT count(*), count(digest) FROM {stored}")
    counts = Counter(documents_total=total, skipped_no_digest_total=total - with_digest)
    losers = sql.rows(f"""
        SELECT id FROM {stored} WHERE digest IS NOT NULL
        QUALIFY row_number() OVER (PARTITION BY digest ORDER BY try_cast(boost AS DOUBLE) DESC,
            try_cast(tstamp AS TIMESTAMP) DESC, length(id), id) > 1""")
    for ids in batches((url for (url,) in losers), core.batch_size):
        refusals = core.delete(ids)
        for refusal in refusals:
            log.warning("cannot delete %s: %s", refusal.id, refusal.reason)
        counts.update({"deleted_duplicates_total": len(ids) - len(refusals), ERRORS: len(refusals)})
    return counts
