"""Which exchange format a file is in. Its content decides, since programs are careless with suffixes."""

from costscout.base.errors import UserError
from costscout.ingest.formats import EXCHANGE_SUFFIXES, UNREAD_SCHEDULES
from costscout.ingest.schedules.priceset import PriceSet
from costscout.ingest.schedules.source import Source


def read_exchange(source: Source) -> list[PriceSet] | None:
    """None for a file that is no exchange file, and no sets for XML that is about something else."""
    suffix = source.path.suffix.lower()
    if suffix in UNREAD_SCHEDULES:
        raise UserError(f"{source.name} is {UNREAD_SCHEDULES[suffix]}")
    if suffix not in EXCHANGE_SUFFIXES:
        return None

    from costscout.ingest.schedules.exchange import bc3, gaeb, markup, ns3459

    if suffix == ".bc3":
        return bc3.read_bc3(source.path.read_bytes(), source)
    readers = {"GAEB": gaeb.read_gaeb, "NS3459": ns3459.read_ns3459, "ProsjektNS": ns3459.read_ns3459}
    root = markup.root_name(source.path)
    if root in readers:
        return readers[root](markup.parse(source.path, source.name), source)
    if suffix != ".xml":
        raise UserError(f"{source.name} is not GAEB DA XML: export it again as version 3")
    return []
