"""Finding the document that a written path names, or the documents that it probably meant."""

import posixpath
import re
from collections.abc import Collection, Container, Iterable
from unicodedata import normalize
from urllib.parse import unquote

_SEPARATORS = re.compile(r"[\W_]+")
_MIN_LIKENESS = 45
_SHORTLIST = 2000


def resolve(written: str, known: Container[str], base: str = "") -> str | None:
    """The known path that a link names, as seen from the folder `base`. The root is the empty string."""
    target = unquote(written.partition("#")[0])
    # An accent may be one character or two, and nobody can see which.
    for spelling in (written, unquote(written), target, normalize("NFC", target), normalize("NFD", target)):
        path = posixpath.normpath(posixpath.join(base, spelling).lstrip("/"))
        for candidate in ("",) if path == "." else (path, f"{path}.md"):
            if candidate in known:
                return candidate
    return None


def nearest(written: str, known: Collection[str], count: int = 3) -> list[str]:
    """The likeliest paths first. A file's name weighs more than its folder, which guesses most often get wrong."""
    from rapidfuzz import fuzz, process

    whole, name = _comparable(written[-300:].replace("\\", "/"))
    numbers = set(filter(str.isdigit, name.split()))

    def likeness(path: str) -> float:
        other_whole, other_name = _comparable(path)
        by_name = (fuzz.ratio(name, other_name) + fuzz.token_set_ratio(name, other_name)) / 2
        cut_short = f"{other_name} ".startswith(f"{name} ")
        same_number = not numbers.isdisjoint(other_name.split())
        same_folder = whole.removesuffix(name) == other_whole.removesuffix(other_name)
        bonus = 25 * (cut_short or same_number) + 8 * same_folder
        return 0.75 * by_name + 0.25 * fuzz.ratio(whole, other_whole) + bonus

    if len(known) > _SHORTLIST:
        likely = process.extract(name, sorted(known), scorer=fuzz.partial_ratio, processor=str.lower, limit=_SHORTLIST)
        known = [path for path, _, _ in likely]
    ranked = sorted((-likeness(path), path) for path in known)
    if not ranked:
        return []
    floor = min(-ranked[0][0], max(_MIN_LIKENESS, -ranked[0][0] - 30))
    return [path for score, path in ranked[:count] if -score >= floor]


def folders_of(paths: Iterable[str]) -> set[str]:
    folders = {""}
    for path in paths:
        while (path := path.rpartition("/")[0]) not in folders:
            folders.add(path)
    return folders


def _comparable(path: str) -> tuple[str, str]:
    """The whole path and its last name, as lower-case words."""
    path = path.casefold().removesuffix(".md").rstrip("/")
    return _SEPARATORS.sub(" ", path).strip(), _SEPARATORS.sub(" ", path.rpartition("/")[2]).strip()
