"""Rules of the source's shape that no linter of ours holds."""

import ast
import re
from collections import Counter
from pathlib import Path

import costscout

SOURCE = Path(costscout.__file__).parent
TREES = {path.relative_to(SOURCE): ast.parse(path.read_text("utf-8")) for path in SOURCE.rglob("*.py")}


def test_no_class_name_is_defined_twice():
    names = Counter(node.name for tree in TREES.values() for node in ast.walk(tree) if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []


def test_only_the_command_line_names_flags():
    def texts(tree):
        explanations = {id(node.value) for node in ast.walk(tree) if isinstance(node, ast.Expr)}
        return (str(n.value) for n in ast.walk(tree) if isinstance(n, ast.Constant) and id(n) not in explanations)

    # The transcript is the terminal's own, and its words are held against users' golden files.
    trees = {path: tree for path, tree in TREES.items() if path.parts[0] != "cli" and path.name != "transcript.py"}
    assert [(path, text) for path, tree in trees.items() for text in texts(tree) if re.search(r"\s--[a-z]", text)] == []


def test_only_one_module_resolves_paths():
    """On Windows `real_path` gives the extended form, which no path that is resolved in another way would equal."""
    resolving = re.compile(r"\brealpath\(|\.resolve\((?:strict=\w+)?\)")
    assert [path.as_posix() for path, tree in TREES.items() if resolving.search(ast.unparse(tree))] == ["base/paths.py"]
