import json
import re
import shlex

import jsonschema
import pytest

from support.generated_docs import DOCS, generated, helps
from support.models import BUNDLE, demo_model

README, CONTENTS = DOCS.parent / "README.md", DOCS / "README.md"


def test_the_generated_docs_are_current():
    assert [path.name for path, content in generated().items() if path.read_text("utf-8") != content] == [], "make docs"


def test_every_command_s_help_has_an_example_of_it():
    assert [name for name, text in helps() if f"Example: {name}" not in text] == []


def links_in(page):
    """Each link's file, and the heading in it if one is named."""
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", re.sub(r"`[^`]*`", "", page.read_text("utf-8")))
    return [((page.parent / name).resolve() if name else page, heading) for name, heading in links]


def headings_in(page):
    """As GitHub spells them in a link."""
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", [README, *sorted(DOCS.rglob("*.md"))], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = links_in(page)
    assert [target for target, _ in links if not target.exists()] == []
    assert [(target.name, heading) for target, heading in links if heading and heading not in headings_in(target)] == []


def test_the_contents_page_lists_every_page():
    listed = {target for target, _ in links_in(CONTENTS)}
    assert [page.name for page in DOCS.resolve().rglob("*.md") if page not in listed] == [CONTENTS.name]


def test_the_readme_s_commands_work_and_what_they_write_fits_the_schemas(cli, server):
    server.model = demo_model
    examples = "".join(re.findall(r"```sh\n(.*?)```", README.read_text("utf-8"), re.DOTALL))
    commands = re.findall(r"^costscout (.*?)(?: +#.*)?$", examples, re.MULTILINE)
    assert len(commands) >= 4
    for command in commands:
        cli(*shlex.split(command.replace("tender/", str(BUNDLE))), typed="a\n\n" * 9).ok()

    outbox = cli.folder / "outbox"
    for schema, pattern in [
        ("exploration", "*-exploration.json"),
        ("result", "*-result.json"),
        ("record", "*-records.jsonl"),
        ("decision", "*-decisions.jsonl"),
    ]:
        validator = jsonschema.Draft202012Validator(json.loads((DOCS / f"schemas/{schema}.json").read_text("utf-8")))
        texts = [
            text
            for path in outbox.glob(pattern)
            for text in (path.read_bytes().splitlines() if path.suffix == ".jsonl" else [path.read_bytes()])
        ]
        assert texts
        for text in texts:
            validator.validate(json.loads(text))
