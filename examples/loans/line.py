"""A third line of business: small business loans."""

from pathlib import Path

from claimcourt import SimpleLine

WORDINGS = {
    "young_firm": (
        ["Trading nine years.", "The firm dates from 2015."],
        ["Trading six months.", "The firm opened this spring."],
    ),
    "uneven_income": (
        ["Steady deposits.", "Each month brings in about the same."],
        ["Deposits swing.", "Four months show no receipts."],
    ),
    "arrears": (
        ["No missed payments.", "Every instalment was paid on time."],
        ["Loan in arrears.", "One card is ninety days overdue."],
    ),
    "tax_gap": (
        ["Returns match.", "Tax returns show the stated sales."],
        ["Returns far lower.", "Tax returns show a third of the sales."],
    ),
    "empty_site": (
        ["Shop open.", "Staff and stock were on the premises."],
        ["Shop shuttered.", "The address is a locked room."],
    ),
}


class Loans(SimpleLine):
    name = "loans"
    shipped_book = Path(__file__).with_name("book.toml")
    job = "Decide this loan application. Approve it if the loan will be repaid, and say how sure you are."
    outcomes = "the loan will be repaid", "the loan will not be repaid"
    wordings = WORDINGS
