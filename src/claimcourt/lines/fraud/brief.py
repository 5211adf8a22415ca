"""One fixed sentence for each finding, absent and present. Every token here costs training time."""

SENTENCES = {
    "late_report": ("Reported promptly.", "Reported late."),
    "high_amount": ("Usual amount.", "Large amount."),
    "third_party_payee": ("Own account.", "Third party paid."),
    "procedure_mismatch": ("Work matches.", "Different work."),
    "inflated_charges": ("Fair prices.", "Prices inflated."),
    "date_mismatch": ("Same day.", "Dates conflict."),
    "recent_policy": ("Old policy.", "New cover."),
    "repeat_claims": ("First claim.", "Claims often."),
    "identity_mismatch": ("Identity confirmed.", "Identity fails."),
    "unregistered_provider": ("Provider listed.", "Provider unknown."),
    "shared_broker": ("Separate brokers.", "Broker shared."),
    "evasive_reply": ("Clear answer.", "Vague reply."),
}
LEANS = {"prosecution": "Panel doubts.", "defence": "Panel trusts.", "split": "Panel split."}


def intake(late: bool, large: bool) -> str:
    return f"{SENTENCES['late_report'][late]} {SENTENCES['high_amount'][large]}"
