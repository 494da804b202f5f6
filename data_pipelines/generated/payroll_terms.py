"""How payroll systems word things. Wordings are separated by |, the commonest first."""

from layoutlm_jax.data_pipelines.generated.payslip import (
    GROSS,
    NET,
    POST_TAX,
    PRE_TAX,
    TAX,
    TAXABLE,
)

TOTALS = {
    GROSS: "Gross|Gross pay|Total gross|Gross earnings|Total payments|Total earnings|Gross payment"
    "|Gross income|Gross wages|Gross salary|Gross amount|Total gross pay|Total pay|Gross total",
    PRE_TAX: "Pre-tax deductions|Pre tax deductions|Before tax deductions|Deductions before tax"
    "|Pre tax dedns|Salary sacrifice|Before tax adds/deds|Pre-tax|Deductions bef.tax|Pre tax deds"
    "|Total pre-tax deductions|Pretax deductions|Pre tax allows/deds|Salary packaging",
    TAXABLE: "Taxable gross|Taxable income|Taxable|Gross taxable|Taxable earnings|Taxable pay"
    "|Total taxable gross|Taxable payments|Taxable wages|Total taxable|Taxable gross earnings",
    TAX: "Tax|PAYG tax|PAYG|Income tax|PAYG withholding|Total tax|Tax withheld|Tax deductions"
    "|Less tax|Taxation|PAYE|PAYE tax|P.A.Y.E|Tax paid|Taxes|Tax deducted|Withholding tax",
    POST_TAX: "Post-tax deductions|Post tax deductions|After tax deductions|Deductions after tax"
    "|Post tax dedns|Deductions|After tax adds/deds|Post-tax|Deductions aft.tax|Post tax deds"
    "|Total post-tax deductions|Other deductions|Post tax allows/deds|Less deductions",
    NET: "Net pay|Nett pay|Net|Net payment|Net income|Nett|Total net pay|Take home pay|Net amount"
    "|Net amount paid|Net wages|Net earnings|Net salary|Total net payment",
}
# The title of the table that a total sums up, and that table's lines.
SECTIONS = {
    GROSS: (
        "Earnings|Payments|Salary & wages|Earnings/Allowances|Hours and earnings|Pay details",
        "Ordinary hours|Base salary|Normal pay|Salary|Overtime|Annual leave|Sick leave|Casual pay"
        "|Shift loading|Public holiday|Bonus|Car allowance|Leave loading|Commission|Back pay",
    ),
    PRE_TAX: (
        "Pre-tax deductions|Deductions before tax|Before tax deductions|Salary sacrifice",
        "Novated lease|Super sacrifice|Fringe benefit|Fringe benefit tax|Purchased leave"
        "|Packaging fee|Car lease pre tax|Parking|Workplace giving",
    ),
    TAX: (
        "Tax|Taxation|Taxes|Tax deductions|Tax details",
        "Marginal tax|Full income tax|Study loan|HELP debt|Extra tax|Tax adjustment",
    ),
    POST_TAX: (
        "Post-tax deductions|Deductions after tax|After tax deductions|Deductions",
        "Union fees|Social club|Health fund|Child support|Car lease post tax|Share plan|Charity",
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

PERIOD = "Pay period|Period|Period of payment|For the period|Pay period from|Paid from|Period dates"
BEGIN = (
    "Pay period from|Period start|Begin date|From|Start date|Period beginning|Pay period start"
    "|Pay from|Period start date|Date from|Period starting|Pay begin date|Period commencing"
)
END = (
    "Pay period to|Period end|End date|To|Period ending|Pay period end|Pay to|Period end date"
    "|Date to|Pay end date|Week ending|Fortnight ending|Pay period ending|Ending date"
)
PAY_DATE = (
    "Pay date|Payment date|Date paid|Paid|Paid on|Date of payment|Pay day|Paid on date|Date"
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
