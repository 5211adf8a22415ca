"""One fixed sentence for each finding at each grade. Every token here costs training time."""

SENTENCES: dict[str, tuple[str, ...]] = {
    "late_report": ("Reported promptly.", "Reported late."),
    "high_amount": ("Usual amount.", "Large amount."),
    "third_party_payee": ("Own account.", "Family account.", "Third party paid."),
    "procedure_mismatch": ("Work matches.", "Similar work.", "Different work."),
    "inflated_charges": ("Fair prices.", "Somewhat dear.", "Prices inflated."),
    "date_mismatch": ("Same day.", "Days out.", "Dates conflict."),
    "recent_policy": ("Old policy.", "New cover."),
    "repeat_claims": ("First claim.", "Claims often."),
    "identity_mismatch": ("Identity confirmed.", "Small typo.", "Identity fails."),
    "unregistered_provider": ("Provider listed.", "Renewal due.", "Provider unknown."),
    "shared_broker": ("Separate brokers.", "Broker shared."),
    "evasive_reply": ("Clear answer.", "Vague reply."),
    "cover_gap": ("Covered.", "Near lapse.", "Not covered."),
}
LEANS = {"prosecution": "Panel doubts.", "defence": "Panel trusts.", "split": "Panel split."}


def intake(late: bool, large: bool) -> str:
    return f"{SENTENCES['late_report'][late]} {SENTENCES['high_amount'][large]}"
