"""What people have rejected in an outbox's runs, for later runs on the same project."""

from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from costscout import __version__
from costscout.agents.inputs import Project
from costscout.base.errors import UserError
from costscout.base.file_names import BASELINE
from costscout.bundles.identity import Content, Identity
from costscout.costing.items import Work, is_same_work
from costscout.costing.validation.relations import fingerprint
from costscout.costing.verdict import Precedent
from costscout.records.decisions import Decision, read_decisions
from costscout.records.history import History
from costscout.records.log import read_records, read_start
from costscout.records.outbox import RunFiles
from costscout.results.candidates import validated_in
from costscout.workflows.project_identity import identity_of, seen_today


@dataclass(frozen=True)
class Rejections:
    decisions: list[tuple[RunFiles, Decision]]
    """Every decision on a change that has ever been rejected, the latest first."""
    _projects: dict[Hashable, list[Identity]] = field(default_factory=dict)

    @staticmethod
    def read(outbox: Path) -> "Rejections":
        paths = sorted(outbox.absolute().glob("*-decisions.jsonl"))
        runs = (RunFiles(path.parent, path.name.removesuffix("-decisions.jsonl")) for path in paths)
        entries = ((files, each) for files in runs for each in read_decisions(files.decisions))
        decisions = [(files, each) for files, each in entries if isinstance(each, Decision)]
        rejected = {each.fingerprint for _, each in decisions if each.decision == "reject"}
        decisions.sort(key=lambda pair: pair[1].when)
        return Rejections([pair for pair in reversed(decisions) if pair[1].fingerprint in rejected])

    def of(self, project: Project) -> list[Precedent]:
        """The ideas whose latest decision, in any run on the project, is a rejection."""
        today = seen_today(project.bundle, project.facts)
        latest: dict[str, tuple[RunFiles, Decision]] = {}
        for files, each in self.decisions:
            if each.fingerprint not in latest and self._is_about(each, files, today):
                latest[each.fingerprint] = files, each
        return [
            Precedent(title=each.title, reason=each.why, fingerprint=_todays_fingerprint(each, files, project))
            for files, each in reversed(latest.values())
            if each.decision == "reject"
        ]

    def _is_about(self, decision: Decision, files: RunFiles, today: tuple[set[str], Content]) -> bool:
        """Whether the decision is about today's project. False if its run's records are gone."""
        key = files, decision.bundle_id, decision.baseline
        if key not in self._projects:
            started = read_start(files.records)
            seen = [facts for facts in started.bundles if facts.id == decision.bundle_id] if started else []
            if seen and seen[0].files.get(BASELINE) != decision.baseline:  # It was decided on the bundle as revised.
                with suppress(UserError, KeyError):
                    seen.append(History(read_records(files.records)).repriced[decision.bundle_id].facts)
            self._projects[key] = [identity_of(facts, files.outbox, files.records) for facts in seen]
        return any(identity.is_now(*today) for identity in self._projects[key])


def _todays_fingerprint(decision: Decision, files: RunFiles, project: Project) -> str:
    """Worked out again, since a line may have been retyped, or an earlier release spelt a unit otherwise."""
    started, baseline = read_start(files.records), project.bundle.baseline
    with suppress(UserError, KeyError):  # Damaged records do not undo a rejection.
        if started and (started.version, decision.baseline) != (__version__, project.facts.files.get(BASELINE)):
            appraisal = validated_in(History(read_records(files.records)).conversations)[decision.proposal_id]
            lines: dict[str, Work] = {}
            for item in appraisal.pricing.removed if appraisal.pricing else ():
                line = baseline.by_id.get(item.line_id or "") if baseline else None
                lines[item.line_id or ""] = line if line and is_same_work(line, item) else item
            added = appraisal.pricing.added if appraisal.pricing else appraisal.proposal.add
            return fingerprint(appraisal.proposal, lines, added)
    return decision.fingerprint
