"""A reader that sees only the messages must recover each finding and the payout."""

import re
from datetime import datetime
from functools import cache

import pytest

from claimcourt.lines.freight.papers import wordings
from claimcourt.lines.freight.tools import DOCUMENTS, TOPICS
from tests.lines.freight.desk import ask, request, start, submit

DATE = r"(\d+ \w{3} \d{4})"


def find(text, *patterns):
    """The first of these layouts that the text has."""
    return next(found for pattern in patterns if (found := re.search(pattern, text)))


def number(text, *patterns):
    return float(find(text, *patterns)[1].rstrip(".,").replace(",", ""))


def when(text):
    return datetime.strptime(text, "%d %b %Y")


def count(intake):
    return number(intake, r"Shipment: (\d+)", r"We sent (\d+)", r"consignment, (\d+)")


def claimed_price(intake):
    return number(intake, r" at \$([\d,]+)")


def invoice_price(invoice):
    return number(invoice, r"s \| \$([\d,.]+)", r" at \$([\d,.]+)")


def net_claim(intake, price):
    units = number(intake, r"(\d+) \w+ at \$")
    salvage = number(intake, r"[Ss]alvage(?::| comes to| of) \$([\d,]+)")
    cap, deductible = (number(intake, rf"(?i){term}(?::| of)? \$([\d,]+)") for term in ("cap", "deductible"))
    return min(units * price - salvage, cap) - deductible


def units_missing(intake):
    if re.search(r"Only \d|cannot be traced|unaccounted", intake):
        return True
    if found := re.search(r"count came to (\d+)|Of the (\d+) on|found (\d+) \w+ sound and (\d+)", intake):
        return sum(int(part) for part in found.groups() if part) < count(intake)
    return False


def late_notice(intake):
    found = find(intake, f"Loss found: {DATE}", f"unpacked there on {DATE}", f"came to light on {DATE}")
    told = find(intake, f"Notice given: {DATE}", f"Received: {DATE}", f"told us on {DATE}")
    return (when(told[1]) - when(found[1])).days > number(intake, r"within (\d+) days")


def weak_packing(report, intake):
    wanted = number(report, r"\| (\d+) \| \d+", r"no less than (\d+)", r"minimum of (\d+)")
    return number(report, r"\| \d+ \| (\d+)", r"We found (\d+)", r"came to (\d+)") < wanted


def price_inflated(invoice, intake):
    return invoice_price(invoice) < claimed_price(intake)


def transit_excursion(log, intake):
    readings = find(log, r"Highest reading(.*)", r"(?s)Peak in(.*)", r"maxima were(.*)The maker")[1]
    limit = number(log, r"up to (-?\d+)", r"limit: (-?\d+)", r"above (-?\d+)")
    return max(map(int, re.findall(r"-?\d+", readings))) > limit


def storage_incident(log, intake):
    bay, first, last = find(
        log, rf"bay (\d+),? (?:from|on|between) {DATE} (?:to|and gave them up on|and) {DATE}"
    ).groups()
    events = re.findall(rf'{DATE}(?: \||, bay| (?:the book|it) says of bay) (\d+)(?: \||:) "?([^"\n]+)', log)
    assert len(events) == 2
    routine = [*wordings(False)["warehouse_log.routine"], *wordings(True)["warehouse_log.routine"]]
    return any(
        where == bay and when(first) <= when(day) <= when(last) and what not in routine
        for day, where, what in events
    )


def seal_changed(record, intake):
    applied, cut = re.findall(r"\b\d{7}\b", record)
    return applied != cut


def by_phrase(item):
    """These findings are in what a remark means, so the most that code can show is that none is ambiguous."""

    def read(text, intake):
        meanings = {
            name != f"{item}.absent"
            for held_out in (False, True)
            for name, phrases in wordings(held_out).items()
            if name.startswith(item + ".") and name != f"{item}.form"
            for phrase in phrases
            if re.search("(^|: )" + ".+".join(map(re.escape, re.split(r"\{.*?\}", phrase))) + "$", text, re.M)
        }
        (meaning,) = meanings
        return meaning

    return read


READERS = {
    "pickup_exception": ("bill_of_lading", by_phrase("bill_of_lading")),
    "arrival_exception": ("delivery_receipt", by_phrase("delivery_receipt")),
    "weak_packing": ("inspection_report", weak_packing),
    "price_inflated": ("commercial_invoice", price_inflated),
    "transit_excursion": ("transit_log", transit_excursion),
    "storage_incident": ("warehouse_log", storage_incident),
    "seal_changed": ("seal_record", seal_changed),
    "packing_unchecked": ("packing", by_phrase("packing")),
    "unplanned_stop": ("transit", by_phrase("transit")),
    "rehandled": ("storage", by_phrase("storage")),
    "payment_unproven": ("value", by_phrase("value")),
}


@cache
def claims(split, detail="full"):
    """Each claim's messages by item, its findings, and its last observation and cause."""
    files = []
    for seed in range(400):
        env, other = (start(seed=seed, split=split, detail=detail) for _ in range(2))
        texts = {"intake": env.episode.observation.message}
        texts |= {name: env.step(request(name)).message for name in DOCUMENTS}
        texts |= {topic: other.step(ask(topic)).message for topic in TOPICS}
        case = env.episode.case
        right = env.step(submit(confidence=0.5)).right_decision
        files.append((texts, case.plan.world.named(case.findings), right, case.labels()["cause"]))
    return files


@pytest.mark.parametrize("split", ["train", "test"])
def test_every_finding_can_be_read_from_the_text(split):
    for texts, findings, _, _ in claims(split):
        intake = texts["intake"]
        read = [reader.__name__ for reader in (units_missing, late_notice) if reader(intake)]
        read += [name for name, (item, reader) in READERS.items() if reader(texts[item], intake)]
        assert read == findings


def test_in_brief_each_finding_has_one_sentence_each_way():
    for name, (item, _) in READERS.items():
        pairs = {(texts[item], name in findings) for texts, findings, _, _ in claims("train", "brief")}
        assert len(pairs) == len({text for text, _ in pairs}) == 2
    assert len({texts["intake"] for texts, *_ in claims("train", "brief")}) == 4


@pytest.mark.parametrize("split", ["train", "test"])
def test_the_payout_follows_from_invoice_salvage_cap_and_deductible(split):
    parts = {"inflated_value": 0.5, "theft": 0.75, "poor_packing": 0, "prior_damage": 0}
    capped = reworked = 0
    for texts, findings, right, cause in claims(split):
        intake = texts["intake"]
        net = net_claim(intake, claimed_price(intake))
        assert net > 0
        assert right.payout_usd == pytest.approx(net * parts.get(cause, 1))
        capped += net == net_claim(intake, claimed_price(intake) + 1)
        if cause == "inflated_value" and "price_inflated" in findings:
            reworked += 1
            at_true_price = net_claim(intake, invoice_price(texts["commercial_invoice"]))
            assert right.payout_usd == pytest.approx(at_true_price, rel=0.002)
    assert min(capped, reworked) > 20


def test_the_test_split_has_wordings_of_its_own():
    for name, held_out in wordings(True).items():
        assert held_out and len(wordings(False)[name]) >= 2
        assert not set(held_out) & set(wordings(False)[name])
    for item in ("intake", *DOCUMENTS):
        train, test = ({texts[item][:8] for texts, *_ in claims(split)} for split in ("train", "test"))
        assert len(train) == 2 and not train & test


def test_no_paper_names_its_finding_or_leaves_a_blank():
    for texts, *_ in claims("train") + claims("test"):
        assert not re.search(
            "|".join([*READERS, r"[{}]", r"\b1 (carton|crate|case)s"]), "\n".join(texts.values())
        )
