"""When two lines are the same item, when they are alike, and which line of one list is which of another."""

import re
import unicodedata
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from decimal import Decimal
from functools import lru_cache
from itertools import repeat
from typing import NamedTuple, Protocol

from costscout.costing.measures.units import unit_key

# Signs are kept, since "< 2 m" and "> 2 m" are two items, and so are 1.5 and 1-5.
_TOKEN = re.compile(r"[^\W\d_]+|\d+(?:[./]\d+)*|[<>]=?|%")
_COMPARED_CHARACTERS = 200
STEM = 5
"""Words that agree in this many first letters count as one word."""
ALIKE = 0.6

_MOST_ADDED_WORDS = 3
_MOST_CANDIDATES = 12
_ALIKE_WITHOUT_FIGURES = 0.7
# With one of these added, a description names other work: taking the thing out, a surcharge on it, or its opposite.
_CONTRARY = re.compile(
    r"not|non|without|except|exclud\w+|excl|extra|credit|deduct\w*|omit\w*|remov\w+|demol\w+|relocat\w+|reset\w*"
    r"|salvag\w+|temporary|nicht|ohne|zulage|abbr[ue]ch\w*|ausbauen|demont\w+|entfällt|ikke|uten|riving|tillegg"
    r"|sin|desmont\w+|levantado|sans|dépose|bez|odstranění|bourání|příplatek"
)


class Work(Protocol):
    @property
    def description(self) -> str: ...
    @property
    def unit(self) -> str: ...


class ListedWork(Work, Protocol):
    @property
    def code(self) -> str | None: ...
    @property
    def section(self) -> str | None: ...
    @property
    def quantity(self) -> Decimal: ...
    @property
    def rate(self) -> Decimal: ...


class ItemKey(NamedTuple):
    """What makes two lines the same item. Codes are left out, since some name an item and others only a position."""

    wording: str
    unit: str


def words(text: str) -> list[str]:
    """The words, figures and signs that carry a text's meaning. Case, spacing and other punctuation do not."""
    plain = unicodedata.normalize("NFKC", text).casefold()
    # `translate` would take as long as all the rest.
    return _TOKEN.findall(plain.replace(",", ".").replace("≤", "<=").replace("≥", ">=").replace("⁄", "/"))


def stems(text: str) -> frozenset[str]:
    """The beginnings of a text's longer words, so that "planter" matches "planters"."""
    return frozenset(word[:STEM] for word in words(text) if len(word) > 3)


def item_key(work: Work) -> ItemKey:
    return ItemKey(" ".join(words(work.description)), unit_key(work.unit))


def vocabulary(work: Work) -> set[str]:
    return set(words(work.description[:_COMPARED_CHARACTERS]))


def overlap(one: set[str], other: set[str]) -> float:
    """Dice's coefficient with words weighted by their length, so that "of" and "de" count for little."""
    return 2 * sum(map(len, one & other)) / (sum(map(len, one)) + sum(map(len, other)) or 1)


def are_alike(one: Work, other: Work, least: float = ALIKE) -> bool:
    """The same item in slightly other words. Two lines differ if each has a figure or sign that the other lacks."""
    (ours, our_stems), (theirs, their_stems) = (_figures_and_stems(each.description) for each in (one, other))
    agree = ours <= theirs or theirs <= ours
    return agree and unit_key(one.unit) == unit_key(other.unit) and overlap(our_stems, their_stems) >= least


@lru_cache(maxsize=4096)
def _figures_and_stems(description: str) -> tuple[set[str], set[str]]:
    found = words(description[:_COMPARED_CHARACTERS])
    return {word for word in found if not word.isalpha()}, {word[:STEM] for word in found}


def is_same_work(one: Work, other: Work) -> bool:
    """The same description, or one with words added, shortened or respelt. Replacing a word makes it other work."""
    return unit_key(one.unit) == unit_key(other.unit) and _is_reworded(words(one.description), words(other.description))


def _is_reworded(one: Sequence[str], other: Sequence[str]) -> bool:
    short, long = sorted((one, other), key=len)
    if short == long or not short:
        return short == long
    lacking = set(short).difference(long)
    if len(lacking) > _MOST_ADDED_WORDS or not all(map(_can_be_respelt, lacking)):
        return False
    ours, theirs = Counter(short), Counter(long)
    missing, added = ours - theirs, theirs - ours
    for word in missing.elements():
        if not (spelling := next((each for each in +added if _is_respelt(word, each)), None)):
            return False
        added[spelling] -= 1
    goes_on = len(short) > 1 and long[: len(short)] == short
    figures = iter(long)
    return (
        (goes_on or added.total() <= max(_MOST_ADDED_WORDS, len(short)))
        and not any(map(_CONTRARY.fullmatch, +added))
        and all(word in figures for word in short if not word.isalpha())  # 150 × 200 is not 200 × 150
    )


def _can_be_respelt(word: str) -> bool:
    """Figures and short marks, as in class A, have only one spelling."""
    return len(word) > 3 and word.isalpha()


def _is_respelt(one: str, other: str) -> bool:
    """An abbreviation, a plural or a slip of one letter."""
    if one[0] != other[0] or not (_can_be_respelt(one) and _can_be_respelt(other)):
        return False
    short, long = sorted((one, other), key=len)
    from rapidfuzz.distance import OSA

    return long.startswith(short) or (len(short) > 4 and OSA.distance(short, long, score_cutoff=1) <= 1)


def _differ_in_marks(one: str, other: str) -> bool:
    """Whether each description has a figure, a sign or a class that the other lacks."""
    ours, theirs = (
        {word for word in words(each) if len(word) == 1 or not word.isalpha() or not word.strip("ivx")}
        for each in (one, other)
    )
    return not (ours <= theirs or theirs <= ours)


def rewordings(lines: Mapping[int, ListedWork], others: Mapping[int, ListedWork]) -> Iterator[tuple[int, int]]:
    """The positions of the pairs that are the same work. Each line tries only a few, so that time grows linearly."""
    if not (lines and others):
        return
    ours, theirs = ({at: words(line.description) for at, line in each.items()} for each in (lines, others))
    pairs = {
        *_candidate_pairs(lines, ours, others, theirs),
        *(pair[::-1] for pair in _candidate_pairs(others, theirs, lines, ours)),
    }
    for one, other in sorted(pairs):
        if _is_reworded(ours[one], theirs[other]):
            yield one, other


def _candidate_pairs(
    lines: Mapping[int, ListedWork],
    ours: Mapping[int, list[str]],
    others: Mapping[int, ListedWork],
    theirs: Mapping[int, list[str]],
) -> Iterator[tuple[int, int]]:
    """Pairs each line with the others in its unit that share its code, its figures or its rarest word."""

    def keys(line: ListedWork) -> list[Hashable]:
        by_code = [(line.code,), (line.code, line.quantity)] if line.code else []
        return [line.rate, (line.quantity, line.rate), *by_code]

    by_unit: defaultdict[str, defaultdict[Hashable, list[int]]] = defaultdict(lambda: defaultdict(list))
    for position, line in others.items():
        index = by_unit[unit_key(line.unit)]
        for key in (*keys(line), *set(theirs[position])):
            index[key].append(position)
    for position, line in lines.items():
        look_up = by_unit[unit_key(line.unit)].get
        rarest = min(filter(None, map(look_up, ours[position])), key=len, default=None)
        for found in (rarest, *map(look_up, keys(line))):
            if found and len(found) <= _MOST_CANDIDATES:
                yield from zip(repeat(position), found)


def _best_rewordings(lines: Mapping[int, ListedWork], others: Mapping[int, ListedWork]) -> Iterator[tuple[int, int]]:
    """The reworded pairs whose lines fit each other better than either fits any other line."""
    fits: defaultdict[tuple[int, float], list[tuple[int, int]]] = defaultdict(list)
    for ours, theirs in rewordings(lines, others):
        one, other = lines[ours], others[theirs]
        shared = bool(one.code and one.code == other.code) + bool(one.rate and one.rate == other.rate)
        shared += one.quantity == other.quantity != 1
        likeness = overlap(vocabulary(one), vocabulary(other))
        if shared or (likeness >= _ALIKE_WITHOUT_FIGURES and len(vocabulary(one) & vocabulary(other)) > 1):
            fits[2 * shared + (one.section == other.section), likeness].append((ours, theirs))
    our_claims, their_claims = Counter[int](), Counter[int]()
    for _, equals in sorted(fits.items(), reverse=True):
        free = [(ours, theirs) for ours, theirs in equals if not (our_claims[ours] or their_claims[theirs])]
        our_claims.update(ours for ours, _ in free)
        their_claims.update(theirs for _, theirs in free)
        yield from ((ours, theirs) for ours, theirs in free if our_claims[ours] == their_claims[theirs] == 1)


_Identity = Callable[[ItemKey, ListedWork], Hashable]

# From the strictest to the loosest. Codes repeat and get renumbered, so a code alone never identifies work.
_IDENTITIES: tuple[_Identity, ...] = (
    lambda item, line: (item, line.section, line.code, line.quantity),
    lambda item, line: (item, line.section, line.quantity),
    lambda item, line: (item, line.section, line.code),
    lambda item, line: (item, line.code, line.quantity),
    lambda item, line: (item, line.section),
    lambda item, line: (item, line.quantity),
    lambda item, line: (item, line.code),
)


def align(lines: Sequence[ListedWork], others: Sequence[ListedWork]) -> dict[int, int]:
    """For each position in `lines` whose work is also in `others`, its position there. No line is paired twice."""
    ours, theirs = ({position: item_key(line) for position, line in enumerate(each)} for each in (lines, others))
    pairs: dict[int, int] = {}

    def pair(position: int, other: int) -> None:
        pairs[position] = other
        del ours[position], theirs[other]

    def pair_by(identity: _Identity, fits: Callable[[ListedWork, ListedWork], bool] = lambda *_: True) -> None:
        waiting: defaultdict[Hashable, deque[int]] = defaultdict(deque)
        for position, item in theirs.items():
            waiting[identity(item, others[position])].append(position)
        for position, item in list(ours.items()):
            line = lines[position]
            if (key := identity(item, line)) and (alike := waiting.get(key)) and fits(line, others[alike[0]]):
                pair(position, alike.popleft())

    def pair_single_items() -> None:
        """An item that each list has left just once is the same line, even if it has moved or been measured again."""
        left = Counter([*ours.values(), *theirs.values()])
        pair_by(lambda item, _: left[item] == 2 and item)

    pair_single_items()  # first, since it settles most lines in one pass
    for identity in _IDENTITIES:
        pair_by(identity)
    pair_single_items()
    for position, other in _best_rewordings({at: lines[at] for at in ours}, {at: others[at] for at in theirs}):
        pair(position, other)
    # Bidders retype descriptions, and so does a new issue. Everything else about the line must then agree.
    pair_by(
        lambda item, line: line.code and line.rate and (line.code, item.unit, line.section, line.quantity, line.rate),
        lambda one, other: not _differ_in_marks(one.description, other.description),
    )
    pair_by(
        lambda item, line: (line.code, item.unit, line.quantity),
        lambda one, other: are_alike(one, other) and not _differ_in_marks(one.description, other.description),
    )
    return pairs
