"""The guide, followed from its first command to its last, and the command that gives out its files."""

import re
import tomllib

import pytest

from support.guide import GUIDE, PAGES, Command, commands_in, follow, is_excerpt

_FIGURE = re.compile(r"\d{1,3}(?:,\d{3})+(?:\.\d\d)?|\d+\.\d\d\b")


def test_the_guide_shows_what_its_commands_print_and_its_prose_has_no_other_figures(cli, server):
    stale, seen = [], set()
    for step in follow(cli, server):
        if isinstance(step, Command) and step.shown and not is_excerpt(step.shown, step.output):
            stale.append(f"{step.page.name}: `{step.line}` now prints:\n{step.output}")
        seen.update(_FIGURE.findall(step.output if isinstance(step, Command) else step.shown.text("body")))
    assert not stale, "\n".join(stale)

    texts = {page.name: page.read_text("utf-8") for page in PAGES}
    assert [(name, each) for name, text in texts.items() for each in _FIGURE.findall(text) if each not in seen] == []
    assert cli.artefact("exploration", "live")["completed"]
    (terms,) = re.findall(r"```toml\n(.*?)```", "".join(texts.values()), re.DOTALL)
    assert tomllib.loads(terms) == tomllib.loads((cli.folder / "tender/terms.toml").read_text("utf-8"))


@pytest.mark.parametrize(
    ("shown", "holds"),
    [
        ("a 1\nb 2 c 3", True),
        ("…\nb 2\n…", True),
        ("a 1 … 3", True),
        ("a 1", False),
        ("… b 5 …", False),
        ("… c … b …", False),
    ],
)
def test_only_marked_cuts_and_wrapping_may_differ_from_the_output(shown, holds):
    assert is_excerpt(shown, "a  1\nb 2\nc 3\n") == holds


def test_the_commands_use_nothing_that_powershell_and_a_posix_shell_read_differently():
    word = r'(?:[\w./-]+|"[\w ]+")'
    portable = re.compile(rf"(?:costscout|cd)(?: {word})+|cp \w+/\* \w+")
    lines = [command.line for page in PAGES for command in commands_in(page)]
    assert len(lines) > 10
    assert [line for line in lines if not portable.fullmatch(line)] == []


def test_every_picture_is_shown_and_together_they_stay_small():
    pictures = list((GUIDE.parent / "images").iterdir())
    text = "".join(page.read_text("utf-8") for page in GUIDE.parent.rglob("*.md"))
    assert [picture.name for picture in pictures if f"images/{picture.name})" not in text] == []
    assert sum(picture.stat().st_size for picture in pictures) < 1_000_000


def test_the_example_goes_into_an_empty_folder_and_lists_its_files(cli):
    listed = cli("example", ".").ok().stdout.splitlines()
    assert "tender/bids.xlsx" in listed
    assert listed == sorted(path.relative_to(cli.folder).as_posix() for path in cli.folder.rglob("*.*"))


@pytest.mark.parametrize(
    ("folder", "reason"),
    [("job", "already in use"), ("job/script.json", "already in use"), ("job/script.json/new", "cannot write")],
)
def test_the_example_overwrites_nothing(cli, folder, reason):
    (own := cli.folder / "job/script.json").parent.mkdir()
    own.write_text("mine")
    assert reason in cli("example", folder).refused
    assert list(own.parent.iterdir()) == [own] and own.read_text() == "mine"
