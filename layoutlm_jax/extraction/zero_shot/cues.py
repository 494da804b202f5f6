"""What a line of text looks like: a firm's name, a part of an address, a way to get in touch."""

import functools
import re

from layoutlm_jax.extraction.zero_shot.glossary import folded, terms

_LEGAL_FORM = re.compile(
    r"(?<=\w)[ ,.)]+(?:g?mbh|ag|kg|kgaa|ohg|gbr|ug|se|e\.? ?[kv]|a\.g|ltd|limited|llc|llp|l\.?p|inc"
    r"|incorporated|corp|corporation|co|company|plc|pty|pte|pvt|bhd|berhad|s/b|s\.?a\.?[rs]?\.?[lu]?"
    r"|eurl|snc|s\.?l\.?u?|s\.?r\.?l|s\.?p\.?a|b\.?v\.?(?:ba)?|n\.?v|v\.?o\.?f|ab|a/s|aps|oy)\b"
    r"(?![-/]\w)|^(?:sarl|sas|eurl|pt)\b"
)
_TRADE = re.compile(
    r"\b(?:enterprises?|trading|group|holdings?|services|solutions|systems|industries|partners|"
    r"associates|consulting|bank|insurance|restaurante?|ristorante|cafe|hotel|bakery|pharmacy|"
    r"hardware|store|shop|market|mart|supermarket|\w*markt|apotheke|boulangerie|farmacia)\b"
)
_STREET = re.compile(
    r"\b(?:street|st|road|rd|avenue|ave|av|avda|lane|ln|drive|dr|boulevard|blvd|bd|way|court|place|"
    r"square|highway|hwy|parkway|suite|ste|floor|flr|level|building|block|lot|unit|box|postfach|rue|"
    r"chemin|route|allee|impasse|quai|cedex|calle|c/|avenida|plaza|paseo|carretera|via|viale|corso|"
    r"piazza|postbus|jalan|jln|jl)\b"
    r"|(?:strasse|str|weg|platz|gasse|allee|ring|damm|straat|laan|plein|gracht|kade|singel)\b"
)
_POSTCODE = re.compile(
    r"(?:^|[ ,.-])\d{4,5},? ?(?:[a-z]{2} )?[^\W\d]{3}|[^\W\d],? \d{5,6}(?:-\d{4})?[.,]?$"
    r"|\b[a-z]{1,2}\d[a-z\d]? \d[a-z]{2}\b|\b[a-z]\d[a-z] \d[a-z]\d\b"
    r"|\b(?:nsw|vic|qld|wa|sa) \d{4}\b"
)
_HOUSE = re.compile(
    r"^(?:no[.: ]*)?[a-z]?-?\d{1,5}[a-z]?\b[^:]*[^\W\d]{3}|[^\W\d]{4}\.?,? \d{1,3} ?[a-z]?$"
)
_CONTACT = re.compile(
    r"@|www\.|https?:|\.com\b|\d{3}[ )-]+\d{3,4}[ -]\d{4}|\d{7}|^\W*\d+-?[a-z]\W*$"
)
_NOT_ADDRESS = {
    "phone",
    "email",
    "web",
    "tax",
    "registration",
    "invoice",
    "receipt",
    "date",
    "iban",
}
_PERSON = re.compile(
    r"^(?:mr|mrs|ms|miss|dr|herrn?|frau|m|mme|monsieur|madame|sra?|sig|dhr|mevr)\b"
)
_GREETING = re.compile(
    r"\b(?:thank|thanks|welcome|dear|copy|duplicate|danke?|willkommen|geehrte\w*|merci|bienvenue|"
    r"gracias|bienvenido|grazie|benvenuti|bedankt|welkom|geachte)\b"
)
_AMERICAN = re.compile(
    r"\b(?:A[KLRZ]|C[AOT]|DC|FL|GA|HI|I[ADLN]|K[SY]|LA|M[ADEINOST]|N[CDEHJMVY]|O[HKR]|PA|RI|S[CD]|"
    r"T[NX]|UT|V[AT]|W[AIVY]),? \d{5}\b|\(\d{3}\) ?\d{3}-\d{4}\b|\b(?:FICA|Medicare|SSN)\b"
)
_PATTERNS = {
    "legal form": _LEGAL_FORM,
    "trade": _TRADE,
    "street": _STREET,
    "postcode": _POSTCODE,
    "house": _HOUSE,
    "contact": _CONTACT,
    "person": _PERSON,
    "greeting": _GREETING,
}


@functools.lru_cache(maxsize=2**16)
def cues(text: str) -> frozenset[str]:
    """The names of the patterns above that fit, and "address" for a line of one."""
    plain = folded(text)
    found = {name for name, pattern in _PATTERNS.items() if pattern.search(plain)}
    if _NOT_ADDRESS.intersection(terms(text)):
        found.add("contact")
    if "contact" not in found and (
        "postcode" in found or ("street" in found and re.search(r"[\d,]", text))
    ):
        found.add("address")
    return frozenset(found)


def usual_date_order(text: str) -> str:
    """Of the country that a document seems to come from. Few but the US put the month first."""
    has_dollars = (
        re.search(r"\$ ?\d[\d,]*(?:\.\d\d)?\b", text)
        and "€" not in text
        and not re.search(r"\b(?:GST|VAT|IVA|ABN|EUR)\b", text)
    )
    return "mdy" if has_dollars or _AMERICAN.search(text) else "dmy"


def is_iban(text: str) -> bool:
    """By its check digits."""
    code = text.replace(" ", "").upper()
    if not re.fullmatch(r"[A-Z]{2}\d\d[A-Z\d]{10,30}", code, re.ASCII):
        return False
    return int("".join(str(int(letter, 36)) for letter in code[4:] + code[:4])) % 97 == 1


@functools.lru_cache(maxsize=2**14)
def is_suffix(text: str) -> bool:
    """Whether `text` is no more than the end of a firm's name, such as Sdn Bhd or & Co. KG."""
    words = text.split()
    long = (word for word in words if len(word.strip(".,")) > 3 and word[-1] != ")")
    return len(words) <= 4 and all("legal form" in cues(f"x {x}") for x in (*words[-1:], *long))
