"""What headings and the captions of sums mean, in English, German, French, Spanish, Italian and
Dutch. The patterns are for `folded` text, and the first that is found in it decides.
"""

import functools
import re
import unicodedata

_TAX = (
    r"vat|tax(?:es?)?|gst|hst|u ?st|mw ?st|\w*steuer|t ?v ?a|i ?v ?a|btw|igic|impuestos?|imposta"
    r"|ppn|pb1"
)
_NO = r"no|nr|n|num|number|nummer|numero|id"
_TOTAL = r"totals?|totale|totali|totaal|totaux"
_AMOUNT = r"amount|amt|\w*betrag|montants?|importes?|import[oi]|\w*bedrag|ammontare"
_DESCRIPTION = (
    r"desc\w*|\w*bezeichnung|\w*beschreibung|designations?|libelles?|conceptos?|\w*schrijving"
    r"|details?|detalles?|dettagli\w*|particulars|denominacion|intitule"
)
_QUANTITY = (
    r"qty|qnty|quant\w*|\w*menge|anz(?:ahl)?|qtes?|qtd\w*|q ?ta|qt|cant(?:idad)?|aantal"
    r"|hoeveelheid|hours?|hrs|stunden|std|heures|horas|ore|uren|units|unidades|uds"
    r"|nombre d\w*|nb|days|tage"
)
_DATE = r"\w*dates?|\w*datum|fecha|data"
_QUALIFIER = re.compile(
    rf"\b(?:ex|inc|[ei][nx][ck]l\w*|zzgl|ohne|mit|hors|sin|con|senza|zonder|before|after|without"
    rf"|with) (?:{_TAX})\b|\b(?:{_TAX}) (?:incl|escl|excl)\w*"
)

ITEMS = (
    ("discount", r"disc(?:ount)?|\w*rabatt|nachlass|rem(?:ise)?|descuento|dto|scont[oi]|korting"),
    ("tax_rate", rf"{_TAX}|steuer\w+|aliq\w*|ust\w*satz|btw\w+"),
    ("date", rf"{_DATE}|period\w*|\w*zeitraum"),
    ("position", rf"^(?:pos\w*(?<!betrag)(?<!summe)|(?:line |s |sr |sl |lfd )?(?:{_NO})|line|ligne"
     r"|linea|riga|regel)(?: (?:nr|no))?$"),
    ("unit_price", r"unit (?:price|cost|rate|amount)|\w*(?:einzel|stuck|eenheids|stuks?)(?:preis"
     r"|prijs|betrag)|unitai?r\w*|p ?u|puht|e ?preis|ep|each|u price|(?:preis|prijs|price|prix"
     r"|precio|prezzo|cost) (?:per|pro|je|par|por|unit|u|ud|einheit)"),
    ("other", r"(?:total|gesamt) ?(?:weight|gewicht)|weight|gewicht|poids|peso|b o|backorder\w*"
     r"|basis\w*"),
    ("quantity", _QUANTITY + "|shipped|ordered"),
    ("amount", rf"{_AMOUNT}|(?:sub|sous|line|regel)?(?:{_TOTAL})|gesamt\w*|\w*summe|\w*wert"
     r"|entgelt|ext(?:ended|ension)?|value|valor|valore|g ?preis|gp|imponibile|sum"),
    ("unit_price", r"price|rate|cost|\w*preis|prix|tari[fe]+a?|precio|prezzo|preco|\w*prijs|satz"),
    ("description", _DESCRIPTION),
    ("code", rf"codes?|codigo|codice|cod|sku|ref\w*|gtin|ean|upc|hsn|(?:art\w*|item|part|product"
     rf"|produkt|material) ?(?:{_NO}|code)|(?:{_NO}) (?:d )?art\w*"),
    ("unit", r"unit|uom|u ?m|\w*einheit|einh|me|unite|unidad|ud|unita|eenheid"),
    ("description", r"items?|products?|services?|goods|activity|artikel|\w*leistung\w*|produkt"
     r"|articles?|produits?|prestations?|articulos?|productos?|servicios?|articol[oi]"
     r"|prodott[oi]|dienst\w*|name|text"),
    ("amount", r"net|netto|gross|brutto|ht|ttc|charges?|fees?|eur|euro|usd|gbp|chf"),
    ("other", r"art|type?|tipo|grund|reason|base|pct"),
)  # fmt: skip

_DEBIT = (
    r"debits?|debet|(?:paid|money) out|out|withdraw\w*|soll|\w*lastung\w*|lasten|ausgang\w*|cargos?"
    r"|debe|debitos?|addebit[oi]|dare|uscite|af|afschrijving\w*|dr|retiros?"
)
_CREDIT = (
    r"credits?|(?:paid|money) in|^in|deposits?|receipts|haben|gutschrift\w*|gunsten|eingang\w*"
    r"|abonos?|haber|creditos?|accredit[oi]|avere|entrate|bij|bijschrijving\w*|cr|ingresos?"
    r"|additions|depositos?"
)
TRANSACTIONS = (
    ("value_date", r"valu[et]a?(?:datum)?|wert(?:stellung)?|valeur|valor|rentedatum|effective"),
    ("transaction_date", rf"{_DATE}|buchungstag|buchung|bu tag|posted|f oper\w*|day|tag"),
    ("balance", r"balance|bal|saldo|kontostand|solde"),
    ("sign", r"^(?:af bij|bij af|s h|d c|dr cr|cr dr)$"),
    ("amount", rf"(?:{_DEBIT}) (?:{_CREDIT})|(?:{_CREDIT}) (?:{_DEBIT})"),
    ("debit", _DEBIT),
    ("credit", _CREDIT),
    ("amount", rf"{_AMOUNT}|umsatz|eur|euro|usd|gbp|chf"),
    ("description", rf"{_DESCRIPTION}|narrati\w+|verwendungszweck|\w*text|erlauterung|causale"),
    ("reference", r"ref\w*|che(?:ck|que)|chq|beleg\w*|kenmerk"),
    ("description", r"transactions?|payee|merchant|memo|remarks|vorgang|operations?|nature"
     r"|movimientos?|operazion[ei]|naam|mededeling\w*"),
    ("debit", r"payments?|charges|purchases"),
)  # fmt: skip

DEDUCTIONS = (
    r"deductions?|tax(?:es)?|withholdings?|\w*abzuge?|retenues?|cotisations?|a deduire|salariale?"
    r"|deducciones|retenciones|trattenute|ritenute|inhouding\w*"
)
PAY = (
    ("year_to_date", r"ytd|y t d|year|to date|jahres\w*|kumuliert|cumul\w*|acumulado"
     r"|progressiv\w+"),
    ("other", r"employer|patronale?s?|arbeitgeber\w*|werkgever\w*|empresa"),
    ("date", rf"{_DATE}|from|to"),
    ("rate", r"rate|satz|faktor|taux|precio|tarifa|tipo|tarief|dato base|pct|percentage"),
    ("quantity", _QUANTITY + "|nombre|base"),
    ("amount", rf"{_AMOUNT}|{_TOTAL}|this \w+|current|value"),
    ("deduction", DEDUCTIONS),
    ("earning", r"earnings?|payments?|allowances?|\w*bezuge|gains?|a payer|devengos|competenze"
     r"|betaling\w*|uitbetaling"),
    ("description", rf"{_DESCRIPTION}|items?|type|component\w*|elements?|lohnart|rubriques?|voce"
     r"|looncomponent|pay ?code"),
    ("code", r"code|codigo|codice|cod"),
)  # fmt: skip

BY_KIND = {"invoice": ITEMS, "receipt": ITEMS, "statement": TRANSACTIONS, "payslip": PAY}

# A sum that goes over a page break, or a balance. Even with a date, such a line is no row.
CARRIED = re.compile(
    r"\b(?:(?:carried|brought|balance) (?:forward|fwd|over|down)|(?:balance|bal) [bc] ?f\w*"
    r"|\w*ubertrag|vortrag|a reporter|^report$|suma (?:y sigue|anterior)|riport(?:o|are)"
    r"|^transport$|te dragen|transporteren|(?:page|seiten) ?(?:total|summe)"
    r"|(?:opening|closing|previous|new|beginning|ending|starting|start|end|final|statement|s)"
    r" balance|^balance(?: (?:on|at|as)\b|$)|\w*kontostand|(?:alter|neuer) saldo|^\w*saldo"
    r"|^(?:ancien |nouveau )?solde|(?:vorig|nieuw|oud) saldo)\b"
)
CLOSING = re.compile(r"\b(?:closing|new|end\w*|finale?|neuer|nouveau|nieuw|eind\w+)\b")
SUM = re.compile(
    rf"^(?:\w+ ){{0,2}}(?:(?:sub|sous)?(?:{_TOTAL}|ttl|tot)|\w*summe|suma|jumlah"
    r"|gesamt(?:betrag|preis|beitrag)?|(?:rechnungs|netto|brutto|end|zahl)betrag"
    r"|(?:totaal|factuur)bedrag)\b"
    r"|^(?:(?:amount|balance) (?:due|paid|payable)|net a payer|a payer|montant (?:ht|ttc|du)"
    r"|zu zahlen|te betalen|base imponible|imponibile|a pagar|warenwert|nett? (?:pay\w*|amount)"
    r"|gross (?:pay|earnings)|salaire (?:brut|net)|(?:nett?|netto|brutto|gross)$)"
)
TAX = re.compile(rf"^(?:(?:plus|zzgl|sales|davon|inkl|incl|pct|\d+) )*(?:{_TAX})\b")
PAYMENT = re.compile(
    r"^(?:cash|change|tender\w*|visa|master ?card|(?:debit|credit) card|rounding|bar$|gegeben"
    r"|ruckgeld|especes|rendu|efectivo|cambio|contant[ei]?|resto|wisselgeld|tunai|kembali\w*)\b"
)
DISCOUNT = re.compile(rf"\b(?:{ITEMS[0][1]}|diskon|coupon|saving\w*)\b")

Wordings = tuple[tuple[str, str], ...]


@functools.lru_cache(maxsize=8192)
def folded(text: str) -> str:
    """Lower-case words without accents or punctuation."""
    text = text.casefold().replace("%", " pct ").replace("#", " no ").replace("º", " ")
    letters = (c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return " ".join(re.findall(r"[^\W_]+", "".join(letters)))


@functools.lru_cache(maxsize=8192)
def role_of(heading: str, wordings: Wordings) -> str:
    """What a column under `heading` holds, or nothing if its words are unknown."""
    text = " ".join(_QUALIFIER.sub(" ", folded(re.sub(r"(?<=\w)- (?=[a-z])", "", heading))).split())
    return next((role for role, pattern in _compiled(wordings) if pattern.search(text)), "")


@functools.lru_cache(maxsize=32)
def _compiled(wordings: Wordings) -> list[tuple[str, re.Pattern[str]]]:
    return [(role, re.compile(rf"\b(?:{pattern})\b")) for role, pattern in wordings]
