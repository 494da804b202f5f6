"""The presets for receipts, payslips and statements, and invoices that are laid out otherwise."""

import pytest

import layoutlm_jax
from tests.typed_pages import typed


def extracted(preset, *pages):
    ((result,),) = layoutlm_jax.load(fields=preset).extract_documents([typed(*pages)])
    return result


def values(preset, *pages):
    return {field.label: field.value for field in extracted(preset, *pages).fields}


PAYSLIP = """
    Vega Optics GmbH
    Hafenweg 3
    20457 Hamburg

    {0:26}Ines Okafor
    {1:26}01.03.2024 - 31.03.2024
    {2:26}28.03.2024

    {3:36}3.200,00
    {4:36}  480,00
    {5:36}1.140,00
    {6:36}2.060,00
"""


@pytest.mark.parametrize(
    "captions",
    [
        "Employee name|Pay period|Pay date|Gross pay|PAYE|Total deductions|Take home pay",
        "Mitarbeiter|Abrechnungszeitraum|Zahltag|Gesamtbrutto|Lohnsteuer|Summe Abzüge|"
        "Auszahlungsbetrag",
        "Salarié|Période|Date de paiement|Salaire brut|Impôt sur le revenu|Total des retenues|"
        "Net à payer",
        "Trabajador|Periodo de liquidación|Fecha de pago|Total devengado|IRPF|Total a deducir|"
        "Líquido a percibir",
        "Dipendente|Periodo di paga|Data pagamento|Totale competenze|IRPEF|Totale trattenute|"
        "Netto in busta",
        "Werknemer|Loonperiode|Betaaldatum|Brutoloon|Loonheffing|Totaal inhoudingen|Nettoloon",
    ],
)
def test_a_payslip_is_read_in_six_languages(captions):
    assert values("payslip", PAYSLIP.format(*captions.split("|"))) == {
        "employer": "Vega Optics GmbH",
        "employee": "Ines Okafor",
        "period_start": "2024-03-01",
        "period_end": "2024-03-31",
        "pay_date": "2024-03-28",
        "gross_pay": "3200.00",
        "tax": "480.00",
        "total_deductions": "1140.00",
        "net_pay": "2060.00",
    }


STATEMENT = """
    {0:26}Ines Okafor
    {1:26}40817263
    {2:26}01/03/2024 - 31/03/2024

    {3:44}1.000,00

    {5:14}{6:30}{7}
    04/03/2024    Rent March                     -600,00
    15/03/2024    Vega Optics                   2.060,00
    20/03/2024    Grocer                          -60,00

    {4:44}2.400,00
"""


@pytest.mark.parametrize(
    "captions",
    [
        "Account holder|Account no.|Statement period|Balance brought forward|Closing balance|"
        "Date|Description|Amount",
        "Kontoinhaber|Kontonummer|Zeitraum|Alter Kontostand|Neuer Kontostand|Datum|Vorgang|Betrag",
        "Titulaire|N° de compte|Période|Ancien solde|Nouveau solde|Date|Libellé|Montant",
        "Titular|Número de cuenta|Periodo|Saldo anterior|Saldo final|Fecha|Concepto|Importe",
        "Intestatario|Numero conto|Periodo|Saldo iniziale|Saldo finale|Data|Descrizione|Importo",
        "Rekeninghouder|Rekeningnummer|Periode|Beginsaldo|Eindsaldo|Datum|Omschrijving|Bedrag",
    ],
)
def test_a_statement_is_read_in_six_languages_and_its_rows_add_up(captions):
    result = extracted("statement", STATEMENT.format(*captions.split("|")))
    assert {field.label: field.value for field in result.fields} == {
        "account_holder": "Ines Okafor",
        "account_number": "40817263",
        "period_start": "2024-03-01",
        "period_end": "2024-03-31",
        "opening_balance": "1000.00",
        "closing_balance": "2400.00",
    }
    assert len(result.rows) == 3
    assert [x.passed for x in result.checks if x.name.startswith("opening_balance")] == [True]


RECEIPT = """
         Tanaka Bakery
        18 Orchard Lane
         40150 Northam
       Tel 0123 4567890

    17/05/2024 09:41    {0} 5521

    Rye loaf                   4,20
    Almond tart                6,50
    {1:26}10,70
    {2:26}20,00
    {3:26} 9,30
"""


@pytest.mark.parametrize(
    "captions",
    [
        "Receipt #|TOTAL|Cash|Change",
        "Bon-Nr.|SUMME EUR|Gegeben Bar|Rückgeld",
        "Ticket n°|NET A PAYER|Espèces|Rendu",
        "Ticket:|TOTAL A PAGAR|Efectivo|Cambio",
        "Scontrino n.|TOTALE COMPLESSIVO|Contanti|Resto",
        "Bonnr|Te betalen|Contant|Wisselgeld",
    ],
)
def test_a_receipt_is_read_in_six_languages(captions):
    assert values("receipt", RECEIPT.format(*captions.split("|"))) == {
        "company": "Tanaka Bakery",
        "address": "18 Orchard Lane 40150 Northam",
        "date": "2024-05-17",
        "receipt_number": "5521",
        "total": "10.70",
    }


def test_captions_may_stand_above_their_values_and_the_total_on_a_later_page():
    first = """
        INVOICE

        Invoice Number     Customer ID     Date of issue     Due date
        004417             88120           03/04/2024        04/03/2024

        Lindqvist Glass, Inc.
        77 Alder St, Portland, OR 97205

        Description              Qty     Unit price       Amount
        Window pane                2        $400.00      $800.00
    """
    second = """
        Subtotal                                         $800.00
        Sales tax (5%)                                    $40.00
        Total                                            $840.00
        Deposit paid                                     $300.00
        Balance due                                      $540.00
    """
    result = extracted("invoice", first, second)
    assert {field.label: field.value for field in result.fields} == {
        "invoice_number": "004417",
        "date": "2024-03-04",
        "due_date": "2024-04-03",
        "seller": "Lindqvist Glass, Inc.",
        "subtotal": "800.00",
        "tax": "40.00",
        "total": "840.00",
        "amount_due": "540.00",
    }
    # The address suggests that the month comes first, but nothing settles it.
    assert next(field for field in result.fields if field.label == "date").confidence < 0.9
    assert "date has one reading" in [check.name for check in result.failed_checks]


def test_captions_may_be_part_of_a_sentence():
    page = """
        Facture n° FA-2024-031 du 14 mars 2024
        Commande n° 7741 du 2 mars 2024

        Total HT 1 250,00 €
        TVA 20 % 250,00 €
        Total TTC 1 500,00 €

        IBAN : DE89 3704 0044 0532 0130 00
    """
    assert values("invoice", page) == {
        "invoice_number": "FA-2024-031",
        "date": "2024-03-14",
        "order_number": "7741",
        "iban": "DE89 3704 0044 0532 0130 00",
        "subtotal": "1250.00",
        "tax": "250.00",
        "total": "1500.00",
    }


def test_a_total_that_is_not_the_sum_fails_its_check():
    result = extracted("invoice", "Subtotal    100.00\nVAT          20.00\nTotal       130.00")
    assert {check.name for check in result.failed_checks} == {
        "subtotal + tax = total",
        "invoice_number is present",
        "date is present",
    }


@pytest.mark.parametrize("preset", ["invoice", "receipt", "payslip", "statement"])
@pytest.mark.parametrize("text", ["", "Minutes of the sailing club\nNothing was decided."])
def test_a_page_of_another_kind_gives_nothing_with_confidence(preset, text):
    result = extracted(preset, text)
    assert all(field.confidence < 0.6 for field in result.fields)
    assert result.failed_checks


@pytest.mark.parametrize(
    ("second_row", "failed"), [("100.00", []), ("170.00", ["sum(amount) = subtotal"])]
)
def test_rows_must_add_up_to_a_printed_total(second_row, failed):
    page = f"""
        Invoice no. 4417          Date 14.03.2024

        Description                          Amount
        Spade                                900.00
        Rake                                 {second_row}

                        Subtotal           1,000.00
                        Freight               50.00
                        Net total          1,050.00
                        VAT                  210.00
                        Total              1,260.00
    """
    assert [check.name for check in extracted("invoice", page).failed_checks] == failed


@pytest.mark.parametrize("gap", ["    ", "\n"])
def test_one_caption_may_name_a_number_and_its_date(gap):
    page = f"Bestellnummer/Datum{gap}7741 / 02.03.2024\n\nBelegnummer/Datum{gap}90012 / 14.03.2024"
    expected = {"invoice_number": "90012", "date": "2024-03-14", "order_number": "7741"}
    assert values("invoice", page) == expected


@pytest.mark.parametrize(
    "number", ["INV-2024-03-14", "2024-03-14-002", "24/03/117", "RE 0417", "7", "20240311"]
)
def test_an_invoice_number_may_look_like_anything(number):
    found = values("invoice", f"Invoice no.   {number}\nDate          28.03.2024")
    assert found == {"invoice_number": number, "date": "2024-03-28"}
