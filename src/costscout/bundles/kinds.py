"""What kind of tender document this is, judged from its name."""

import re
from collections.abc import Iterable
from enum import StrEnum

from costscout.bundles.words import plain


class DocumentKind(StrEnum):
    """The values are how a brief names them. A name that fits several kinds is of the first."""

    ADDENDA = "addenda"
    GROUND = "ground investigation"
    SPECIAL = "special provisions"
    CONTRACT = "contract conditions and forms"
    SCHEDULE = "price schedule"
    DRAWINGS = "drawings"
    PAYMENT = "measurement and payment rules"
    SCOPE = "summary of the work"
    PROGRAMME = "programme"
    SPECIFICATIONS = "specifications"


# Each is matched at the start of a word, without case, accents or punctuation. The figures are MasterFormat's.
_NAMES = {
    DocumentKind.ADDENDA: r"""
        addend|corrigend|amendment|clarification|nachtrag|bieterfrage|tillegg|rettelse|adenda|dodatek""",
    DocumentKind.GROUND: r"""
        geotechn\w* (?:report|investig|data|eval|study|baseline)|(?:ground|site|soils?) (?:investig|report)
        bor(?:ing|ehole) logs?|baugrund|bodengutacht|grunnundersok|geoteknisk|geotecnic|geologick|00 ?31 ?32\b""",
    DocumentKind.SPECIAL: r"""
        special (?:provision|condition)|particular (?:spec|condition)|supplementa\w* (?:spec|condition)
        besondere vertrag|spesielle kontrakt|condiciones particulares|00 ?73 ?00\b""",
    DocumentKind.CONTRACT: r"""
        (?:general|standard) (?:conditions|terms)|conditions of (?:contract|tender)|terms and conditions
        (?:bid|tender|proposal|contract|agreement) forms?\b|form of (?:tender|agreement|contract|bond)|affidavit
        (?:bid|performance|payment) bond|instructions? to (?:bidder|tenderer)|invitation (?:to|for) (?:bid|tender)
        bidding requirement|execution of contract|contract modification|legal relations|prevailing wage
        \w*vertragsbeding|\w*bewerbungsbeding|formblatt|eigenerklarung|\w*kontraktsbestemm|konkurranseregler
        tilbudsbrev|clausulas administrativas|smlouva|obchodni podminky|(?<!\d )00 [14-7]\d \d\d\b""",
    DocumentKind.SCHEDULE: r"""
        ^schedule\b|bills? of quantities|boq\b|bid ?tab|price (?:schedule|list)|schedule of (?:\w+ )?(?:prices|rates)
        preisblatt|prisskjema|presupuesto|vykaz|soupis""",
    DocumentKind.DRAWINGS: r"""
        (?<!shop )drawing|dwg\b|sheets\b|plan ?set|plans\b|zeichnung|plane\b|lageplan|tegning|planos?\b|vykres""",
    DocumentKind.PAYMENT: r"""
        (?:measurement|price) (?:and )?payment|method of measurement|preambles?\b|unit prices|abrechnung
        maleregler|medicion y abono""",
    DocumentKind.SCOPE: r"""
        (?:summary|scope|description) of (?:the )?works?\b|project (?:description|summary|brief)|01 ?1[01] ?00\b
        baubeschreibung|prosjektbeskrivelse|memoria\b|(?:technicka|pruvodni) ?zprava""",
    DocumentKind.PROGRAMME: r"""
        programme\b|(?:construction|progress|project) schedule|phasing|bauzeit|terminplan|fremdrift|framdrift
        plan de obra|harmonogram""",
    DocumentKind.SPECIFICATIONS: r"""
        specs?\b|specifi[ck]a|project manual|leistungsbeschreib|leistungsverzeichnis|\w*beskrivelse
        \w*spesifikasjon|pliego|prescripciones""",
}
_PATTERNS = {
    kind: re.compile(rf"\b(?:{'|'.join(map(str.strip, names.strip().splitlines()))})") for kind, names in _NAMES.items()
}
_SEPARATORS = re.compile(r"[\W_]+")


def kind_of(path: str) -> DocumentKind | None:
    """A part of a long file is of the file's kind, which its path names as well."""
    name = _words_of(path)
    return next((kind for kind, pattern in _PATTERNS.items() if pattern.search(name)), None)


def kinds_missing(paths: Iterable[str]) -> list[DocumentKind]:
    """The kinds that no document's name suggests."""
    names = "\n".join(map(_words_of, paths))
    return [kind for kind, pattern in _PATTERNS.items() if not pattern.search(names)]


def _words_of(path: str) -> str:
    return _SEPARATORS.sub(" ", plain(path))
