"""The labels of PAYSLIPS, and how payroll systems word things: separated by |, commonest first.

No wording may be one that only the test pages of PAYSLIPS have; tests/test_leaks.py checks that.
"""

BEGIN, END, PAY_DATE = "BEGIN_PAY_PERIOD", "END_PAY_PERIOD", "PAY_DATE"
GROSS, TAXABLE, NET = "GROSS_PAY_PER_PERIOD", "GROSS_TAXABLE_PER_PERIOD", "NET_PAY_PER_PERIOD"
TAX = "PAYG_TAX_PER_PERIOD"
PRE_TAX, POST_TAX = "PRE_TAX_DEDUCTION_PER_PERIOD", "POST_TAX_DEDUCTIONS_PER_PERIOD"

TOTALS = {
    GROSS: "Gross|Gross pay|Total gross|Gross earnings|Total payments|Total earnings|Gross payment"
    "|Gross income|Gross wages|Gross salary|Gross amount|Total gross pay|Total pay|Gross total",
    PRE_TAX: "Pre-tax deductions|Pre tax deductions|Before tax deductions|Deductions before tax"
    "|Pre tax dedns|Salary sacrifice|Before tax adds/deds|Pre-tax|Deductions bef.tax|Pre tax deds"
    "|Total pre-tax deductions|Pre tax allows/deds|Salary packaging",
    TAXABLE: "Taxable gross|Taxable income|Taxable|Gross taxable|Taxable earnings|Taxable pay"
    "|Total taxable gross|Taxable payments|Taxable wages|Total taxable|Taxable gross earnings",
    TAX: "Tax|PAYG tax|PAYG|Income tax|PAYG withholding|Total tax|Tax withheld|Tax deductions"
    "|Less tax|Taxation|PAYE|PAYE tax|P.A.Y.E|Tax paid|Taxes|Tax deducted|Withholding tax",
    POST_TAX: "Post-tax deductions|Post tax deductions|After tax deductions|Deductions after tax"
    "|Post tax dedns|Deductions|After tax adds/deds|Post-tax|Deductions aft.tax|Post tax deds"
    "|Total post-tax deductions|Post tax allows/deds|Less deductions",
    NET: "Net pay|Nett pay|Net|Net payment|Net income|Nett|Total net pay|Take home pay|Net amount"
    "|Net amount paid|Net wages|Net salary|Total net payment",
}
# The title of the table that a total sums up, and that table's lines.
SECTIONS = {
    GROSS: (
        "Earnings|Payments|Salary & wages|Earnings/Allowances|Hours and earnings|Pay details",
        "Ordinary hours|Base salary|Normal pay|Salary|Overtime|Annual leave|Sick leave|Casual pay"
        "|Public holiday|Bonus|Car allowance|Leave loading|Back pay",
    ),
    PRE_TAX: (
        "Pre-tax deductions|Deductions before tax|Before tax deductions|Salary sacrifice",
        "Novated lease|Super sacrifice|Fringe benefit|Fringe benefit tax"
        "|Packaging fee|Car lease pre tax|Parking|Workplace giving",
    ),
    TAX: (
        "Tax|Taxation|Taxes|Tax deductions|Tax details",
        "Marginal tax|Full income tax|Study loan|HELP debt|Tax adjustment",
    ),
    POST_TAX: (
        "Post-tax deductions|Deductions after tax|After tax deductions|Deductions",
        "Union fees|Health fund|Child support|Car lease post tax|Share plan|Charity",
    ),
}
OTHER_AMOUNTS = (
    "Superannuation|Employer super|Super guarantee|Annual salary|Hourly rate|Base rate|Total hours"
    "|Allowances|Non taxable earnings|Allowances after tax|Allowances before tax|Reimbursements"
    "|Additions after tax|Total remuneration|Total contributions|Leave balance|Tax credit"
    "|Total package|Non taxable allowances|Employer contribution|Total deductions"
)
OTHER_TABLES = (
    "Superannuation|Employer contributions|Allowances|Leave taken|Benefits|Reimbursements",
    "Super guarantee|SGC|Employer super|Meal allowance|Laundry|Annual leave|Mileage|Insurance",
)
SO_FAR = "YTD {}|{} YTD|{} to date|Year to date {}"
THIS_PAY = "This pay|Amount|Current|This period|Value|Current pay|Period|This pay $|Fortnight"
YEAR_TO_DATE = "YTD|Year to date|YTD amount|Y.T.D.|Year-to-date|This year|YTD total|Financial year"

PERIOD = "Pay period|Period|Period of payment|For the period|Pay period from|Paid from"
FIRST_DAY = (
    "Pay period from|Period start|Begin date|From|Start date|Period beginning|Pay period start"
    "|Pay from|Period start date|Date from|Period starting|Pay begin date|Period commencing"
)
LAST_DAY = (
    "Pay period to|Period end|End date|To|Period ending|Pay period end|Pay to|Period end date"
    "|Date to|Pay end date|Week ending|Fortnight ending|Pay period ending|Ending date"
)
PAY_DAY = (
    "Pay date|Payment date|Paid|Paid on|Date of payment|Pay day|Paid on date|Date"
    "|Check date|Payslip date|Deposit date|Advice date"
)
OTHER_DATES = (
    "Hire date|Date of birth|Service date|Date of joining|Commenced|Printed|Leave balance as at"
    "|Anniversary date|Produced on|Remitted to fund on or before|Next review|Balance as of"
    "|Overtime paid to|Super paid to"
)
DETAILS = (
    "Employee no.|Staff ID|Payroll number|ABN|Cost centre|Pay no.|Account number|BSB|Member no."
    "|Tax scale|Pay point|Position no."
)
NOTES = (
    "Please keep this payslip for your tax records.|This statement is private and confidential."
    "|Questions about your pay? Contact the payroll office."
    "|Leave balances are estimates and may change after approval."
)
