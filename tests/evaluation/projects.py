"""The projects of one seed: generated in memory, then put through the real ingest."""

from dataclasses import dataclass
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from costscout.base.file_names import BASELINE
from costscout.costing.baseline import Baseline
from costscout.ingest.pipeline import ingest
from evaluation.answer_key import AnswerKey
from evaluation.bill import Bill
from evaluation.documents import Documents
from evaluation.planting import IN_TEXT, Planter
from evaluation.sheet import draw
from evaluation.texts import CATALOGUE


@dataclass(frozen=True)
class Project:
    name: str
    title: str
    baseline: Baseline
    files: dict[str, bytes]
    """The tender pack."""
    key: AnswerKey

    def ingest_into(self, folder: Path) -> Path:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory() as pack:
            for name, content in self.files.items():
                (path := Path(pack, name)).parent.mkdir(exist_ok=True)
                path.write_bytes(content)
            return ingest([Path(pack)], folder, title=self.title).bundle


def generate(seed: int, pages: int) -> list[Project]:
    """One project has nothing to find. The others share out the patterns, and all have those of ordinary items."""
    random = Random(seed)
    real = {name: [] for name in CATALOGUE["projects"]}
    hosts = random.sample(list(real), len(real) - 1)
    patterns = [*IN_TEXT, "drawing", "buildup", *random.sample(IN_TEXT, random.randint(3, 6))]
    random.shuffle(patterns)
    for number, host in enumerate(hosts):
        real[host] = [*patterns[number :: len(hosts)], *["oversized"] * random.randint(1, 3), "omission", "doubled"]
    real[random.choice(hosts)].append("shortfall")
    return [_project(name, own, pages, Random(f"{seed} {name}")) for name, own in real.items()]


def _project(name: str, real: list[str], pages: int, random: Random) -> Project:
    about = CATALOGUE["projects"][name]
    bill = Bill(about, random)
    documents = Documents(bill, random)
    planter = Planter(bill, documents, random)
    planter.plant(real, pages)
    baseline = bill.baseline()
    files = {path: text.encode() for path, text in documents.files().items()}
    files[f"drawings/{planter.sheet}.pdf"] = draw(planter.sheet, about["title"], planter.symbols, random)
    files[BASELINE] = baseline.model_dump_json(exclude_defaults=True).encode()
    return Project(name, about["title"], baseline, files, planter.key())
