"""Expanding `~` and wildcards in the paths on a command line, which cmd and PowerShell leave to the program.

Typer can do it, but to every argument, and so would rewrite a question or search text that holds `*`, `%` or `$`.
"""

import glob
import os
import sys
from pathlib import Path
from typing import Any

from typer.core import TyperArgument, TyperCommand

from costscout.base.errors import UserError
from costscout.base.file_names import is_clutter
from costscout.base.paths import extended_if_long
from costscout.base.text import listed, one_line


class PathExpandingCommand(TyperCommand):
    def invoke(self, ctx: Any) -> Any:
        for parameter in self.params:
            given = ctx.params.get(parameter.name)
            # An option's file may be yet to be made, so its name is never a pattern.
            expand = _matches if isinstance(parameter, TyperArgument) else lambda path: [path]
            if isinstance(given, Path):
                ctx.params[parameter.name] = _only(expand(_as_meant(given)), given)
            elif isinstance(given, list | tuple) and given and isinstance(given[0], Path):
                ctx.params[parameter.name] = [path for each in given for path in expand(_as_meant(each))]
        return super().invoke(ctx)


def _as_meant(path: Path) -> Path:
    if sys.platform == "win32":
        # The Tab key ends a folder's name with a backslash, which turns the closing quote into a part of the path.
        path = Path(str(path).removesuffix('"'))
        if '"' in str(path):
            raise UserError(one_line(f"the path {path} holds a quote. Leave out the backslash before a closing quote"))
    if path.parts[:1] == ("~",) and not os.path.lexists("~"):
        path = Path(os.path.expanduser(path))  # noqa: PTH111 (`Path.expanduser` raises without a home folder)
    return extended_if_long(path)


def _matches(path: Path) -> list[Path]:
    """Square brackets are no wildcard here. A path that exists, or that matches nothing, stays as it is."""
    if os.path.lexists(path) or {"*", "?"}.isdisjoint(str(path).removeprefix(path.anchor)):
        return [path]
    found = map(Path, glob.glob(str(path).replace("[", "[[]")))  # noqa: PTH207 (the pattern may be absolute)
    return sorted(extended_if_long(each) for each in found if not is_clutter(each.name)) or [path]


def _only(paths: list[Path], typed: Path) -> Path:
    if len(paths) > 1:
        raise UserError(one_line(f"{typed} matches {listed(map(str, paths))}; name one of them"))
    return paths[0]
