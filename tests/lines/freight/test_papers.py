"""The generated papers: varied, true to the intake, and enough to recover each finding and the payout."""

import re
from collections import Counter
from datetime import datetime
from functools import cache
from random import Random
from typing import NamedTuple

import pytest
import tomli

from claimcourt import Env
from claimcourt.lines.freight.tools import DOCUMENTS, TOPICS
from claimcourt.lines.freight.wording import WORDINGS, wording
from claimcourt.lines.layout import share
from tests.lines.freight.desk import ask, request, start, submit

LINE = Env().catalog["freight_docket"]
TEXTS = ("intake", *DOCUMENTS, *TOPICS)
UNITS = r"(\d+) (?:cartons|crates|cases)"
DATES = {
    r"\d+ [A-Z]\w\w \d{4}": "%d %b %Y",
    r"\d+ [A-Z]\w{3,8} \d{4}": "%d %B %Y",
    r"\d\d-[A-Z]\w\w-\d{4}": "%d-%b-%Y",
    r"[A-Z]\w\w \d+, \d{4}": "%b %d, %Y",
    r"[A-Z]\w{3,8} \d+, \d{4}": "%B %d, %Y",
    r"\d{4}-\d\d-\d\d": "%Y-%m-%d",
}
both_splits = pytest.mark.parametrize("split", ["train", "test"])


class Claim(NamedTuple):
    texts: dict[str, str]
    answers: dict[str, str]
    """By the question's words."""
    levels: dict[str, int]
    cause: str
    payout: float


@cache
def claims(split):
    env, dealt = Env(), []
    for seed in range(2000):
        env.reset(task_id="freight_docket", seed=seed, split=split)
        case = env.episode.case
        dealt.append(
            Claim(
                {"intake": case.text(None)} | {item: case.text(item) for item in TEXTS[1:]},
                {q.words: case.answer(q) for asked in LINE.questions.values() for q in asked},
                dict(zip(LINE.book.findings, case.findings, strict=True)),
                case.labels()["cause"],
                env.step(submit(confidence=0.5)).right_decision.payout_usd,
            )
        )
    return dealt


@cache
def parts(name):
    return tomli.loads((WORDINGS / f"{name}.toml").read_text(encoding="utf-8"))


@cache
def when(text, style="%d %b %Y"):
    return datetime.strptime(text, style)


def dates(text):
    return {
        when(found, style) for shape, style in DATES.items() for found in re.findall(rf"\b{shape}\b", text)
    }


def either(yes, no):
    assert yes != no, "the values lie between the two levels"
    return yes


def one_of(absent, *present):
    return lambda answer: either(answer in present, answer == absent)


def late(found, notified):
    days = (when(notified) - when(found)).days
    return either(days >= 12, 0 <= days <= 3)


def ratio_under(most):
    return lambda due, seen: either(int(seen) <= most * int(due), int(seen) >= int(due))


RULES = {
    "units_missing": ratio_under(0.97),
    "late_notice": late,
    "pickup_exception": one_of("clean", "damaged"),
    "arrival_exception": one_of("clean", "damaged", "short"),
    "weak_packing": ratio_under(0.6),
    "price_inflated": ratio_under(0.7),
    "transit_excursion": lambda limit, peak: either(int(peak) >= int(limit) + 6, int(peak) <= int(limit) - 2),
    "storage_incident": lambda lot, accident: either(lot == accident, lot[0] != accident[0]),
    "seal_changed": lambda applied, removed: either(applied[0] != removed[0], applied == removed),
    "packing_unchecked": one_of("checked", "unchecked"),
    "unplanned_stop": one_of("planned", "unplanned"),
    "rehandled": one_of("stayed", "moved"),
    "payment_unproven": one_of("proven", "unproven"),
}
HAZARDS = ("shock", "heat", "damp")
# The lists of phrases that an answer in words may stand for.
MEANINGS = {
    **{"clean": ("clean",), "damaged": HAZARDS, "short": ("short",), "none": ("routine",)},
    **dict.fromkeys(("checked", "planned", "stayed", "proven"), ("absent",)),
    **dict.fromkeys(("unchecked", "unplanned", "moved", "unproven"), ("present",)),
}


@cache
def any_of(item, lists):
    phrases = [phrase for name in lists for phrase in parts(item)["phrases"][name]]
    return re.compile("|".join(r"\w+".join(map(re.escape, re.split(r"\{.*?\}", p))) for p in phrases))


@both_splits
def test_each_level_follows_from_the_answers_by_a_wide_margin(split):
    for claim in claims(split):
        read = {
            finding: RULES[finding](*(claim.answers[question.words] for question in asked))
            for finding, asked in LINE.questions.items()
        }
        assert read == claim.levels


@both_splits
def test_each_answer_is_in_its_own_text(split):
    for claim in claims(split):
        for item, words in (question for asked in LINE.questions.values() for question in asked):
            text, answer = claim.texts[item or "intake"], claim.answers[words]
            if answer in MEANINGS:
                assert any_of(item, MEANINGS[answer]).search(text)
            elif words.endswith("date"):
                assert when(answer) in dates(text)
            else:
                assert answer in re.findall(r"-?\d+", re.sub(r"(?<=\d),(?=\d)", "", text))
        if claim.answers["accident bay"] != "none":
            assert any_of("warehouse_log", HAZARDS).search(claim.texts["warehouse_log"])


def test_a_finding_is_asked_of_the_intake_and_its_own_item_alone():
    for name, finding in LINE.book.findings.items():
        assert {question.item for question in LINE.questions[name]} - {None} == set(finding.items)


@pytest.mark.parametrize("task_id", ["freight_docket", "fraud_detection"])
@pytest.mark.parametrize("detail", ["full", "brief"])
def test_a_text_is_what_the_agent_is_shown(task_id, detail):
    for item in TEXTS[1:]:
        env = start(task_id, seed=5, detail=detail)
        case = env.episode.case
        assert case.text(None) in env.episode.observation.message and "TERMS OF COVER" not in case.text(None)
        assert env.step(request(item) if item in DOCUMENTS else ask(item)).message == case.text(item)


def test_in_brief_each_finding_has_one_sentence_each_way():
    cases = [start(seed=seed, detail="brief").episode.case for seed in range(200)]
    for position, finding in enumerate(LINE.book.findings.values()):
        for item in finding.items:
            pairs = {(case.text(item), case.findings[position]) for case in cases}
            assert len(pairs) == len({text for text, _ in pairs}) == 2
    assert len({case.intake() for case in cases}) == 4


def dollars(text, before=""):
    return int(re.search(rf"{before}\$([\d,]*\d)", text)[1].replace(",", ""))


def net_claim(intake, price):
    sums = [clause for clause in re.split(r"\n|\. ", intake) if "$" in clause]
    (claimed,) = (clause for clause in sums if re.search(UNITS, clause))
    (salvage,) = (dollars(clause) for clause in sums if "alvage" in clause and clause != claimed)
    cap, deductible = (dollars(intake, f"{term} (?:of |is )?") for term in ("cap", "deductible"))
    return min(int(re.search(UNITS, claimed)[1]) * price - salvage, cap) - deductible


@both_splits
def test_the_payout_follows_from_invoice_salvage_cap_and_deductible(split):
    due = {"inflated_value": 0.5, "theft": 0.75, "poor_packing": 0, "prior_damage": 0}
    capped = reworked = 0
    for claim in claims(split):
        intake, price = claim.texts["intake"], int(claim.answers["claimed unit price"])
        net = net_claim(intake, price)
        assert net > 0
        assert claim.payout == pytest.approx(net * due.get(claim.cause, 1))
        capped += net == net_claim(intake, price + 1)
        if claim.cause == "inflated_value" and claim.levels["price_inflated"]:
            reworked += 1
            prices = re.findall(r"\$([\d,]+\.\d\d)", claim.texts["commercial_invoice"])
            true_price = min(float(price.replace(",", "")) for price in prices)
            assert claim.payout == pytest.approx(net_claim(intake, true_price), rel=0.002)
    assert min(capped, reworked) > 100


@both_splits
def test_no_paper_contradicts_the_intake(split):
    concealed = 0
    for texts, answers, levels, _, _ in claims(split):
        counts = {item: set(re.findall(UNITS, text)) for item, text in texts.items()}
        assert counts["bill_of_lading"] | counts["commercial_invoice"] == {answers["units shipped"]}
        assert counts["inspection_report"] <= counts["intake"]
        # Nobody counts units between the pickup and the unpacking, or says that all of them are there.
        for item in ("delivery_receipt", "warehouse_log", "seal_record", "transit", "storage"):
            assert not counts[item]
            assert not re.search(r"(?i)talli|count agrees|as billed|complete|in full|all there", texts[item])
        assert answers["arrival condition"] != "short" or levels["units_missing"]
        concealed += levels["units_missing"] and answers["arrival condition"] == "clean"
        assert len(set(re.findall(r"(\d+) (?:wrapped )?pallets", "\n".join(texts.values())))) <= 1

        picked_up, arrived, found, *_ = sorted(dates(texts["intake"]))
        assert dates(texts["bill_of_lading"]) == {picked_up}
        assert dates(texts["delivery_receipt"]) == {arrived}
        assert dates(texts["transit_log"]) == dates(texts["seal_record"]) == {picked_up, arrived}
        first, _entry, last = sorted(dates(texts["warehouse_log"]))
        assert (first, last) == (arrived, found)
        assert max(dates(texts["commercial_invoice"])) < picked_up
        assert min(dates(texts["inspection_report"])) > when(answers["notice date"])
    assert concealed > 20


@pytest.mark.parametrize("held_out", [False, True])
@pytest.mark.parametrize("item", TEXTS)
def test_each_text_has_200_wordings_and_none_is_common(item, held_out):
    """Wordings count as one where they differ only in their values or in the order of their words."""
    rng, drawn = Random(0), 3000
    templates = Counter(
        wording(item, held_out).template(rng.random() < 0.5, tuple(rng.choices(range(2**16), k=5)))
        for _ in range(drawn)
    )
    wordings = Counter()
    for template, times in templates.items():
        wordings[tuple(sorted(re.findall(r"[a-z]+", re.sub(r"\{.*?\}", "", template.lower()))))] += times
    assert len(wordings) >= 200
    assert max(wordings.values()) <= 0.02 * drawn


@pytest.mark.parametrize("name", [*TEXTS, "closings"])
def test_the_test_split_has_parts_of_its_own(name):
    tables = [table if isinstance(table, dict) else {"titles": table} for table in parts(name).values()]
    for texts in (texts for table in tables for texts in table.values() if isinstance(texts, list)):
        assert len(texts) >= 8
        assert set(share(texts, True)) & set(share(texts, False)) <= {""}


def test_the_splits_are_dealt_their_own_parts():
    for item in TEXTS:
        openings = (
            {re.split(r"[\n:]| CLM| \d", claim.texts[item])[0] for claim in claims(split)}
            for split in ("train", "test")
        )
        assert not set.intersection(*openings)


def test_no_paper_names_its_finding_or_is_badly_filled():
    findings = LINE.book.findings
    faults = re.compile("|".join([*findings, r"[{}]|\n\n|  |\.\.|\b1 (carton|crate|case|pallet)s|\. [a-z]"]))
    for claim in claims("train")[:500] + claims("test")[:500]:
        assert not faults.search("\n".join(claim.texts.values()).replace("no. ", "").replace("Max. ", ""))
