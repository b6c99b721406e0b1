import os
import subprocess
import sys
import time

import pytest

from costscout.bundles import catalogue, index
from costscout.bundles.bundle import open_bundle


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("COSTSCOUT_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def large(write, cache):
    root = write({f"{number:02}.md": f"Clause {number} is about granite." for number in range(60)})
    time.sleep(0.06)  # The stamps of files that were written this instant are not trusted.
    return root


def found(root, query):
    return [hit.path for hit in open_bundle(root).search(query, 1)]


def test_an_unchanged_bundle_is_neither_read_again_nor_written_to(large, monkeypatch):
    names = sorted(large.rglob("*"))
    first = open_bundle(large)
    hits = first.search("granite 7")
    monkeypatch.setattr(catalogue, "read_bytes", None)
    monkeypatch.setattr(index, "build_index", None)
    again = open_bundle(large)
    assert (again.search("granite 7"), again.hashes(), again.entries("")) == (hits, first.hashes(), first.entries(""))
    assert sorted(large.rglob("*")) == names


def test_an_edit_that_keeps_size_and_time_is_noticed(large, cache):
    before, status = open_bundle(large).hashes(), (large / "07.md").stat()
    assert found(large, "asphalt") == []
    (large / "07.md").write_text("Clause 7 is about asphalt.")
    os.utime(large / "07.md", ns=(status.st_atime_ns, status.st_mtime_ns))
    time.sleep(0.06)
    assert found(large, "asphalt") == ["07.md"]
    assert [path for path, digest in open_bundle(large).hashes().items() if before[path] != digest] == ["07.md"]
    (large / "07.md").unlink()
    assert found(large, "asphalt") == []
    assert len(list(cache.rglob("index-*"))) == 1


def test_an_edit_while_open_does_not_poison_the_cache(large):
    bundle, original = open_bundle(large), (large / "07.md").read_text()
    (large / "07.md").write_text("Asphalt.")
    bundle.search("asphalt")
    (large / "07.md").write_text(original)
    assert found(large, "asphalt") == []


@pytest.mark.parametrize("name", ["catalogue", ".seal", ".managed.json", "meta.json", "words", "*.idx", "*.store"])
@pytest.mark.parametrize("damage", ["overwritten", "removed"])
def test_a_damaged_cache_is_rebuilt(large, cache, name, damage):
    assert found(large, "granites 7") == ["07.md"]
    (file,) = cache.rglob(name)
    size = file.stat().st_size
    file.unlink()
    if damage == "overwritten":
        file.write_bytes(b"\xff" * size)
    assert found(large, "granites 7") == ["07.md"]


def test_search_works_without_a_usable_cache(large, cache, monkeypatch):
    cache.write_text("a file in the way")
    assert found(large, "7") == ["07.md"]
    monkeypatch.setenv("COSTSCOUT_CACHE_DIR", str(large / "cache"))
    assert found(large, "7") == ["07.md"]
    assert not (large / "cache").exists()


def test_processes_can_share_a_cold_cache(large):
    script = (
        "import sys, pathlib; from costscout.bundles.bundle import open_bundle;"
        "print(open_bundle(pathlib.Path(sys.argv[1])).search('granite 7'))"
    )
    processes = [subprocess.Popen([sys.executable, "-c", script, large], stdout=subprocess.PIPE) for _ in range(3)]
    outputs = {process.communicate()[0].decode().strip() for process in processes}
    assert outputs == {str(open_bundle(large).search("granite 7"))}


@pytest.mark.skipif(sys.platform != "linux", reason="counts in /proc")
def test_small_bundles_hold_no_threads_handles_or_cache(write, cache):
    def held():
        return sum(len(os.listdir(f"/proc/self/{kind}")) for kind in ("task", "fd"))  # noqa: PTH208

    root, before = write({"a.md": "Granite setts."}), held()
    bundles = [open_bundle(root) for _ in range(30)]
    assert all(bundle.search("granite") for bundle in bundles)
    assert held() - before < 10
    assert not cache.exists()


def test_a_file_that_is_renamed_added_or_made_readable_is_noticed(large):
    def settled(query):
        time.sleep(0.06)
        assert found(large, query) == found(large, query)  # The second answer comes from the cache alone.
        return found(large, query)

    assert settled("7") == ["07.md"]
    (large / "07.md").rename(large / "seven.md")
    assert settled("7") == ["seven.md"]
    (large / "index.md").write_text("# Asphalt")
    (large / "new.md").write_bytes(b"Asphalt\0")
    assert settled("asphalt") == []
    assert [each.file for each in open_bundle(large).unread] == ["new.md"]
    (large / "new.md").write_bytes(b"Asphalt.")
    assert settled("asphalt") == ["new.md"]
    assert len(open_bundle(large).paths()) == 61


def test_the_first_search_reads_each_file_once(large, monkeypatch):
    bundle = open_bundle(large)
    monkeypatch.setattr("costscout.bundles.bundle.read_bytes", None)
    assert [hit.path for hit in bundle.search("7", 1)] == ["07.md"]
