"""`make mutate`: breaks a copy of the source in ways that have bitten before, and requires the tests to notice."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[2]
CATCH = "    except RunStopped as stop:\n        run.end_early(stop)\n        return stop\n"
WIDE_CATCH = (
    "    except Exception as error:\n"
    "        stop = error if isinstance(error, RunStopped) else RunStopped(repr(error))\n"
    "        run.end_early(error)\n"
    "        return stop\n"
)


class Mutant(NamedTuple):
    name: str
    file: str
    old: str
    new: str
    tests: str = "runs/test_seams.py"
    """The part of the suite to run. Red here is red for the whole."""
    occurrence: int = 0


DISPATCH, CONTEXT = "cli/dispatch.py", "agents/tools/context.py"
MUTANTS = [
    Mutant(
        "share out more than a line holds",
        "costing/selection/compatibility.py",
        "Limit(shares, 1)",
        "Limit(shares, 2)",
        "costing/test_shared_lines.py",
    ),
    Mutant(
        "believe the editor's figures",
        "results/summary.py",
        "kept += [] if wrong else [sentence]",
        "kept += [sentence]",
        "runs/test_odds.py",
    ),
    Mutant("remove the exploration catch", DISPATCH, CATCH, ""),
    Mutant("remove the full-run catch", DISPATCH, CATCH, "", occurrence=1),
    Mutant("widen the exploration catch", DISPATCH, CATCH, WIDE_CATCH),
    Mutant("widen the full-run catch", DISPATCH, CATCH, WIDE_CATCH, occurrence=1),
    Mutant("raise on an unknown bundle id", CONTEXT, 'raise Refusal(f"{problem}', 'raise KeyError(f"{problem}'),
    Mutant("refuse every id", CONTEXT, "and bundle_id in projects:", "and False:"),
    Mutant(
        "leave refused verdicts out of quick_validations",
        "results/artefacts.py",
        'if call.name == "quick_validate" and',
        'if call.name == "quick_validate" and call.result.ok and',
    ),
    Mutant(
        "drop the exploration's last write",
        DISPATCH,
        "finally:\n        run.write_exploration()",
        "finally:\n        pass",
    ),
    Mutant("drop the result's last write", DISPATCH, "run.write_all()", "pass"),
    Mutant(
        "keep a refused reply's content",
        "providers/recognition.py",
        'reply.model_copy(update={"content": []})',
        "reply",
        "runs/test_blocked.py",
    ),
    Mutant(
        "fall back in every category",
        "providers/safeguard.py",
        "refusal.category not in _MAY_FALL_BACK",
        "False",
        "runs/test_blocked.py",
    ),
    Mutant(
        "leave out the regional surcharge",
        "providers/prices.py",
        "figure * _REGIONAL_FACTOR",
        "figure",
        "runs/test_models.py",
    ),
    Mutant(
        "drop the blank text that thinking is signed with",
        "providers/stream.py",
        "content = blocks[:signed] +",
        "content = [block for block in blocks[:signed] if not is_blank(block)] +",
        "runs/test_thinking.py",
    ),
    Mutant(
        "trust one model's token count for another",
        "providers/protocol.py",
        "self.model) else 2)",
        "self.model) else 1)",
        "runs/test_models.py",
    ),
    Mutant(
        "reserve nothing",
        "providers/budget.py",
        "committed = self.spent + self.reserved + estimate.prompt",
        "committed = self.spent",
        "runs/test_budgets.py",
    ),
]


def passes(source, tests):
    environment = os.environ | {"PYTHONPATH": str(source), "PYTHONDONTWRITEBYTECODE": "1"}
    command = [sys.executable, "-m", "pytest", "-xq", "-p", "no:cacheprovider", *(f"tests/{each}" for each in tests)]
    finished = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True, check=False)
    assert finished.returncode in (0, 1), finished.stdout  # anything else is a broken mutant, not a caught one
    return finished.returncode == 0


def mutated(text, mutant):
    parts = text.split(mutant.old)
    assert len(parts) > mutant.occurrence + 1, f"{mutant.file} no longer holds the code for: {mutant.name}"
    at = mutant.occurrence + 1
    result = mutant.old.join(parts[:at]) + mutant.new + mutant.old.join(parts[at:])
    compile(result, mutant.file, "exec")
    return result


def main():
    survivors = 0
    with tempfile.TemporaryDirectory() as folder:
        source = shutil.copytree(ROOT / "src", Path(folder, "src"))
        assert passes(source, {mutant.tests for mutant in MUTANTS}), "the tests fail without any mutant"
        for mutant in MUTANTS:
            file = source / "costscout" / mutant.file
            original = file.read_text("utf-8")
            file.write_text(mutated(original, mutant), "utf-8")
            survived = passes(source, [mutant.tests])
            file.write_text(original, "utf-8")
            survivors += survived
            print(f"{'SURVIVED' if survived else 'caught  '}  {mutant.name}", flush=True)
    sys.exit(bool(survivors))


if __name__ == "__main__":
    main()
