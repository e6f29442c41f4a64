"""Which plugins are switched on, and the one instance of each."""

import logging
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import chain
from typing import Any, TypeVar

from nutchpy.config.options.plugins import PLUGIN_EXCLUDES, PLUGIN_EXTRA, PLUGIN_INCLUDES
from nutchpy.config.setting import Setting
from nutchpy.config.settings import RecordingSettings, Settings
from nutchpy.errors import ConfigError, NutchError
from nutchpy.plugins import discovery
from nutchpy.plugins.discovery import Installed

log = logging.getLogger(__name__)
T = TypeVar("T")

# Nutch plugins whose work needs no plugin here.
_ALWAYS_ON = re.compile(r"(query|response|summary|lib)-.*|nutch-extensionpoints")
# Built in since a release that left these ids to others, whose plugin of that name still wins.
_YIELDING = frozenset(
    {"parse-zip", "index-replace", "index-jexl-filter", "indexer-dummy"}
    | {"scoring-metadata", "scoring-similarity"}
)
_INNERMOST_GROUP = re.compile(r"\((?:\?:)?([^()]*)\)")
_LITERAL_ID = re.compile(r"[\w-]+")


class Plugins:
    """Picklable: a worker process rebuilds the same plugins once, from the same settings."""

    def __init__(self, settings: Settings, files: dict[str, str] | None = None) -> None:
        self.settings = settings
        self._files = discovery.plugin_files(settings) if files is None else files
        self._includes = {s.name: _pattern(settings, s) for s in (PLUGIN_INCLUDES, PLUGIN_EXTRA)}
        self._excludes = _pattern(settings, PLUGIN_EXCLUDES)
        self._local = _joined(discovery.builtin_plugins(), discovery.file_plugins(self._files))
        self._built: dict[object, Any] = {}
        self._read_by: dict[str, dict[str, object]] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return _in_this_process, (self.settings, self._files)

    @cached_property
    def installed(self) -> list[Installed]:
        return _joined(self._local, discovery.entry_point_plugins())

    def enabled(self, kind: str) -> list[Installed]:
        """Third-party plugins come after the built-in ones."""
        return [plugin for plugin in self._switched_on if plugin.kind == kind]

    @cached_property
    def _switched_on(self) -> list[Installed]:
        # Scanning entry points is slow, and needless while every named plugin is at hand.
        may_yield = any(p.id in _YIELDING and self.is_on(p) for p in self._local)
        candidates = self.installed if may_yield or self._unmatched(self._local) else self._local
        return list(filter(self.is_on, candidates))

    def in_order(self, kind: str, order: Setting[tuple[str, ...]]) -> list[Installed]:
        """The enabled plugins that a `*.order` setting lists, or all of them if it is empty."""
        enabled, names = self.enabled(kind), self.settings[order]
        for name in names:
            if not any(plugin.answers_to(name) for plugin in enabled):
                log.warning("%s: %s is not an enabled filter", order.name, name)
        return named_in(enabled, names) if names else enabled

    def is_on(self, plugin: Installed) -> bool:
        names, patterns = (plugin.id, *plugin.aliases), self._includes.values()
        wanted = [name for name in names if any(pattern.fullmatch(name) for pattern in patterns)]
        allowed = any(not self._excludes.fullmatch(name) for name in wanted)
        return allowed and not self._excludes.fullmatch(plugin.id)

    def missing(self) -> list[str]:
        """Ids that `plugin.includes` or `plugin.extra` names but nothing provides."""
        if not self._unmatched(self._local):
            return []
        return [name for name in self._unmatched(self.installed) if _LITERAL_ID.fullmatch(name)]

    def included_by(self, name: str) -> str:
        """The setting that names this id."""
        named = (key for key, found in self._includes.items() if found.fullmatch(name))
        return next(named, PLUGIN_INCLUDES.name)

    def instances(self, kind: str) -> list[Any]:
        return [self.instance(plugin) for plugin in self.enabled(kind)]

    def chosen(self, kind: str, setting: Setting[str]) -> Any:
        return self.instance(self.named_by(kind, setting))

    def named_by(self, kind: str, setting: Setting[str]) -> Installed:
        """The plugin that a `*.class` setting names; `plugin.includes` has no say."""
        name = self.settings[setting]
        for plugin in chain(self._local, discovery.entry_point_plugins()):
            if plugin.kind == kind and plugin.answers_to(name):
                return plugin
        known = ", ".join(p.java_class or p.id for p in self.installed if p.kind == kind)
        raise ConfigError(f"{_origin(self.settings, setting)} is {name!r}: expected one of {known}")

    def instance(self, plugin: Installed) -> Any:
        if plugin.id not in self._built:
            settings = RecordingSettings(self.settings) if plugin.fingerprinted else self.settings
            try:
                self._built[plugin.id] = plugin.load()(settings)
            except NutchError:
                raise
            except Exception as error:
                cause = f"{type(error).__name__}: {error}"
                raise ConfigError(f"plugin {plugin.id} ({plugin.source}): {cause}") from error
            if isinstance(settings, RecordingSettings):
                self._read_by[plugin.id] = dict(settings.read)
        return self._built[plugin.id]

    def fingerprint(self, plugin: Installed) -> object:
        """Changes with a third-party plugin's source, and with the settings and files it uses.

        Those are the settings that its module declares, and whatever it reads when it is built.
        For a built-in plugin, only the last count.
        """
        module = sys.modules[type(self.instance(plugin)).__module__]
        if plugin.is_builtin:
            return sorted(self._read_by[plugin.id].items())
        settings = RecordingSettings(self.settings)
        for item in vars(module).values():
            if isinstance(item, Setting):
                settings.note(item)
        source = self._files.get(plugin.source) or discovery.package_source(module)
        return source, sorted((self._read_by[plugin.id] | settings.read).items())

    def shared(self, build: Callable[["Plugins"], T]) -> T:
        """`build(self)`, made once: for chains of plugins that keep caches."""
        if build not in self._built:
            self._built[build] = build(self)
        built: T = self._built[build]
        return built

    def require(self, build: Callable[["Plugins"], object]) -> None:
        """Build it now, so that a bad setting or rule file stops a step before any work.

        This also reads the rule files into the settings, which is how workers get them.
        """
        self.shared(build)

    def _unmatched(self, plugins: list[Installed]) -> list[str]:
        known = {name for plugin in plugins for name in (plugin.id, *plugin.aliases)}
        return [
            name
            for pattern in self._includes.values()
            for name in _alternatives(pattern.pattern)
            if name not in known
            and not _ALWAYS_ON.fullmatch(name)
            and not self._excludes.fullmatch(name)
        ]


def _joined(known: Iterable[Installed], found: Iterable[Installed]) -> list[Installed]:
    found = list(found)
    taken = _YIELDING & {plugin.id for plugin in found}
    return [p for p in known if not (p.is_builtin and p.id in taken)] + found


def named_in(plugins: Sequence[Installed], names: Sequence[str]) -> list[Installed]:
    return [plugin for name in names for plugin in plugins if plugin.answers_to(name)]


_rebuilt: dict[str, Plugins] = {}


def _in_this_process(settings: Settings, files: dict[str, str]) -> Plugins:
    plugins = _rebuilt.get(settings.token)
    if plugins is None:
        _rebuilt.clear()
        plugins = _rebuilt[settings.token] = Plugins(settings, files)
    plugins.settings.adopt_files(settings)
    return plugins


def _origin(settings: Settings, setting: Setting[str]) -> str:
    value = settings.given(setting)
    return f"{value.origin}: {setting.name}" if value else setting.name


def _pattern(settings: Settings, setting: Setting[str]) -> re.Pattern[str]:
    written = settings[setting]
    if setting is PLUGIN_EXTRA:
        written = re.sub(r"[\s,;|]+", "|", written)
    try:
        # Ids hold no white space, and long values get wrapped in XML files.
        return re.compile("".join(written.split()), re.IGNORECASE)
    except re.error as error:
        raise ConfigError(f"{_origin(settings, setting)}: broken expression: {error}") from None


def _alternatives(pattern: str) -> list[str]:
    """`a|b-(c|d)` as `a`, `b-c`, `b-d`. Other regex syntax stays as it is."""
    found: dict[str, None] = {}
    for branch in _top_level_branches(pattern.replace("\\-", "-").lower()):
        if group := _INNERMOST_GROUP.search(branch):
            for option in group[1].split("|"):
                rest = branch[: group.start()] + option + branch[group.end() :]
                found |= dict.fromkeys(_alternatives(rest))
        elif branch:
            found[branch] = None
    return list(found)


def _top_level_branches(pattern: str) -> list[str]:
    branches, depth = [""], 0
    for character in pattern:
        depth += (character == "(") - (character == ")")
        if character == "|" and depth == 0:
            branches.append("")
        else:
            branches[-1] += character
    return branches
