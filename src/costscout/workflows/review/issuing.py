"""Issuing a report: a copy that is never written again."""

import os
import re
from contextlib import suppress

from costscout.base.errors import UserError
from costscout.base.text import listed
from costscout.records.decisions import Issue
from costscout.records.events import now
from costscout.records.outbox import RunFiles
from costscout.reports.issues import IssueState, issue_of, issue_state
from costscout.reports.publish import publish_issue
from costscout.workflows.review.decisions import Review

_NAME = re.compile(r"\w(?:[\w .-]{0,22}\w)?")
_LONGEST_NAME = 40  # bytes, which with the longest run id still fit a file name


def issue_report(review: Review, name: str) -> IssueState:
    """Returns the changes since the last issue. Nobody can decide while it is written."""
    with review.writing():
        _check_name(name, review.files, review.outcome.issues)
        issue = issue_of(review.outcome, name, now())
        state = issue_state(review.outcome, issue)
        review.keep_what_reports_show()
        try:
            publish_issue(review.files, review.history, review.outcome, issue)
            review.record([issue])
        except BaseException:
            for path in review.files.issued(name):
                with suppress(OSError):
                    path.unlink()
            raise
    assert state
    return state


def _check_name(name: str, files: RunFiles, issues: list[Issue]) -> None:
    if not _NAME.fullmatch(name) or len(name.encode()) > _LONGEST_NAME:
        raise UserError("an issue's name has up to 24 letters, digits, dots, spaces and hyphens, such as B or Rev 2")
    # Many disks do not tell B from b.
    if name.casefold() in (each.issue.casefold() for each in issues):
        names = listed((each.issue for each in issues), 20)
        raise UserError(f"issue {name} exists and is never rewritten; give another name. Issued so far: {names}")
    if taken := next(filter(os.path.lexists, files.issued(name)), None):
        raise UserError(f"{taken} exists and is never rewritten; move it away, or give another name")
