import ctypes
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import pytest
from typer import Typer
from typer.testing import CliRunner

from costscout.base.errors import UserError
from costscout.bundles.bundle import open_bundle
from costscout.cli.ingest import ingest as ingest_command
from costscout.ingest import freshness, limits, shelf
from costscout.ingest.manifest import read_manifest
from costscout.ingest.options import IngestOptions
from costscout.ingest.workers import Died, run_isolated
from costscout.ingest.writer import BundleWriter
from ingest.specimens import schedule, zipped

FILES = {"a.txt": "Alpha.", "sub/b.txt": "Beta.", "bid.csv": schedule(("Setts", 10, 80), ("Turf", 30, 4))}


def test_a_refresh_touches_only_what_changed_and_equals_a_fresh_ingest(tender):
    tender.put(FILES | {"old/c.txt": "Gamma."}).ingest()
    untouched, first = (tender.out / "sub" / "b-txt.md").stat(), read_manifest(tender.out).project
    again = tender.ingest()
    assert (again.converted, again.changed) == (0, False)
    shutil.rmtree(tender.source / "old")
    assert tender.put({"a.txt": "Amended."}).ingest().converted == 1
    assert (tender.out / "sub" / "b-txt.md").stat().st_mtime_ns == untouched.st_mtime_ns
    refreshed, project = tender.snapshot(), read_manifest(tender.out).project
    assert project == first
    shutil.rmtree(tender.out)
    tender.ingest()
    fresh = read_manifest(tender.out).project.encode()
    assert {path: data.replace(fresh, project.encode()) for path, data in tender.snapshot().items()} == refreshed


def test_a_persons_files_are_never_overwritten(tender):
    tender.put(FILES | {"terms.toml": "# theirs"}).ingest()
    own = {"terms.toml": "# mine", "notes.md": "Mine.", "a-txt.md": "Corrected."}
    for name, text in own.items():
        (tender.out / name).write_text(text)
    notices = tender.put({"terms.toml": "# new", "sub/b.txt": "Changed."}).ingest().notices
    assert "terms.toml was edited, and applies in place of the pack's" in notices[0]
    with pytest.raises(UserError, match=r"a-txt\.md was added or edited by hand"):
        tender.put({"a.txt": "Changed."}).ingest()
    assert {name: (tender.out / name).read_text() for name in own} == own


def test_new_terms_in_the_pack_are_not_passed_over_for_those_in_the_bundle(tender):
    tender.put(FILES).ingest()
    (tender.out / "terms.toml").write_text("# mine")
    with pytest.raises(UserError, match=r"terms\.toml was added or edited by hand"):
        tender.put({"terms.toml": 'locked_lines = ["L1"]'}).ingest()


@pytest.mark.parametrize("where", ["tender/terms.toml", "addenda/terms.toml", "tender/owner/Terms.TOML", "terms.toml"])
def test_terms_apply_wherever_they_lie_among_several_sources(tender, cli, where):
    tender.put(FILES | {"../addenda/one.txt": "Addendum.", f"../{where}": 'locked_lines = ["L1"]'})
    ended = cli("ingest", "tender", "addenda", *([where] if "/" not in where else []), "--out", "bundle").ok()
    assert "Unread" not in ended.stdout and open_bundle(tender.out).terms.locked_lines == ("L1",)


def test_terms_in_a_zip_among_several_sources_apply_and_two_that_differ_are_refused(tender, cli):
    tender.put(FILES | {"../addenda.zip": zipped({"top/terms.toml": "minimum_saving = 5"})})
    cli("ingest", "tender", "addenda.zip", "--out", "bundle").ok()
    assert open_bundle(tender.out).terms.minimum_saving == 5
    tender.put({"terms.toml": "minimum_saving = 6"})
    refusal = cli("ingest", "tender", "addenda.zip", "--out", "bundle").refused
    assert "tender/terms.toml and addenda.zip/top/terms.toml differ" in refusal


@pytest.mark.parametrize("choice", [("--pick", 1), ("--schedule", "bid.csv")], ids=str)
@pytest.mark.parametrize("again", [False, True])
def test_a_priced_revision_that_comes_after_the_choice_is_named(tender, cli, choice, again):
    tender.put(FILES | {"estimate.csv": schedule(("Setts", 10, 70), ("Turf", 30, 5))})
    assert "New prices" not in cli("ingest", "tender", "--out", "bundle", *choice).ok().stdout
    tender.put({"rev-b.csv": schedule(("Setts", 10, 60), ("Turf", 30, 4))})
    for _ in range(2):
        said = cli("ingest", "tender", "--out", "bundle", *(choice if again else ())).ok().stdout
        assert "not the baseline: rev-b.csv (2 lines, 720.00). If they replace it" in said.replace("EUR ", "")
    assert "rev-b.csv" in cli("run", "bundle", "--offline").ok().stdout
    assert "New prices" not in cli("ingest", "tender", "--out", "bundle", "--schedule", "rev-b.csv").ok().stdout


@pytest.mark.parametrize("killed", [False, True])
def test_what_is_saved_into_a_bundle_during_a_refresh_is_kept(tender, monkeypatch, killed):
    tender.put(FILES).ingest()
    (tender.out / "notes.md").write_text("First thoughts.")
    (tender.out / "a-txt.md").chmod(0o640)
    rename, saved = Path.rename, {"new/minutes.md": "Minutes.", "notes.md": "Second thoughts."}

    def saves_first(path, target):
        for name, text in saved.items() if path == tender.out else ():
            (path / name).parent.mkdir(exist_ok=True)
            (path / name).unlink(missing_ok=True)  # as an editor replaces a file
            (path / name).write_text(text)
        return rename(path, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "rename", saves_first)
        if killed:  # nothing is cleared away
            patch.setattr(BundleWriter, "claim", lambda *given: nullcontext(BundleWriter(*given)))
        tender.put({"a.txt": "Amended."}).ingest()
    tender.ingest()
    assert {name: (tender.out / name).read_text() for name in saved} == saved
    assert "Amended." in (tender.out / "a-txt.md").read_text()
    assert (tender.out / "a-txt.md").stat().st_mode & 0o777 == 0o640


def test_a_folder_with_other_content_is_refused(tender):
    tender.out.mkdir()
    (tender.out / "thesis.md").write_text("Mine.")
    with pytest.raises(UserError, match="did not make"):
        tender.put(FILES).ingest()


@pytest.mark.parametrize("step", ["write_bytes", "rename"])
def test_a_failure_while_publishing_leaves_the_old_bundle(tender, monkeypatch, step):
    tender.put(FILES).ingest()
    before, works = tender.snapshot(), getattr(Path, step)
    tender.put({"a.txt": "Amended."})

    def fails_in_the_draft(path, *arguments):
        if "draft" in path.parts:
            raise OSError(28, "No space left on device")
        return works(path, *arguments)

    monkeypatch.setattr(Path, step, fails_in_the_draft)
    with pytest.raises(UserError, match="No space"):
        tender.ingest()
    assert tender.snapshot() == before


def test_a_crash_or_a_hang_costs_one_job(monkeypatch):
    assert dict(run_isolated(ctypes.string_at, [1, b"ok"])) == {1: Died("crashed"), b"ok": b"ok"}
    monkeypatch.setattr(limits, "MAX_SILENT_SECONDS", 0.3)
    assert dict(run_isolated(time.sleep, [60])) == {60: Died("hung")}


def test_zips_stay_within_their_folder_and_their_limits(tender, tmp_path, monkeypatch):
    tender.put({"a.zip": zipped({"../../../escape.txt": "Out."})}).ingest()
    assert tender.place("Out.") == "a.zip/escape.txt, line 1"
    assert not list(tmp_path.rglob("escape.txt"))
    nest = b"Text."
    for level in range(limits.MAX_NESTING + 1):
        nest = zipped({"in.zip" if level else "in.txt": nest})
    with pytest.raises(UserError, match="levels"):
        tender.put({"a.zip": nest}).ingest()
    monkeypatch.setattr(limits, "EXPANSION_ALLOWANCE", 1000)
    with pytest.raises(UserError, match="times its size"):
        tender.put({"a.zip": zipped({"zeros.txt": bytes(2**20)})}).ingest()


def test_sources_of_one_name_get_a_bundle_each(tender, tmp_path):
    (tmp_path / "tender.zip").write_bytes(zipped({"top/z.txt": "Zipped.", "top/terms.toml": "# terms"}))
    sources, outbox = [tender.put(FILES).source, tmp_path / "tender.zip"] * 2, tmp_path / "outbox"
    with ThreadPoolExecutor(4) as threads:
        folder, archive, *again = threads.map(lambda source: shelf.shelve(source, outbox, IngestOptions()), sources)
    assert (folder.name, archive.name, again) == ("tender", "tender", [folder, archive])
    assert {path.name for path in archive.iterdir()} == {"index.md", "ingest.json", "terms.toml", "z-txt.md"}
    assert not shelf.needs_ingest(folder, IngestOptions())


def test_an_unchanged_source_is_not_opened_and_its_outbox_never_is(tender, monkeypatch):
    monkeypatch.setattr(freshness, "time", SimpleNamespace(time_ns=lambda: time.time_ns() + 10**10))
    monkeypatch.chdir(tender.put(FILES).source)
    bundle = shelf.shelve(Path(), Path("outbox"), IngestOptions())
    tender.put({"outbox/summary.md": "Ours.", "old/r-records.jsonl": "{}", "old/r-report.html": "<p>Ours.</p>"})
    with monkeypatch.context() as patch:
        patch.delattr(shelf, "ingest")
        assert shelf.shelve(Path(), Path("outbox"), IngestOptions()) == bundle
    tender.put({"a.txt": "Amended."})
    shelf.shelve(Path(), Path("outbox"), IngestOptions())
    text = "".join(path.read_text() for path in bundle.rglob("*.md"))
    assert (bundle.name, "Amended." in text, "Ours." in text) == ("tender", True, False)


def test_the_command_reports_the_baseline_and_what_is_unread(tender):
    app = Typer()
    app.command()(ingest_command)
    tender.put(FILES | {"[red]plan\x1b.dwg": "x"})
    shown = CliRunner().invoke(app, [str(tender.source), "--out", str(tender.out), "--currency", "EUR"]).stdout
    assert "(2 lines, EUR 920.00)" in shown
    assert "Unread: [red]plan\ufffd.dwg: unknown file type" in shown
