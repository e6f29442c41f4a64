"""Runs whose documents go to a Solr core that the command line names."""

from dataclasses import replace

from nutchpy.config.options.index import LOCAL_INDEX
from nutchpy.config.options.plugins import PLUGIN_EXCLUDES, PLUGIN_INCLUDES
from nutchpy.config.options.writers import SOLR_URL
from nutchpy.errors import InputError
from nutchpy.jobs.context import Context
from nutchpy.plugins.registry import Plugins
from nutchpy.plugins.writers.solr import URL_EXAMPLE, core_urls


def with_solr(ctx: Context, url: str) -> Context:
    """Solr takes the local index's place, unless the user has asked for that too."""
    if not core_urls(url):
        # Not repeated, as it may hold a password.
        raise InputError(f"expected a Solr URL like {URL_EXAMPLE}")
    values: dict[str, object] = {
        SOLR_URL.name: url,
        PLUGIN_INCLUDES.name: f"{ctx.settings[PLUGIN_INCLUDES]}|indexer-solr",
        LOCAL_INDEX.name: ctx.settings.is_set(LOCAL_INDEX) and ctx.settings[LOCAL_INDEX],
    }
    return _changed(ctx, values)


def only_solr(ctx: Context, url: str) -> Context:
    others = f"{ctx.settings[PLUGIN_EXCLUDES]}|indexer-(?!solr$).*"
    return _changed(with_solr(ctx, url), {PLUGIN_EXCLUDES.name: others, LOCAL_INDEX.name: False})


def _changed(ctx: Context, values: dict[str, object]) -> Context:
    return replace(ctx, plugins=Plugins(ctx.settings.with_values(values)))
