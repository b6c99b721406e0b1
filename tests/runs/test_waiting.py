"""How long a run waits for a provider that is busy."""

import pytest

from support.models import BUNDLE, by_role, read, with_fault
from support.server import RESET, error, use

EXPLORE = ("explore", BUNDLE, "--run-id", "r")
STEADY = by_role(navigator=[use(read())])
OVERLOADED = error(529, "overloaded_error", "Overloaded")
IN_THE_STREAM = use(mangle=lambda events: [{"type": "error", "error": {"type": "overloaded_error", "message": "Busy"}}])


@pytest.mark.parametrize(
    "fault",
    [
        OVERLOADED,
        IN_THE_STREAM,
        error(503, "api_error", "Busy"),
        error(429, "rate_limit_error", "Slow", retry_after="0"),
    ],
    ids=["529", "in the stream", "503", "429 that asks for no wait"],
)
def test_an_overload_is_ridden_out_for_minutes_and_each_wait_is_shown(cli, server, short_waits, fault):
    server.model = with_fault(STEADY, *[fault] * 15, at=2)
    ended = cli(*EXPLORE)
    assert "after 14 retries" in ended.stopped
    assert 5 * 60 < sum(short_waits) < 10 * 60 and max(short_waits) <= 60
    assert [f"trying again in {wait:g} s" in ended.stderr for wait in short_waits] == [True] * 14
    cli("resume", "r").ok()


def test_other_faults_are_reported_within_half_a_minute(cli, server, short_waits):
    server.model = with_fault(STEADY, *[RESET] * 9, at=2)
    assert "after 6 retries" in cli(*EXPLORE).stopped
    assert sum(short_waits) < 30


def test_a_fault_after_a_long_overload_is_still_retried(cli, server, short_waits):
    server.model = with_fault(STEADY, *[OVERLOADED] * 8, RESET, at=2)
    cli(*EXPLORE).ok()


@pytest.mark.parametrize(("fault", "retries"), [(OVERLOADED, 0), (OVERLOADED, 2), (RESET, 20)])
def test_max_retries_holds_for_every_kind(cli, server, short_waits, fault, retries):
    server.model = lambda request: fault
    assert cli(*EXPLORE, "--max-retries", retries).stopped
    assert server.count == retries + 1


@pytest.mark.parametrize(("header", "wait"), [({"retry_after": "240"}, 240), ({"retry_after_ms": "2500"}, 2.5)])
def test_retry_after_is_never_cut_short(cli, server, short_waits, header, wait):
    server.model = with_fault(STEADY, *[error(429, "rate_limit_error", "Slow down", **header)] * 3, at=1)
    cli(*EXPLORE).ok()
    assert short_waits[0] == min(short_waits) == wait


@pytest.mark.parametrize(
    ("header", "said"), [("3600", "a wait of 60 minutes"), ("Fri, 01 Jan 2100 00:00:00 GMT", "a wait of")]
)
def test_a_wait_of_hours_stops_the_run_and_says_when_to_go_on(cli, server, header, said):
    server.model = with_fault(STEADY, error(429, "rate_limit_error", "Slow down", retry_after=header), at=2)
    stopped = cli(*EXPLORE).stopped
    assert said in stopped and "Resume with" in stopped and server.count == 2


def test_a_long_wait_is_shown_as_it_begins_and_can_be_interrupted(cli, server):
    server.model = with_fault(STEADY, error(429, "rate_limit_error", "Slow down", retry_after="600"), at=1)
    process = cli.start(*EXPLORE)
    assert "trying again in 600 s" in process.stderr.readline().decode()
    process.terminate()
    assert cli.finish(process).code == 143


def test_the_retries_that_a_run_began_with_hold_on_resume_only_if_they_were_a_flag(cli, server, short_waits):
    server.model = with_fault(STEADY, *[OVERLOADED] * 12, at=1)
    assert cli(*EXPLORE, env={"COSTSCOUT_MAX_RETRIES": "1"}).stopped
    cli("resume", "r").ok()
