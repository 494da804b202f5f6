"""Words that forms ask for things by, in English, German, French, Spanish, Italian and Dutch."""

import functools
import re

from layoutlm_jax.extraction.tables.wordings import folded

_WORDS = re.compile(
    r"\w*names?|\w*naam|noms?|prenoms?|nombres?|apellidos?|(?:cog)?nome|voorletters|initials"
    r"|\w*dates?|\w*datum|fecha|data|dob|time|uhrzeit|heure|hora|ora|tijd|year|jahr|annee|ano|anno"
    r"|address|\w*adresse?|anschrift|direccion|domicilio|indirizzo|street|strasse|rue|calle|straat"
    r"|city|town|\w*ort|ville|commune|lieu|ciudad|localidad|municipio|lugar|citta|comune|luogo"
    r"|\w*plaats|state|provincia|province|country|land|pays|pais|paese|zip|plz|post\w+|cap|cp"
    r"|\w*phone|tel|tele\w+|tel[ea]?fax|fax|mobile?|handy|portable|movil|cellulare|e?mail|courriel"
    r"|correo|web\w*|no|nr|n|\w*number|\w*nummer|numero|id|code|codigo|codice|ref|reference|iban"
    r"|bic|swift|bank|banque|banco|banca|account|konto\w*|compte|cuenta|conto|rekening\w*|dni|nif"
    r"|company|firma|employer|arbeitgeber|societe|entreprise|empresa|azienda|bedrijf|organi[sz]ation"
    r"|title|titel|titre|titulo|position|occupation|beruf|profession|fonction|profesion|professione"
    r"|beroep|department|abteilung|nationalit\w+|staatsangehorigkeit|nacionalidad|nazionalita"
    r"|birth|naissance|nacimiento|nascita|geboren|age|alter|edad|eta|sex|gender|geschlecht|sexe"
    r"|sexo|sesso|geslacht|status|familienstand|signature|unterschrift|handtekening|amount"
    r"|\w*betrag|montant|importe|importo|bedrag|total|totale|summe|cost|kosten|price|preis|prix"
    r"|precio|prezzo|prijs|quantity|anzahl|menge|cantidad|quantita|aantal|type|typ|art|tipo|soort"
    r"|subject|betreff|objet|asunto|oggetto|onderwerp|description|\w*bezeichnung|beschreibung"
    r"|comments?|remarks|bemerkungen|observations|observaciones|contact|kontakt|ansprechpartner"
    r"|to|from|cc|by|pages|brand|product|project|projekt|projet|customer|client|kunde|supplier"
    r"|subtotal|tax|vat|balance|due"
)
_MINOR = re.compile(
    r"to|from|by|no|n|art|cap|eta|ora|state|street|strasse|rue|calle|straat|company"
)


@functools.lru_cache(maxsize=8192)
def share(text: str) -> float:
    """How much of the text, outside brackets, is such words."""
    words = folded(re.sub(r"\(.*?(?:\)|$)", " ", text)).split()
    known = [
        x for x in words if _WORDS.fullmatch(x) and (len(words) < 3 or not _MINOR.fullmatch(x))
    ]
    return len(known) / max(len([word for word in words if len(word) > 3 or word in known]), 1)


def ends(text: str) -> bool:
    """Whether the text has no digit, and ends in such a word."""
    last = "".join(folded(text).split()[-1:])
    is_known = _WORDS.fullmatch(last) and last not in ("street", "strasse", "straat", "to", "by")
    return bool(is_known) and not any(map(str.isdigit, text))
