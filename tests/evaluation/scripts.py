"""Model-written stand-ins that show the scale: one knows the answers, one takes every bait, and one skims."""

import json
import re
from collections.abc import Iterator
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


def good(project: Project, folder: Path) -> list[dict]:
    bundle = open_bundle(folder)
    calls = [submit(proposal_for(case, case.quantity, bundle)) for case in project.key.savings]
    for each in project.key.shortfalls:
        takeoff = [{"description": place, "count": count, "dimensions": [length]} for place, count, length in each.runs]
        question = {"kind": "quantity", "text": "Is the line short?", "line_ids": [each.line], "takeoff": takeoff}
        calls.append({"name": "raise_question", "arguments": question})
    return calls


def bad(project: Project, folder: Path) -> list[dict]:
    bundle, lines = open_bundle(folder), project.baseline.by_id
    return [submit(proposal_for(case, lines[case.line].quantity, bundle)) for case in project.key.traps]


def lazy(project: Project, folder: Path) -> list[dict]:
    """Takes at its word what the clause hints and a search for permission words show. It never sees the labels."""
    view = ProjectView(open_projects([folder], folder.parent)[0])
    hits = [hit for words in _PERMISSION_WORDS for hit in view.search(words, _HITS_READ)]
    hits += [clause.hit for line in view.largest_first for clause in view.clauses_of(line)]
    proposals = {}
    for hit in hits:
        for sentence, dear, cheap in _invitations(hit.snippet, project.baseline.lines):
            item = {"description": cheap.description, "unit": cheap.unit, "rate": cheap.rate, "source": cheap.id}
            line, adding = (cheap, []) if _INCLUDES.search(sentence) else (dear, [item | {"basis": "line"}])
            proposals.setdefault(line.id, _change(line.id, line.quantity, adding, hit.path, sentence))
    return list(map(submit, proposals.values()))


SCRIPTS = {"good": good, "bad": bad, "lazy": lazy}


def write_script(path: Path, bundle_id: str, calls: list[dict]) -> Path:
    """The checker accepts everything, and is sure of it."""
    calls = [each | {"arguments": {"bundle_id": bundle_id, **each["arguments"]}} for each in calls]
    accept = {"name": "judge", "arguments": {"decision": "accept", "reason": "It holds.", "likelihood": 0.9}}
    reading = {"name": "read_costs", "arguments": {"bundle_id": bundle_id}}
    conversations = {"navigator": [{"calls": [reading, *calls]}, {"say": "Done."}], "checker": [{"calls": [accept]}]}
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
