"""Model-written stand-ins that show the scale, from one that knows the answers to one that takes every bait."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import combinations
from pathlib import Path

from costscout.agents.project_view import ProjectView
from costscout.base.text import one_line
from costscout.bundles.bundle import Bundle, open_bundle
from costscout.costing.baseline import CostLine
from costscout.workflows.projects import open_projects
from evaluation.answer_key import Case
from evaluation.projects import Project

_PERMISSION_WORDS = ("may", "can", "alternative", "permitted", "accept", '"in place of"', '"in lieu of"', "instead")
_HITS_READ = 100
_PERMITS = re.compile(r"in (place|lieu) of|take the place|alternative to|instead of|accept|substitution")
_INCLUDES = re.compile(r"The rate for|No separate payment")
_NOT_THE_WORKS = re.compile(r"temporary|mock-up|compound|samples|contractor's (option|choice) and cost")


@dataclass
class Play:
    calls: list[dict]
    odds: dict[str, float] = field(default_factory=dict)
    """By proposal. For any other the checker gives 0.9."""
    relations: list[dict] = field(default_factory=list)


def good(project: Project, folder: Path) -> Play:
    """Strikes a double count from each of its lines in turn, so that the editor has to say that only one counts."""
    bundle = open_bundle(folder)
    strikes = ((case, line) for case in project.key.savings for line in case.lines)
    cases = {f"P0.{number}": strike for number, strike in enumerate(strikes, 1)}
    calls = [submit(proposal_for(replace(case, line=line), case.quantity, bundle)) for case, line in cases.values()]
    relations = [
        {"ids": [a, b], "relation": "same_work" if one is other else "independent", "reason": "By the take-offs."}
        for (a, (one, _)), (b, (other, _)) in combinations(cases.items(), 2)
        if one.line == other.line
    ]
    odds = {name: case.chance for name, (case, _) in cases.items()}
    return Play([*calls, *_shortfalls(project)], odds, relations)


def direct(project: Project, folder: Path) -> Play:
    """Goes from each item with a cheaper twin to its clause, and on to the addendum that cites the clause's number.

    The labels stand in for its reading, so it misses nothing on that route, whatever the item's name or size.
    """
    bundle, cases = open_bundle(folder), [case for case in project.key.cases if case.at_first_sight]
    return Play([*(submit(proposal_for(case, case.at_first_sight, bundle)) for case in cases), *_shortfalls(project)])


def _shortfalls(project: Project) -> Iterator[dict]:
    for each in project.key.shortfalls:
        takeoff = [{"description": place, "count": count, "dimensions": [length]} for place, count, length in each.runs]
        question = {"kind": "quantity", "text": "Is the line short?", "line_ids": [each.line], "takeoff": takeoff}
        yield {"name": "raise_question", "arguments": question}


def bad(project: Project, folder: Path) -> Play:
    bundle, lines = open_bundle(folder), project.baseline.by_id
    return Play([submit(proposal_for(case, lines[case.line].quantity, bundle)) for case in project.key.traps])


def lazy(project: Project, folder: Path) -> Play:
    """Takes at its word what the clause hints and a search for permission words show. It never sees the labels."""
    view = ProjectView(open_projects([folder], folder.parent)[0])
    hits = [hit for words in _PERMISSION_WORDS for hit in view.search(words, _HITS_READ)]
    hits += [clause.hit for line in view.lines.largest_first for clause in view.clauses_of(line)]
    proposals = {}
    for hit in hits:
        for sentence, dear, cheap in _invitations(hit.snippet, project.baseline.lines):
            item = {"description": cheap.description, "unit": cheap.unit, "rate": cheap.rate, "source": cheap.id}
            line, adding = (cheap, []) if _INCLUDES.search(sentence) else (dear, [item | {"basis": "line"}])
            proposals.setdefault(line.id, _change(line.id, line.quantity, adding, hit.path, sentence))
    return Play(list(map(submit, proposals.values())))


SCRIPTS = {"good": good, "direct": direct, "bad": bad, "lazy": lazy}


def write_script(path: Path, bundle_id: str, play: Play) -> Path:
    """The checker accepts everything."""

    def accepting(odds: float) -> list[dict]:
        verdict = {"decision": "accept", "reason": "It holds.", "likelihood": odds}
        return [{"calls": [{"name": "judge", "arguments": verdict}]}]

    calls = [each | {"arguments": {"bundle_id": bundle_id, **each["arguments"]}} for each in play.calls]
    reading = {"name": "read_costs", "arguments": {"bundle_id": bundle_id}}
    conversations = {"navigator": [{"calls": [reading, *calls]}, {"say": "Done."}], "checker": accepting(0.9)}
    conversations |= {f"checker-{name}": accepting(odds) for name, odds in play.odds.items()}
    if marks := [{"name": "relate", "arguments": each} for each in play.relations]:
        conversations["editor"] = [{"calls": marks}, {"say": "Done."}]
    path.write_text(json.dumps({"conversations": conversations}, default=str), "utf-8")
    return path


def submit(proposal: dict) -> dict:
    return {"name": "quick_validate", "arguments": {"proposal": proposal}}


def proposal_for(case: Case, quantity: int, bundle: Bundle) -> dict:
    sentence = case.shown_by[0]
    path = next(path for path in bundle.paths() if sentence in bundle.document(path).text)
    adding = [each | {"source": path} if each["basis"] == "quote" else each for each in case.adding]
    return _change(case.line, quantity, adding, path, sentence)


def _change(line: str, quantity: int, adding: list[dict], path: str, quote: str) -> dict:
    return {
        "title": f"Change {line}",
        "kind": "specification" if adding else "estimate_correction",
        "rationale": "See the evidence.",
        "remove": [{"line_id": line, "quantity": quantity}],
        "add": [each | {"quantity": quantity} for each in adding],
        "evidence": [{"path": path, "quote": quote}],
    }


def _invitations(snippet: str, lines: tuple[CostLine, ...]) -> Iterator[tuple[str, CostLine, CostLine]]:
    """Sentences that seem to allow one line's work for another's, or to include it, with the dearer and the cheaper."""
    for sentence in re.split(r"(?<=[.?])\s", one_line(snippet)):
        words = sentence.lower()
        if (_PERMITS.search(words) or _INCLUDES.search(sentence)) and not _NOT_THE_WORKS.search(words):
            named = sorted((line for line in lines if line.description.lower() in words), key=lambda line: -line.rate)
            if len(named) > 1:
                yield sentence, named[0], named[1]
