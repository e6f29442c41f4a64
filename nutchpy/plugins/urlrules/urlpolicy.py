"""The enabled normalizers and URL filters, run in order."""

import logging
from typing import TYPE_CHECKING

from nutchpy.config.options.urls import FILTER_ORDER, NORMALIZER_ORDER, NORMALIZER_PASSES
from nutchpy.fetching.resources import raise_if_local
from nutchpy.model.plugins import Rejected, UrlFilter, UrlNormalizer
from nutchpy.plugins.registry import Plugins, named_in

if TYPE_CHECKING:
    import pyarrow as pa

log = logging.getLogger(__name__)

SCOPES = (
    "default",
    "inject",
    "outlink",
    "fetcher",
    "crawldb",
    "linkdb",
    "partition",
    "generate_host_count",
    "indexer",
)
# A plugin crashed. The URL may be fine, so a stored one is not removed for this reason.
PLUGIN_ERROR = "plugin-error"
MALFORMED = Rejected("malformed-url", "not a valid absolute URL")


class UrlPolicy:
    """Get it with `plugins.shared(UrlPolicy)`. Building it reads and checks every rule file."""

    def __init__(self, plugins: Plugins) -> None:
        self._plugins = plugins
        self._passes = range(max(1, plugins.settings[NORMALIZER_PASSES]))
        self._failed: set[str] = set()
        self._filters: list[tuple[str, UrlFilter]] = [
            (plugin.id, plugins.instance(plugin))
            for plugin in plugins.in_order("urlfilters", FILTER_ORDER)
        ]
        self._normalizers = {scope: self._chain(scope) for scope in SCOPES}

    def filter_ids(self) -> list[str]:
        return [name for name, _ in self._filters]

    def normalizer_ids(self, scope: str) -> list[str]:
        return [name for name, _ in self._normalizers[scope]]

    def drops_fragment(self, scope: str) -> bool:
        """Whether the fragment has no effect on the normalized URL."""
        chain = self._normalizers[scope]
        return bool(chain) and getattr(chain[0][1], "drops_fragment", False)

    def normalize(
        self, url: str, scope: str, steps: list[tuple[str, str]] | None = None
    ) -> str | Rejected:
        """`steps`, if given, receives (plugin id, result) for each change."""
        for _ in self._passes:
            before = url
            for name, normalizer in self._normalizers[scope]:
                try:
                    result = normalizer.normalize(url, scope)
                except ValueError:
                    return MALFORMED
                except Exception as error:
                    return self._failure(name, error)
                if result is not url:
                    if not result:
                        return Rejected(name, "the normalizer left nothing of the URL")
                    if steps is not None and result != url:
                        steps.append((name, result))
                    url = result
            if url == before:
                break
        return url

    def steps(self, url: str, scope: str) -> list[tuple[str, str]]:
        """(plugin id, result) for each normalizer that changes the URL."""
        steps: list[tuple[str, str]] = []
        self.normalize(url, scope, steps)
        return steps

    def check(self, url: str) -> Rejected | None:
        for name, url_filter in self._filters:
            try:
                if rejected := url_filter.check(url):
                    return rejected
            except Exception as error:
                return self._failure(name, error)
        return None

    def admit(
        self, url: str, scope: str, normalize: bool = True, filter: bool = True
    ) -> str | Rejected:
        result = self.normalize(url, scope) if normalize else url
        if filter and isinstance(result, str):
            return self.check(result) or result
        return result

    def unchanged(self, urls: "pa.Array", scope: str) -> "pa.Array":
        """Some that `admit` is sure to return as they are, found in bulk. The rest need asking.

        `urls` must be printable ASCII. A built-in plugin takes part if it has `leaves_alone`, which
        answers this for itself.
        """
        try:
            for _, plugin in (*self._normalizers[scope], *self._filters):
                # Not an inherited one, since a subclass may judge by other rules.
                if not (leaves_alone := vars(type(plugin)).get("leaves_alone")):
                    return urls[:0]
                urls = leaves_alone(plugin, urls, scope)
        except TimeoutError:
            return urls[:0]
        return urls

    def _failure(self, name: str, error: Exception) -> Rejected:
        raise_if_local(error)
        detail = f"{name} failed: {type(error).__name__}: {error}"
        if name not in self._failed:
            self._failed.add(name)
            log.warning("%s", detail)
        return Rejected(PLUGIN_ERROR, detail)

    def _chain(self, scope: str) -> list[tuple[str, UrlNormalizer]]:
        settings = self._plugins.settings
        enabled = self._plugins.enabled("normalizers")
        own_order = NORMALIZER_ORDER.parse(settings.raw(f"{NORMALIZER_ORDER.name}.{scope}") or "")
        first = named_in(enabled, own_order or settings[NORMALIZER_ORDER])
        rest = [plugin for plugin in enabled if plugin not in first]
        # The AJAX normalizer reads the fragment, which the others remove, so it goes first.
        # For the indexer it writes the fragment, and keeps its place.
        early = [] if scope == "indexer" else named_in(rest, ["urlnormalizer-ajax"])
        ordered = [*early, *first, *(plugin for plugin in rest if plugin not in early)]
        return [(plugin.id, self._plugins.instance(plugin)) for plugin in ordered]
