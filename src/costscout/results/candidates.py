"""The proposals that stand in a run, each with its earlier versions and what the checkers said of it."""

from dataclasses import dataclass

from costscout.costing.appraisal import Appraisal
from costscout.records.events import Judgement
from costscout.records.history import Conversation, History


@dataclass(frozen=True)
class Round:
    proposal_id: str
    judgement: Judgement
    corrects: Appraisal | None = None
    """The version that the checker was given, if it made a small correction and accepted the result."""


@dataclass(frozen=True)
class Candidate:
    appraisal: Appraisal
    earlier: tuple[Appraisal, ...]
    """The versions that it replaces, oldest first."""
    duplicate_of: str | None
    """An earlier candidate that makes the same change."""
    rounds: tuple[Round, ...]
    debate_over: bool

    @property
    def judgement(self) -> Judgement | None:
        """The checker's judgement of this version, and not of an earlier one."""
        return self.rounds[-1].judgement if self.rounds and self.rounds[-1].proposal_id == self.appraisal.id else None


MAKER_ROUNDS = 2
EXPLORERS = ("navigator", "hypothesiser")
DEBATERS = ("checker", "maker")
EDITOR = "editor"


def validated_in(conversations: list[Conversation]) -> dict[str, Appraisal]:
    appraisals = (call.result.appraisal for conversation in conversations for call in conversation.calls)
    return {appraisal.id: appraisal for appraisal in appraisals if appraisal}


def unreplaced(appraisals: dict[str, Appraisal]) -> list[Appraisal]:
    replaced = {old for appraisal in appraisals.values() for old in appraisal.proposal.replaces}
    return [appraisal for appraisal in appraisals.values() if appraisal.id not in replaced]


def explored_proposals(history: History) -> tuple[list[Appraisal], dict[str, str]]:
    """The proposals at the end of exploration, and for each repeat the id of the first with the same change.

    Hypothesisers cannot see each other's work, so repeats are found here, in an order that concurrency cannot change.
    """
    standing = unreplaced(validated_in([each for each in history.conversations if each.role not in DEBATERS]))
    first: dict[tuple[str, str], str] = {}
    originals = {each.id: first.setdefault((each.bundle_id, each.fingerprint), each.id) for each in standing}
    return standing, {repeat: original for repeat, original in originals.items() if repeat != original}


def candidates(history: History) -> list[Candidate]:
    everything = validated_in(history.conversations)
    debates = {(each.role, each.opened.subject): each for each in history.by_id.values() if each.role in DEBATERS}
    standing, duplicates = explored_proposals(history)
    return [_follow_debate(each, everything, debates, duplicates.get(each.id)) for each in standing]


def _follow_debate(
    appraisal: Appraisal,
    everything: dict[str, Appraisal],
    debates: dict[tuple[str, str], Conversation],
    duplicate_of: str | None,
) -> Candidate:
    rounds: list[Round] = []
    over = False
    while checker := debates.get(("checker", appraisal.id)):
        result = next((call.result for call in checker.calls if call.result.judgement), None)
        if result is None or (judgement := result.judgement) is None:
            break
        if result.appraisal:
            rounds.append(Round(result.appraisal.id, judgement, appraisal))
            appraisal, over = result.appraisal, True
            break
        rounds.append(Round(appraisal.id, judgement))
        maker = debates.get(("maker", appraisal.id))
        revisions = [each for each in validated_in([maker] if maker else []).values() if each.id != appraisal.id]
        if not revisions:
            # A maker that was cut short has not given up, so its proposal stays undebated.
            gave_up = maker is not None and maker.ended == "finished"
            over = judgement.decision != "revise" or len(rounds) > MAKER_ROUNDS or gave_up
            break
        appraisal = revisions[-1]
    return Candidate(appraisal, _earlier_versions(appraisal, everything), duplicate_of, tuple(rounds), over)


def _earlier_versions(appraisal: Appraisal, everything: dict[str, Appraisal]) -> tuple[Appraisal, ...]:
    found: dict[str, Appraisal] = {}
    waiting = list(appraisal.proposal.replaces)
    while waiting:
        if (old := waiting.pop()) not in found:
            found[old] = everything[old]
            waiting += found[old].proposal.replaces
    return tuple(reversed(found.values()))
