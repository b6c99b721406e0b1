import os
import time

from costscout.base.file_stamps import stamper

MINUTE = 60 * 10**9


def stamps(folder, later=MINUTE):
    stamp = stamper(folder, time.time_ns() + later)
    return {entry.name: stamp(entry.name, entry.stat()) for entry in os.scandir(folder)}


def test_only_the_edited_file_gets_another_stamp_even_with_its_size_and_time_kept(tmp_path):
    for number in range(700):  # Windows lists so many in several parts.
        (tmp_path / f"prisskjema-ø-{number}.md").write_text("granite")
    file, before = tmp_path / "prisskjema-ø-7.md", stamps(tmp_path)
    assert None not in before.values()
    status = file.stat()
    time.sleep(0.06)
    file.write_text("asphalt")
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert [name for name, stamp in stamps(tmp_path).items() if stamp != before[name]] == [file.name]


def test_an_old_file_that_was_edited_this_instant_has_no_stamp(tmp_path):
    (tmp_path / "a.md").write_text("granite")
    time.sleep(0.1)
    began = time.time_ns()
    (tmp_path / "a.md").write_text("asphalt")
    assert stamper(tmp_path, began)("a.md", (tmp_path / "a.md").stat()) is None
