"""What a cargo adjuster can do, and the documents and topics that every freight claim has."""

from pydantic import Field

from claimcourt.lines.actions import Name, Prose, Tool
from claimcourt.lines.freight.grade import ClaimDecision
from claimcourt.lines.types import Choice

# Each is an item and a check of the book under the same name. The value is its word on the menu.
DOCUMENTS = {
    "bill_of_lading": "bill",
    "delivery_receipt": "receipt",
    "inspection_report": "report",
    "commercial_invoice": "invoice",
    "transit_log": "sensor",
    "warehouse_log": "log",
    "seal_record": "seal",
}
TOPICS = {"packing": "packing", "transit": "driver", "storage": "storage", "value": "price"}

CRITICAL = ("delivery_receipt", "inspection_report", "transit_log")
"""On the docket. A fixed task names its own."""


class RequestDocument(Tool):
    """Read one of the claim's documents."""

    name = "request_document"

    document_name: Name = Field(description=f"Every claim has: {', '.join(DOCUMENTS)}.")


class AskQuestion(Tool):
    """Ask the parties, in everyday words, about one topic, such as packing, transit, storage or value."""

    name = "ask_question"

    question: Prose


class SubmitDecision(Tool):
    """End the claim. Confidence is the probability that `approved` is right."""

    name = "submit_decision"
    decides = True

    decision: ClaimDecision


TOOLS: dict[str, type[Tool]] = {tool.name: tool for tool in (RequestDocument, AskQuestion, SubmitDecision)}

CHECKS = (
    *(
        Choice((word,), {"action_type": RequestDocument.name, "document_name": name}, check=name)
        for name, word in DOCUMENTS.items()
    ),
    *(
        Choice(
            (word,), {"action_type": AskQuestion.name, "question": f"What about the {topic}?"}, check=topic
        )
        for topic, word in TOPICS.items()
    ),
)
