"""Fields with no training: the presets, and any field by its name."""

import json
import subprocess
import sys

import pytest
from huggingface_hub import try_to_load_from_cache
from hypothesis import given, settings
from hypothesis import strategies as st

import layoutlm_jax
from layoutlm_jax.data_pipelines.synthetic.pdf import write_pdf
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.extraction.zero_shot import meaning
from layoutlm_jax.parsing.spelling import plain
from layoutlm_jax.readers.table import column_name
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


PIECES = [
    "Total",
    "Invoice no.",
    "Date:",
    "VAT",
    "1.190,00",
    "14.03.2024",
    "Bill to:",
    "12 Mill Road",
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


def test_each_party_has_its_own_address_in_one_value():
    assert values("seller address,customer address", invoice()) == {
        "seller_address": "12 Mill Road Leeds LS1 4AB",
        "customer_address": "4 Canal Street York YO1 7HH",
    }


def test_a_name_finds_its_translation_and_the_other_names_that_it_is_given():
    page = typed("Vertragsnummer:  V-5512\nSelbstbehalt:    150,00 EUR\nBuchungscode:    XKLMPQ")
    assert values("contract number,excess|Selbstbehalt:amount,booking code", page) == {
        "contract_number": "V-5512",
        "excess": "150.00",
        "booking_code": "XKLMPQ",
    }


def test_a_preset_takes_further_names_but_not_those_of_its_rows():
    page = typed("Invoice no.  4417\nProject no.  P-77")
    assert values("invoice,project number", page) == {
        "invoice_number": "4417",
        "project_number": "P-77",
    }
    with pytest.raises(LayoutLMError, match="column of the invoice's rows"):
        layoutlm_jax.load(fields="invoice,discount")


def test_form_gives_every_caption_with_its_value():
    (link,) = extracted("form", typed("Vessel:  Morning Star")).links
    assert (link.key.text.rstrip(":"), link.value.text) == ("Vessel", "Morning Star")


def test_each_page_can_be_a_document():
    document = typed("Invoice no. 4417", "Invoice no. 4418")
    (results,) = layoutlm_jax.load(fields="invoice number").extract_documents(
        [document], per_page=True
    )
    assert [(x.page, x.fields[0].value, x.fields[0].page) for x in results] == [
        (1, "4417", 1),
        (2, "4418", 2),
    ]


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.text("0123456789 .,:-/()%€#Tax²٣İß\t", max_size=30) | st.sampled_from(PIECES)))
def test_whatever_a_page_says_each_value_is_on_it(pieces):
    lines = ["  ".join(pieces[start : start + 3]) for start in range(0, len(pieces), 3)]
    result = extracted("invoice,address,vessel", typed("\n".join(line[:90] for line in lines[:50])))
    for field in result.fields:
        assert field.value and 0 <= field.confidence <= 1
        assert (
            "".join(plain(field.text).split()) in "".join(plain("".join(lines)).split())
            or field.parts
        )


def test_a_name_that_the_glossary_lacks_is_matched_by_meaning(monkeypatch):
    if not try_to_load_from_cache(meaning.ENCODER, "model.safetensors"):
        pytest.skip(f"{meaning.ENCODER} has not been downloaded.")
    page = typed("Fahrzeug:  Kastenwagen blau\nGewicht:   3,5 t\nEinfuhr:   Rotterdam")
    assert values("vehicle,export", page) == {}
    monkeypatch.undo()
    assert values("vehicle,export", page) == {"vehicle": "Kastenwagen blau"}


def test_without_the_encoder_names_are_still_matched_and_a_warning_says_so(
    monkeypatch, tmp_path, caplog
):
    monkeypatch.undo()
    monkeypatch.setenv("LAYOUTLM_JAX_ENCODER", str(tmp_path))
    monkeypatch.setattr(meaning, "meanings", meaning.meanings.__wrapped__)
    assert values("vessel,vehicle", typed("Vessel:  Morning Star")) == {"vessel": "Morning Star"}
    assert "by spelling and by the glossary only" in caplog.text


def test_short_names_stand_for_the_documents_own_fields():
    assert values("vendor,No.,issued:date,gross amount", invoice()) == {
        "vendor": "Larkfield Tools Ltd",
        column_name("No."): "A-2024/17",
        "issued": "2024-03-14",
        "gross_amount": "1190.00",
    }
