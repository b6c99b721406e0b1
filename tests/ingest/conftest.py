import pytest

from costscout.bundles.bundle import open_bundle
from costscout.ingest.options import IngestOptions
from costscout.ingest.picking import WhoToAsk
from costscout.ingest.pipeline import ingest


class Tender:
    """A folder of source files and the bundle that is made from it."""

    def __init__(self, folder):
        self.source, self.out = folder / "tender", folder / "bundle"
        self.source.mkdir()

    def put(self, files):
        for name, content in files.items():
            (self.source / name).parent.mkdir(parents=True, exist_ok=True)
            (self.source / name).write_bytes(content.encode() if isinstance(content, str) else bytes(content))
        return self

    def ingest(self, choose=None, **options):
        return ingest([self.source], self.out, IngestOptions(**options), ask=WhoToAsk(pick=choose))

    def unread(self):
        return {unread.file: unread.reason for unread in self.ingest().unread}

    def place(self, quote):
        """Where the bundle's reader says that the quote stands, if it is there exactly once."""
        bundle = open_bundle(self.out)
        [document] = [each for each in map(bundle.document, bundle.paths()) if quote in each.text]
        assert document.text.count(quote) == 1
        return document.place_at(document.text.index(quote))

    def snapshot(self):
        return {path.relative_to(self.out): path.read_bytes() for path in self.out.rglob("*") if path.is_file()}


@pytest.fixture
def tender(tmp_path):
    return Tender(tmp_path)
