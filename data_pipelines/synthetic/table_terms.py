"""The wordings of generated invoices and statements, separated by |, in each of LANGUAGES."""

LANGUAGES = ("en", "de", "fr", "es", "it", "nl")

# fmt: off
TERMS = {
    "invoice": ("Invoice|Tax invoice", "Rechnung", "Facture", "Factura", "Fattura", "Factuur"),
    "invoice_number": (
        "Invoice no.|Invoice number", "Rechnungsnummer|Rechnung Nr.", "Facture n°|N° de facture",
        "Factura n.º|Número de factura", "Fattura n.|Numero fattura", "Factuurnummer|Factuur nr.",
    ),
    "date": (
        "Invoice date|Date", "Rechnungsdatum|Datum", "Date de facture|Date",
        "Fecha de factura|Fecha", "Data fattura|Data", "Factuurdatum|Datum",
    ),
    "code": (
        "Code|SKU|Item no.", "Art.-Nr.|Artikelnummer", "Réf.|Référence", "Código|Ref.",
        "Codice|Cod. art.", "Artikelnr.|Code",
    ),
    "position": ("#|No.|Line", "Pos.|Nr.", "N°|Ligne", "N.º|Línea", "N.|Riga", "Nr.|Regel"),
    "description": (
        "Description|Details", "Bezeichnung|Beschreibung", "Désignation|Libellé",
        "Descripción|Concepto", "Descrizione|Dettaglio", "Omschrijving|Beschrijving",
    ),
    "quantity": (
        "Qty|Quantity", "Menge|Anzahl", "Qté|Quantité", "Cantidad|Cant.", "Quantità|Q.tà", "Aantal",
    ),
    "unit": ("Unit|UOM", "Einheit|ME", "Unité", "Unidad", "U.M.|Unità", "Eenheid"),
    "units": (
        "pcs|box|h|kg", "Stk|Karton|Std|kg", "pce|lot|h|kg", "ud|caja|h|kg", "pz|conf|ore|kg",
        "st|doos|uur|kg",
    ),
    "unit_price": (
        "Unit price|Price|Rate", "Einzelpreis|Preis", "Prix unitaire|P.U. HT",
        "Precio|Precio unitario", "Prezzo|Prezzo unitario", "Prijs|Prijs per stuk",
    ),
    "tax_rate": ("VAT %|Tax rate", "MwSt.|USt. %", "TVA|Taux TVA", "IVA|% IVA", "IVA", "BTW|BTW %"),
    "amount": (
        "Amount|Total", "Betrag|Gesamt", "Montant|Total", "Importe|Total", "Importo|Totale",
        "Bedrag|Totaal",
    ),
    "subtotal": (
        "Subtotal|Net total", "Zwischensumme|Summe netto", "Total HT|Sous-total",
        "Base imponible|Subtotal", "Imponibile|Totale netto", "Subtotaal|Totaal excl. btw",
    ),
    "tax": ("VAT|Tax", "Umsatzsteuer|MwSt.", "TVA", "IVA", "IVA", "BTW"),
    "total": (
        "Total due|Invoice total", "Rechnungsbetrag|Gesamtbetrag", "Total TTC|Net à payer",
        "Total factura|Total a pagar", "Totale fattura|Totale documento", "Te betalen|Totaal",
    ),
    "carried": (
        "Carried forward", "Übertrag", "À reporter", "Suma y sigue", "Da riportare",
        "Over te dragen",
    ),
    "brought": (
        "Brought forward", "Übertrag", "Report", "Suma anterior", "Riporto", "Transport",
    ),
    "page": (
        "Page {} of {}", "Seite {} von {}", "Page {} sur {}", "Página {} de {}", "Pagina {} di {}",
        "Pagina {} van {}",
    ),
    "goods": (
        "Copy paper|Toner cartridge|Steel bracket|Site inspection|Office chair|Network cable",
        "Kopierpapier|Tonerkartusche|Stahlwinkel|Wartung vor Ort|Bürostuhl|Netzwerkkabel",
        "Papier copieur|Cartouche d'encre|Équerre en acier|Visite sur site|Chaise|Câble réseau",
        "Papel de copia|Cartucho de tóner|Soporte de acero|Revisión técnica|Silla|Cable de red",
        "Carta per copie|Cartuccia toner|Staffa in acciaio|Sopralluogo|Sedia|Cavo di rete",
        "Kopieerpapier|Tonercartridge|Stalen beugel|Inspectie ter plaatse|Stoel|Netwerkkabel",
    ),
    "details": (
        "in grey|pack of 50|for the second floor|as agreed by telephone|with fitting and removal",
        "in Grau|Packung mit 50|für den zweiten Stock|wie telefonisch vereinbart|mit Einbau",
        "en gris|paquet de 50|pour le deuxième étage|comme convenu par téléphone|avec la pose",
        "en gris|paquete de 50|para la segunda planta|según lo acordado|con el montaje",
        "in grigio|pacco da 50|per il secondo piano|come da accordi telefonici|con il montaggio",
        "in grijs|pak van 50|voor de tweede etage|zoals telefonisch afgesproken|met montage",
    ),
    "statement": (
        "Account statement|Bank statement", "Kontoauszug", "Relevé de compte",
        "Extracto de cuenta", "Estratto conto", "Rekeningafschrift",
    ),
    "account_number": (
        "Account number", "Kontonummer", "Numéro de compte", "Número de cuenta", "Numero di conto",
        "Rekeningnummer",
    ),
    "statement_date": (
        "Statement date", "Auszugsdatum", "Date du relevé", "Fecha del extracto",
        "Data dell'estratto", "Datum afschrift",
    ),
    "transaction_date": (
        "Date|Posted", "Buchungstag|Datum", "Date|Date opération", "Fecha|F. operación",
        "Data|Data contabile", "Datum|Boekdatum",
    ),
    "value_date": (
        "Value date", "Valuta|Wertstellung", "Valeur|Date de valeur", "Fecha valor|F. valor",
        "Valuta|Data valuta", "Valutadatum|Rentedatum",
    ),
    "debit": (
        "Debit|Paid out|Withdrawals", "Soll|Belastung", "Débit", "Cargos|Debe", "Addebiti|Dare",
        "Af|Debet",
    ),
    "credit": (
        "Credit|Paid in|Deposits", "Haben|Gutschrift", "Crédit", "Abonos|Haber", "Accrediti|Avere",
        "Bij|Credit",
    ),
    "sum": ("Amount", "Betrag|Umsatz", "Montant", "Importe", "Importo", "Bedrag"),
    "balance": ("Balance", "Saldo|Kontostand", "Solde", "Saldo", "Saldo", "Saldo"),
    "opening_balance": (
        "Opening balance|Previous balance", "Alter Kontostand|Anfangssaldo",
        "Ancien solde|Solde précédent", "Saldo anterior|Saldo inicial", "Saldo iniziale",
        "Beginsaldo|Vorig saldo",
    ),
    "closing_balance": (
        "Closing balance|New balance", "Neuer Kontostand|Endsaldo", "Nouveau solde", "Saldo final",
        "Saldo finale", "Eindsaldo|Nieuw saldo",
    ),
    "paid": (
        "Card payment|Direct debit|Transfer to", "Kartenzahlung|Lastschrift|Überweisung an",
        "Paiement par carte|Prélèvement|Virement à", "Pago con tarjeta|Recibo|Transferencia a",
        "Pagamento POS|Addebito diretto|Bonifico a", "Pinbetaling|Incasso|Overboeking naar",
    ),
    "received": (
        "Transfer from|Refund", "Überweisung von|Erstattung", "Virement de|Remboursement",
        "Transferencia de|Devolución", "Bonifico da|Rimborso", "Overboeking van|Terugbetaling",
    ),
}
# The mark between thousands and the decimal mark; then dates, as Babel's patterns.
NUMBER_FORMS = {
    "en": (",.", ",.", "."), "de": (".,", ".,", ",", "'."), "fr": (" ,", " ,", ","),
    "es": (".,", ","), "it": (".,", ","), "nl": (".,", ","),
}
DATE_FORMS = {
    "en": ("dd/MM/y", "MM/dd/y", "d MMM y", "MMM d, y", "y-MM-dd"),
    "de": ("dd.MM.y", "dd.MM.yy"), "fr": ("dd/MM/y", "dd.MM.yy", "d MMM y"),
    "es": ("dd/MM/y", "dd-MM-y"), "it": ("dd/MM/y", "dd.MM.y"), "nl": ("dd-MM-y", "d MMM y"),
}
# fmt: on
