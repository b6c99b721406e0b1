"""The model of the benchmarks: it follows a fixed plan, so every contender holds the same conversations."""

import re
from dataclasses import dataclass

from benchmarks.tender import ID, Tender
from support.server import Reply, Request, call, say, use

_PROPOSALS_IN_A_TURN = 10


@dataclass(frozen=True)
class Plan:
    """The defaults are the standard run. Each checker reads one document and accepts."""

    tender: Tender
    navigator_reads: int = 10
    leads: int = 6
    reads_per_lead: int = 12
    proposals_per_lead: int = 1
    seconds_per_reply: float = 0
    bundle_id: str = ID

    @property
    def proposals(self) -> int:
        return self.leads * self.proposals_per_lead

    @property
    def calls(self) -> int:
        return self._turns("navigator") + self.leads * self._turns("hypothesiser") + self.proposals * 2 + self._edits

    @property
    def longest_chain(self) -> int:
        return self._turns("navigator") + self._turns("hypothesiser") + self._turns("checker") + self._edits

    @property
    def _edits(self) -> int:
        """The editor answers at once."""
        return int(self.proposals > 1)

    def __call__(self, request: Request) -> Reply:
        lead = re.search(r"Enquiry (\d+)", request.task)
        turns = self._tool_turns(request.role, int(lead[1]) if lead else 0)
        if request.turn > len(turns):
            return say("That is all that I found.", delay=self.seconds_per_reply)
        return use(*turns[request.turn - 1], delay=self.seconds_per_reply)

    def _turns(self, role: str) -> int:
        """A checker ends with its judgement, and the others with an answer."""
        return len(self._tool_turns(role, 0)) + (role != "checker")

    def _tool_turns(self, role: str, lead: int) -> list[list[dict]]:
        match role:
            case "navigator":
                leads = [
                    call("add_lead", bundle_id=self.bundle_id, focus=f"Enquiry {number}")
                    for number in range(self.leads)
                ]
                return self._reads(0, self.navigator_reads) + ([leads] if leads else [])
            case "hypothesiser":
                numbers = range(lead * self.proposals_per_lead, (lead + 1) * self.proposals_per_lead)
                proposals = map(self.tender.proposal, numbers)
                calls = [call("quick_validate", bundle_id=self.bundle_id, proposal=each) for each in proposals]
                turns = [calls[n : n + _PROPOSALS_IN_A_TURN] for n in range(0, len(calls), _PROPOSALS_IN_A_TURN)]
                return self._reads(self.navigator_reads + lead * self.reads_per_lead, self.reads_per_lead) + turns
            case "checker":
                return [
                    *self._reads(0, 1),
                    [call("judge", decision="accept", reason="The clause allows it.", likelihood=0.7)],
                ]
        return []

    def _reads(self, first: int, count: int) -> list[list[dict]]:
        return [
            [call("read_file", bundle_id=self.bundle_id, path=self.tender.path(n))] for n in range(first, first + count)
        ]
