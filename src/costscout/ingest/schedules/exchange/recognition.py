"""Which exchange format a file is in, and the reader for it."""

from costscout.base.errors import UserError
from costscout.ingest.formats import EXCHANGE_SUFFIXES, UNREAD_SCHEDULES
from costscout.ingest.schedules.priceset import PriceSet
from costscout.ingest.schedules.source import Source

_SUFFIX_OF_ROOT = {"onlv": ".onlv", "PweDocumento": ".xpwe"}


def read_exchange(source: Source) -> list[PriceSet] | None:
    """None for a file that is no exchange file, and no sets for XML that is about something else."""
    path, suffix = source.path, source.path.suffix.lower()
    if suffix not in EXCHANGE_SUFFIXES and suffix not in UNREAD_SCHEDULES:
        return None

    from costscout.ingest.schedules.exchange import bc3, gaeb, kros, markup, ns3459

    root = markup.root_name(path) or ""
    if unread := UNREAD_SCHEDULES.get(_SUFFIX_OF_ROOT.get(root, suffix)):
        raise UserError(f"{source.name} is {unread}")
    if suffix == ".bc3":
        return bc3.read_bc3(path.read_bytes(), source)
    if root in ("NS3459", "ProsjektNS", "unixml"):
        return (kros.read_kros if root == "unixml" else ns3459.read_ns3459)(markup.parse(path, source.name), source)
    return gaeb.read_gaeb(source) if root == "GAEB" or suffix != ".xml" else []
