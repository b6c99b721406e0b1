"""`view_page`, through real runs."""

import base64
import io
import json
import random
import shutil
import time

import pytest
from PIL import Image

from costscout.agents import loop
from costscout.agents.tools import viewing
from costscout.bundles.bundle import open_bundle
from costscout.bundles.pictures import WHOLE_PAGE, View, render
from costscout.ingest import limits
from costscout.records.log import create_log, read_records
from support import api_rules
from support.drawings import SHEET, SPEC, lettering, pdf_of, share_of, sheet, view, write_pack
from support.models import by_role, with_fault
from support.server import call, error, refuse, reporting, say, use
from support.tools import caller

RED = (255, 0, 0)
CORNER = [0.75, 0.125, 0.8333, 0.25]
FATAL = error(402, "billing_error", "No credit")


def explore(cli, server, *turns, flags=()):
    server.model = by_role(navigator=list(turns))
    return cli("explore", "job", "--run-id", "r", *flags)


def test_a_page_and_a_region_are_shown_without_the_pack(cli, server, job):
    explore(cli, server, use(view(), view(region=CORNER), view(SPEC, 2))).ok()
    request = server.requests[-1]
    whole, corner, page = request.pictures
    assert 1900 < whole.width <= 2000 and share_of(whole, RED) == pytest.approx(1 / 96, rel=0.05)
    assert share_of(corner, RED) > 0.98 and page.height > page.width
    assert request.results[0].startswith("sheet.pdf, page 1 of 1: the whole page, region [0, 0, 1, 1]")
    assert request.results[1].startswith("sheet.pdf, page 1 of 1: region [0.75, 0.125, 0.8333, 0.25]")
    assert request.results[2].startswith("spec.pdf, page 2 of 2")
    records = cli.path("records.jsonl").read_text()
    assert "iVBOR" not in records
    kept = [each["result"]["picture"]["digest"] for each in cli.records("tool_answered")]
    assert sorted(kept) == sorted(file.name for file in (cli.folder / "outbox/.pictures").iterdir())


def test_a_call_that_cannot_be_served_says_what_would_work(cli, server, job):
    calls = view(page=2), view("notes.md"), view(region=[100, 200, 300, 400]), view("shet.md"), view(region=[0, 1])
    explore(cli, server, use(*calls)).ok()
    reasons = [json.loads(each)["reason"] for each in server.requests[-1].results]
    wanted = ["it has 1 page", "Use read_file", "as fractions", f"Nearest paths: {SHEET}", "as fractions"]
    assert [words in reason for words, reason in zip(wanted, reasons, strict=True)] == [True] * 5


def test_a_photograph_without_text_is_shown_by_its_name_and_a_damaged_file_is_refused(cli, server):
    pack = write_pack(cli.folder / "job")
    Image.frombytes("RGB", (700, 600), random.Random(1).randbytes(700 * 600 * 3)).save(pack / "site.png")
    (pack / "torn.pdf").write_bytes(b"%PDF-1.4 torn")
    explore(cli, server, use(view("site.png"), view("torn.pdf"))).ok()
    (photo,) = server.requests[-1].pictures
    assert (photo.format, photo.size) == ("JPEG", (700, 600))
    assert "damaged" in server.requests[-1].results[1]


def test_a_scan_that_ingest_takes_is_not_too_large_to_show(tmp_path, monkeypatch):
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 1_000)  # Pillow's own limit is far below ours.
    Image.new("1", (300, 200)).save(scan := tmp_path / "scan.png")
    assert render(View(scan, 1, WHOLE_PAGE, 3_400)).width == 300


def test_a_bundle_without_originals_says_why_and_gains_them_from_an_ingest(cli, server, job):
    shutil.rmtree(job / ".originals")
    ended = explore(cli, server, use(view()), FATAL)
    assert "No page can be shown as a picture" in ended.stdout
    assert "earlier release" in server.requests[-1].results[0] and not server.requests[-1].pictures
    cli("ingest", write_pack(cli.folder / "pack"), "--out", "job").ok()
    server.model = by_role(navigator=[None, use(view())])
    cli("resume", "r").ok()
    assert len(server.requests[-1].pictures) == 1


def test_an_ingest_mends_and_replaces_originals_and_leaves_the_rest_alone(cli, server, job):
    for file in (job / ".originals").glob("*.pdf"):
        file.write_bytes(sheet("0 0 1 rg 0 0 99 99 re f"))
    explore(cli, server, use(view())).ok()
    assert "copy is damaged" in server.requests[-1].results[0]
    (job / ".originals/mine.pdf").write_bytes(b"mine")
    pack = write_pack(cli.folder / "pack")
    (pack / "sheet.pdf").write_bytes(sheet(""))
    cli("ingest", pack, "--out", "job").ok()
    kept = {file.read_bytes() for file in (job / ".originals").glob("*.pdf")}
    assert kept == {b"mine", sheet(""), (pack / "spec.pdf").read_bytes()}


@pytest.mark.parametrize("store_is_lost", [False, True])
def test_a_resumed_run_sends_the_same_pictures(cli, server, job, store_is_lost):
    assert explore(cli, server, use(view()), use(view(region=CORNER)), FATAL).stopped
    before = server.requests[-1].messages
    if store_is_lost:
        shutil.rmtree(cli.folder / "outbox/.pictures")
    server.model = by_role()
    cli("resume", "r").ok()
    assert server.requests[-1].messages == before and len(server.requests) == 4
    cli("replay", "r", "--check").ok()


def test_another_machines_bytes_pass_a_check_and_a_run_goes_on_without_them(cli, server, job):
    assert explore(cli, server, use(view()), FATAL).stopped
    records = read_records(path := cli.path("records.jsonl"))
    path.unlink()
    with create_log(path, records.started) as log:
        for event in records.events:
            if event.type == "tool_answered":
                picture = event.result.picture.model_copy(update={"digest": "0" * 16, "size": 9})
                event = event.model_copy(update={"result": event.result.model_copy(update={"picture": picture})})
            log.append(event)
    cli("replay", "r", "--check").ok()
    server.model = by_role()
    assert "cannot be drawn the same" in cli("resume", "r").ok().stdout
    assert not server.requests[-1].pictures


def test_a_drawing_that_changes_without_its_text_fails_a_check_and_a_resume(cli, server, job):
    assert explore(cli, server, use(view()), FATAL).stopped
    (write_pack(cli.folder / "pack") / "sheet.pdf").write_bytes(sheet("1 0 0 rg 900 600 100 90 re f 0 g"))
    cli("ingest", "pack", "--out", "job").ok()
    checked = cli("replay", "r", "--check")
    assert checked.code == 1 and "view_page" in checked.stdout + checked.stderr
    assert "sheet.pdf (changed)" in cli("resume", "r").refused


def test_pictures_can_be_turned_off(cli, server, job):
    (cli.folder / "costscout.toml").write_text("pictures = false\n")
    explore(cli, server, use(view())).ok()
    assert "view_page" not in server.requests[0].text
    assert "turned pictures off" in server.requests[-1].results[0] and not server.requests[-1].pictures
    cli("replay", "r", "--check").ok()


def test_turning_pictures_off_on_resuming_takes_them_out_of_the_prompt(cli, server, job):
    assert explore(cli, server, use(view()), use(view(SPEC)), FATAL).stopped
    server.requests.clear()
    server.model = by_role(navigator=[None, None, use(view())])
    assert "Went on without pictures" in cli("resume", "r", "--no-pictures").ok().stdout
    assert [request.pictures for request in server.requests] == [[], []]
    cli("replay", "r", "--check").ok()


@pytest.mark.parametrize(
    "rejection",
    [
        error(404, "not_found_error", "No endpoints found that support image input"),
        error(413, "request_too_large", "Request Entity Too Large"),
        error(500, "server_error", "image input is not supported - hint: you may need to provide the mmproj"),
    ],
    ids=lambda rejection: rejection.status,
)
def test_a_model_that_takes_no_pictures_is_asked_once_and_goes_on(cli, server, job, rejection):
    lead = call("add_lead", bundle_id="job", focus="Lengths")
    model = by_role(navigator=[use(view(), lead), use(view(SPEC))], hypothesiser=[use(view())])
    server.model = lambda request: rejection if request.pictures else model(request)
    assert "did not accept them" in cli("run", "job", "--run-id", "r").ok().stdout
    assert sum(bool(request.pictures) for request in server.requests) == 1
    assert [each["ended"] for each in cli.artefact("result")["conversations"]] == ["finished"] * 2
    assert "No pictures" in cli.path("report.html").read_text()
    cli("replay", "r", "--check").ok()


def test_a_gateway_that_gives_no_reason_is_asked_twice_in_each_conversation(cli, server, job):
    lead = call("add_lead", bundle_id="job", focus="Lengths")
    model = by_role(navigator=[use(view(), lead), use(view(SPEC))], hypothesiser=[use(view())])
    rejection = error(400, "invalid_request_error", "content: Input should be a valid string")
    server.model = lambda request: rejection if request.pictures else model(request)
    assert "did not accept them" in cli("run", "job", "--run-id", "r").ok().stdout
    assert sum(bool(request.pictures) for request in server.requests) == 4
    cli("replay", "r", "--check").ok()


def test_one_stray_rejection_of_a_first_picture_leaves_pictures_on(cli, server, job):
    server.model = with_fault(by_role(navigator=[use(view())]), error(400, "invalid_request_error", "No"), at=2)
    cli("explore", "job", "--run-id", "r").ok()
    assert [len(request.pictures) for request in server.requests] == [0, 1, 1]
    assert not cli.records("pictures_dropped")


@pytest.mark.parametrize("cause", ["prompt is too long", "max_tokens: 16000 is more than 8192"])
def test_a_first_picture_is_not_blamed_where_another_cause_is_named(cli, server, job, cause):
    explore(cli, server, use(view()), error(400, "invalid_request_error", cause))
    assert len(server.requests) == 2 and not cli.records("pictures_dropped")


def test_a_page_that_hangs_is_given_up_long_before_a_converter_would_be(job, tmp_path, monkeypatch):
    monkeypatch.setattr(viewing, "render", time.sleep)
    monkeypatch.setattr(viewing, "View", lambda *_: 60)
    monkeypatch.setattr(limits, "MAX_DRAWING_SECONDS", 0.1)
    assert "drawing it hung" in caller([job], tmp_path)[1]("view_page", path=SHEET).text


def test_another_fault_is_not_blamed_on_pictures_that_were_taken_before(cli, server, job):
    assert explore(cli, server, use(view()), use(view(SPEC)), error(400, "invalid_request_error", "No")).stopped
    assert not cli.records("pictures_dropped")


@pytest.mark.parametrize(
    "fallback", [refuse(), error(400, "invalid_request_error", "no image input")], ids=["no", "blind"]
)
def test_a_declined_picture_withholds_its_document_under_every_name(cli, server, fallback):
    shutil.copy(write_pack(cli.folder / "job") / "sheet.pdf", cli.folder / "job/twin.pdf")
    again = view(), view("sheet.pdf"), view("twin-pdf.md"), call("read_file", bundle_id="job", path=SHEET)
    model = by_role(navigator=[use(view(region=CORNER)), use(*again)])
    server.model = lambda r: model(r) if not r.pictures else refuse() if r.model == "claude-opus-5-5" else fallback
    cli("explore", "job", "--run-id", "r").ok()
    assert [len(request.pictures) for request in server.requests] == [0, 1, 1, 0, 0]
    assert server.requests[1].messages == server.requests[2].messages
    assert all("withheld" in result for result in server.requests[3].results + server.requests[4].results)
    assert cli.artefact("exploration")["bundles"][0]["not_analysed"] == [SHEET, "twin-pdf.md"]
    cli("replay", "r", "--check").ok()


def test_a_withheld_page_is_not_shown_through_another_part_of_its_file(cli, server):
    pages = (
        lettering(*(f"Clause {n}{row} says how the pipe number {row} is to be laid and tested." for row in range(48)))
        for n in range(1, 7)
    )
    (write_pack(cli.folder / "pack") / "spec.pdf").write_bytes(pdf_of(*pages))
    cli("ingest", "pack", "--out", "job").ok()
    first, *_, last = (each.path for each in open_bundle(cli.folder / "job").parts_of("spec.pdf"))
    model = by_role(navigator=[use(call("read_file", bundle_id="job", path=last)), use(view(first, 6), view(first, 1))])
    server.model = lambda request: refuse() if f"{last} (from" in request.text else model(request)
    cli("explore", "job", "--run-id", "r").ok()
    assert f"{last} is withheld" in server.requests[-1].results[0] and len(server.requests[-1].pictures) == 1


def test_a_budget_counts_a_picture_by_its_pixels(cli, server, job):
    explore(cli, server, use(view()), flags=("--max-cost", "5")).ok()
    first, second = (sum(request.usage.values()) for request in server.requests)
    assert second - first > 3000
    enough, short = first + second + 1500, first + second - 1000
    cli("explore", "job", "--token-budget", enough).ok()
    server.tokens = 0
    assert "budget" in cli("explore", "job", "--token-budget", short).stopped
    assert server.tokens <= short


def test_a_gateway_without_usage_is_charged_by_the_formula(cli, server, job):
    explore(cli, server, use(view(), mangle=reporting({})), say("Done.", mangle=reporting({}))).ok()
    first, second = (each["usage"]["input_tokens"] for each in cli.records("replied"))
    assert 0 < second - first - api_rules.picture_tokens(server.requests[-1].pictures[0]) < 400


def test_pictures_stop_before_the_window_is_full(cli, server, job):
    explore(cli, server, use(*[view()] * 8), flags=("--context-window", 12_000)).ok()
    request = server.requests[-1]
    assert 1 < len(request.pictures) < 8 and "context window is nearly full" in request.results[-1]
    assert sum(request.usage.values()) + request.body["max_tokens"] <= 12_000


def test_a_request_never_holds_more_pictures_than_the_provider_takes(cli, server, job):
    explore(cli, server, use(view(), *[view(region=CORNER)] * 60), use(*[view(region=CORNER)] * 40)).ok()
    request = server.requests[-1]
    assert len(request.pictures) == 100 and "as many as one request can carry" in request.results[-1]


def test_nor_more_bytes(cli, server, job, monkeypatch):
    monkeypatch.setattr(loop, "MOST_PICTURE_BYTES", 12_000)
    explore(cli, server, use(*[view()] * 4)).ok()
    sizes = [each["result"]["picture"]["size"] for each in cli.records("tool_answered") if "picture" in each["result"]]
    assert 12_000 - sizes[0] < sum(sizes) <= 12_000


def test_the_stand_in_refuses_what_the_api_refuses():
    def request(count, side, media_type="image/png"):
        Image.new("1", (side, 1)).save(file := io.BytesIO(), "PNG")
        source = {
            "type": "base64",
            "media_type": media_type,
            "data": base64.b64encode(file.getvalue()).decode(),
        }
        return {
            "model": "claude-opus-5-5",
            "max_tokens": 1,
            "messages": [{"role": "user", "content": [{"type": "image", "source": source}] * count}],
        }

    api_rules.check(request(20, 8000))
    for body in (request(1, 8001), request(21, 2001), request(101, 1), request(1, 1, "image/jpeg")):
        with pytest.raises(api_rules.BadRequest):
            api_rules.check(body)
