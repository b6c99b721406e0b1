"""Replacing bundle paths in a text with the names that the files have in the tender pack."""

import re
from collections.abc import Callable, Iterable
from pathlib import PurePosixPath

from costscout.records.events import BundleFacts

_PATH = re.compile(r"(?<![\w./-])(?:[\w./-]+\.md\b(?:@\d+)?|[\w.-]+/\d+\b)")


def with_file_names(bundles: Iterable[BundleFacts]) -> Callable[[str], str]:
    names = {path: file for facts in bundles for path, file in facts.file_names.items()}

    def original(match: re.Match[str]) -> str:
        path = PurePosixPath(match[0].partition("@")[0])
        return next((names[home] for home in map(str, (path, *path.parents)) if home in names), match[0])

    return lambda text: _PATH.sub(original, text) if ".md" in text or "/" in text else text
