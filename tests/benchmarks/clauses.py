"""How often a line's clause hint is right, and how many lines have one.

    PYTHONPATH=tests python -m benchmarks.clauses CORPUS

A line's hints are right if each points into a clause that `clause_labels.toml` gives for it. The second figure of each
pack hides the item codes, which leaves the words alone to go by.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import tomllib
from dataclasses import dataclass
from pathlib import Path

from benchmarks.search import pay_items
from costscout.bundles.bundle import Bundle, open_bundle
from costscout.bundles.clauses import clauses_of
from costscout.costing.baseline import CostLine

LABELS = tomllib.loads(Path(__file__).with_name("clause_labels.toml").read_text("utf-8"))


@dataclass
class Score:
    lines: list[CostLine]
    right: list[CostLine]
    wrong: list[CostLine]

    @property
    def precision(self) -> float:
        return len(self.right) / max(len(self.right) + len(self.wrong), 1)

    @property
    def coverage(self) -> float:
        return len(self.right) / len(self.lines)

    def __str__(self) -> str:
        right, wrong, total = (sum(line.amount for line in each) for each in (self.right, self.wrong, self.lines))
        return (
            f"{len(self.right)} right and {len(self.wrong)} wrong of {len(self.lines)} lines: {self.precision:.1%} of "
            f"hints are right, covering {self.coverage:.1%} of lines; by cost {right / total:.1%} right, "
            f"{wrong / total:.1%} wrong"
        )


def is_right(labels: dict, line: CostLine, text: str, offset: int) -> bool:
    opens = labels.get("lines", {}).get(line.code, labels["opens"])
    opens = opens.replace("{code}", re.escape(line.code)).replace("{section}", line.code[:3])
    for opening in re.finditer(opens, text) if opens else ():
        closing = re.compile(labels["closes"]).search(text, opening.end())
        if opening.start() <= offset < (closing.start() if closing else len(text)):
            return True
    return False


def score(bundle: Bundle, labels: dict, *, with_codes: bool = True, lines: list[CostLine] | None = None) -> Score:
    lines = lines or list(bundle.baseline.lines)
    searcher, result = bundle.searcher({line.document for line in lines if line.document}), Score(lines, [], [])
    for line in lines:
        if clauses := clauses_of(line if with_codes else line.model_copy(update={"code": None}), searcher):
            verdicts = (is_right(labels, line, bundle.document(each.hit.path).text, each.offset) for each in clauses)
            (result.right if all(verdicts) else result.wrong).append(line)
    return result


def san_francisco(corpus: Path, folder: Path) -> Bundle:
    """Without its drawings, which give no hints and take long to read."""
    pack = corpus / "packs" / "sf-2977j"
    sources = [pack / "specs", pack / "contract-prices.csv"]
    subprocess.run(
        [sys.executable, "-m", "costscout", "ingest", *sources, "--out", folder], check=True, capture_output=True
    )
    return open_bundle(folder)


def other_items(corpus: Path, bundle: Bundle) -> list[CostLine]:
    """The letting's pay items that the bundle's contract lacks, each at a price of 1."""
    known = {line.code for line in bundle.baseline.lines}
    return [
        CostLine(id=code, code=code, description=description, unit="", quantity=1, rate=1, amount=1)
        for code, description in pay_items(corpus).items()
        if code not in known
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    corpus = parser.parse_args().corpus
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["COSTSCOUT_CACHE_DIR"] = str(Path(scratch, "cache"))
        packs = {
            "sf-2977j": san_francisco(corpus, Path(scratch, "sf")),
            "indot-b42780": open_bundle(corpus / "indot-b42780"),
        }
        for name, bundle in packs.items():
            print(f"{name}: {score(bundle, LABELS[name])}")
            print(f"  without codes: {score(bundle, LABELS[name], with_codes=False)}")
        indiana = packs["indot-b42780"]
        print(f"other contracts' items: {score(indiana, LABELS['indot-b42780'], lines=other_items(corpus, indiana))}")


if __name__ == "__main__":
    main()
