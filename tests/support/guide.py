"""Follows docs/guide as its reader does, for the guide's test and for its pictures.

Every line of a block marked `sh` is run, page after page. A block marked `text` shows the output of the command before
it, with `…` for what is left out. Blocks for one shell only, marked `powershell` or `bash`, are not run.
"""

import re
import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path

from support.models import by_role, healthy
from support.server import call, use
from support.viewing import Shown, Visitor

GUIDE = Path(__file__).parents[2] / "docs/guide"
PAGES = sorted(GUIDE.glob("[0-9]*.md"))
_BRIEF_STUDY = by_role(navigator=[use(call("read_costs", bundle_id="tender"))])
_BLOCK = re.compile(r"^```(sh|text)\n(.*?)^```$", re.DOTALL | re.MULTILINE)


@dataclass
class Command:
    page: Path
    line: str
    shown: str | None = None
    output: str = ""


@dataclass
class Screen:
    """The review page at one moment of the meeting."""

    name: str
    shown: Shown


def commands_in(page):
    commands = []
    for kind, content in _BLOCK.findall(page.read_text("utf-8")):
        if kind == "sh":
            commands += [Command(page, line) for line in content.splitlines()]
        else:
            assert commands and commands[-1].shown is None, f"{page.name} shows output without a command"
            commands[-1].shown = content
    return commands


def is_excerpt(shown, output):
    """Whether `shown` is the whole output but for its cuts. Lines may be wrapped differently."""
    parts = (re.escape(" ".join(part.split())) for part in shown.split("…"))
    return bool(re.fullmatch(".*?".join(parts), " ".join(output.split())))


def follow(cli, server):
    """Yields each `Command` once it has run, and each `Screen` while the review page is still served."""
    for command in (command for page in PAGES for command in commands_in(page)):
        match shlex.split(command.line):
            case ["cd", folder]:
                cli.folder /= folder
            case ["cp", pattern, folder]:
                for path in cli.folder.glob(pattern):
                    shutil.copy(path, cli.folder / folder)
            case ["costscout", "view", *arguments]:
                with cli.start("view", *arguments, "--no-browser") as view:
                    try:
                        address = view.stdout.readline().decode().strip()
                        with (visitor := Visitor(address)).client:
                            yield from _meeting(visitor, command.page.read_text("utf-8"))
                    finally:
                        view.terminate()
                    command.output = f"{address}\n{cli.finish(view).ok().stderr}"
            case ["costscout", *arguments]:
                server.model = healthy if arguments == ["doctor"] else _BRIEF_STUDY
                ended = cli(*arguments).ok()
                command.output = ended.stdout + ended.stderr
            case _:
                raise AssertionError(f"cannot follow `{command.line}` in {command.page.name}")
        yield command


def _meeting(visitor, instructions):
    """What the guide tells its reader to click and type."""
    instructions = " ".join(instructions.split())

    def click(shown, link):
        assert f"**{link}**" in instructions, link
        return shown.follow(link)

    def press(shown, button, within="main", typed=None, chosen=None):
        assert f"**{button}**" in instructions, button
        assert [text for text in (typed or {}).values() if f"`{text}`" not in instructions] == []
        after = shown.press(button, within, (typed or {}) | (chosen or {}))
        assert after.status == 200, after.text()
        return after

    page = Shown(visitor, visitor.client.get(visitor.address))
    for proposal in ("P1.1r1", "P2.1"):
        page = press(page, "Accept", f'[id="{proposal}"]')
    page = press(page, "Reject", '[id="P4.1"]', {"why": "The cycling grant requires both shelters"})
    yield Screen("decided", page)

    page = click(click(click(page, "Bill"), "L16"), "Propose a change")
    idea = {
        "title": "Smaller lime trees",
        "rationale": "The tree officer prefers younger trees",
        "add.0.description": "Lime tree, 20 cm girth",
        "add.0.quantity": "16",
        "add.0.unit": "nr",
        "add.0.rate": "560",
        "add.0.source": "Elm Nursery",
    }
    page = press(page, "Check", typed=idea, chosen={"kind": "specification", "add.0.basis": "quote"})
    yield Screen("own idea", page)
    page = press(press(page, "Add it"), "Accept")

    answer = {"why": "Yes. The designer will correct it by addendum"}
    yield Screen("answered", press(click(page, "Questions"), "Answer", '[id="Q3.1"]', answer))
