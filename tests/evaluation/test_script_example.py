import re

from support.generated_docs import DOCS
from support.models import BUNDLE, ID


def test_the_manual_s_script_drives_a_run(cli):
    (example,) = re.findall(r"```json\n(.*?)```", (DOCS / "reference/models.md").read_text("utf-8"), re.DOTALL)
    (cli.folder / "script.json").write_text(example.replace('"tender"', f'"{ID}"'))
    assert "Nothing to propose." in cli("run", BUNDLE, "--script", "script.json", "--run-id", "r").ok().stdout
    assert [(call["name"], call["ok"]) for call in cli.artefact("exploration")["tool_calls"]] == [("search", True)]
