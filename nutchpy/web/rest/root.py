"""The one folder that clients' paths stay in."""

import os
from collections.abc import Iterable
from pathlib import Path

from nutchpy.errors import InputError, NutchError


class ForbiddenError(NutchError):
    """A request that only the operator could make."""


class RootFolder:
    def __init__(self, folder: Path, private: Iterable[Path] = ()) -> None:
        """`private` folders are out of reach even if they lie inside."""
        if not folder.is_dir():
            raise InputError(f"{folder}: no such folder (named by -root)")
        self.folder = folder.resolve()
        self._private = [path.resolve() for path in private]
        if any(self.folder.is_relative_to(path) for path in self._private):
            raise InputError(f"{folder}: holds settings or plugins; name another -root")

    def path(self, name: str | Path, what: str) -> Path:
        """Absolute and without links. No link below it leads out, since a step follows them."""
        path = self._inside(self.folder / name, f"{what}: {name}")
        self.check_links(path, what)
        return path

    def require_inside(self, name: str | Path, what: str) -> None:
        self.path(name, what)

    def check_links(self, start: Path, what: str) -> None:
        waiting, seen = [start], {start}
        while waiting:
            for folder, folders, files in os.walk(waiting.pop()):
                for link in filter(Path.is_symlink, (Path(folder, n) for n in folders + files)):
                    target = self._inside(link, f"{what}: the link {self.shown(link)}")
                    if target not in seen:
                        seen.add(target)
                        waiting.append(target)

    def shown(self, path: Path) -> str:
        return os.path.relpath(path, self.folder)

    def _inside(self, path: Path, what: str) -> Path:
        real = Path(os.path.realpath(path))
        # At a loop of links, realpath gives up and leaves the rest of the path unresolved.
        if self.folder not in real.parents or Path(os.path.realpath(real)) != real:
            raise ForbiddenError(f"{what} is not inside the server's root folder")
        if any(real.is_relative_to(path) or path.is_relative_to(real) for path in self._private):
            raise ForbiddenError(f"{what} is where the server's settings or plugins are")
        return real
