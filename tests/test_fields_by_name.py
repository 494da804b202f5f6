"""Fields with no training: the presets, and any field by its name."""

import json
import subprocess
import sys

import pytest

import layoutlm_jax
from layoutlm_jax.data_pipelines.synthetic.pdf import write_pdf
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.extraction.zero_shot import meaning
from tests.typed_pages import typed

INVOICE = """
    Larkfield Tools Ltd
    12 Mill Road
    Leeds LS1 4AB

    {0:38}{1:26}{7}
    Birch & Daughters                     {2:26}14.03.2024
    4 Canal Street                        {3:26}13.04.2024
    York YO1 7HH

    Spade                 2       450,00       900,00
    Rake                  1       100,00       100,00

                    {4:26}1.000,00
                    {5:26}  190,00
                    {6:26}1.190,00
"""
CAPTIONS = [
    "Bill to:|Invoice No.|Invoice date|Payment due|Subtotal|VAT 19%|Total",
    "Kunde:|Rechnungs-Nr.|Rechnungsdatum|Fällig am|Nettobetrag|zzgl. 19% MwSt.|Gesamtbetrag",
    "Client :|Facture n°|Date d'émission|Échéance|Total HT|TVA 19 %|Total TTC",
    "Cliente:|Nº de factura|Fecha|Vencimiento|Base imponible|IVA 19%|Total factura",
    "Spett.le|Fattura n.|Data fattura|Scadenza|Imponibile|IVA 19%|Totale documento",
    "Klant:|Factuurnummer|Factuurdatum|Vervaldatum|Totaal excl. btw|Btw 19%|Totaal incl. btw",
]


@pytest.fixture(autouse=True)
def no_download(monkeypatch):
    monkeypatch.setattr(meaning, "meanings", lambda: None)


def invoice(captions=CAPTIONS[0], number="A-2024/17"):
    return typed(INVOICE.format(*captions.split("|"), number))


def extracted(fields, document, **options):
    ((result,),) = layoutlm_jax.load(fields=fields, **options).extract_documents([document])
    return result


def values(fields, document, **options):
    return {field.label: field.value for field in extracted(fields, document, **options).fields}


@pytest.mark.parametrize("captions", CAPTIONS)
def test_an_invoice_is_read_in_six_languages(captions):
    assert values("invoice", invoice(captions)) == {
        "invoice_number": "A-2024/17",
        "date": "2024-03-14",
        "due_date": "2024-04-13",
        "seller": "Larkfield Tools Ltd",
        "buyer": "Birch & Daughters",
        "subtotal": "1000.00",
        "tax": "190.00",
        "total": "1190.00",
    }


def test_any_field_is_found_by_its_name_and_labelled_with_it():
    page = typed("""
        Policy number: HX-99812        Claim #:445120
        Cover period   01/15/2024 - 01/14/2025
        Excess         $250.00
        Vehicle        Blue panel van
    """)
    fields = "Policy number,claim number,cover start date:date,cover end date,excess:amount,vehicle"
    assert values(fields, page) == {
        "policy_number": "HX-99812",
        "claim_number": "445120",
        "cover_start_date": "2024-01-15",
        "cover_end_date": "2025-01-14",
        "excess": "250.00",
        "vehicle": "Blue panel van",
    }


def test_a_field_that_is_not_on_the_page_is_left_empty():
    fields = "contract number,date of birth:date,excess:amount,vehicle,flight start date:date"
    assert values(fields, invoice()) == {}


@pytest.mark.parametrize(
    ("fields", "message"),
    [("total:money", "Choose from: date, amount"), (",", "0 fields"), ("12:date", "no name")],
)
def test_a_bad_list_of_fields_is_refused(fields, message):
    with pytest.raises(LayoutLMError, match=message):
        layoutlm_jax.load(fields=fields)


def test_the_command_needs_no_model_and_no_jax(tmp_path):
    write_pdf(invoice(), tmp_path / "a.pdf")
    program = (
        "import sys; from layoutlm_jax.launch import extract; "
        "extract.main(['--fields=invoice', sys.argv[1]]); assert 'jax' not in sys.modules"
    )
    output = subprocess.check_output([sys.executable, "-c", program, tmp_path / "a.pdf"])
    fields = {field["label"]: field for field in json.loads(output)["fields"]}
    assert (fields["total"]["text"], fields["total"]["value"]) == ("1.190,00", "1190.00")
