import re
from collections import Counter
from dataclasses import replace
from datetime import date, datetime
from itertools import product

import numpy as np
import pytest
from scipy.optimize import Bounds, minimize
from scipy.special import expit, logit
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import log_loss
from stdnum import ean
from stdnum.in_ import gstin

from claimcourt import Env, generate_claim
from claimcourt.agents.baselines import Scripted, reference
from claimcourt.agents.game import Game
from claimcourt.env.catalog import Catalog
from claimcourt.lines.fraud.cover import cover_sheet
from claimcourt.lines.fraud.line import FraudLine
from claimcourt.lines.fraud.notation import rupees
from claimcourt.lines.options import Options

COVERS = ("auto", "health", "property", "life")
FRAUDS = (
    "none",
    "staged_accident",
    "medical_inflation",
    "identity_fraud",
    "coordinated_ring",
    "phantom_provider",
)


@pytest.fixture(scope="module", params=list(product(COVERS, ("train", "test"))), ids="-".join)
def claims(request):
    cover, split = request.param
    return [
        generate_claim(seed, coverage_type=cover, split=split, fraud_type=FRAUDS[seed % 6])
        for seed in range(240)
    ]


def texts(claim):
    return [claim.intake, *(document.content for document in claim.documents), *claim.enquiries.values()]


def dates(text):
    named = [
        datetime.strptime(found, "%d %b %Y").date() for found in re.findall(r"\d+ [A-Z][a-z]{2} \d{4}", text)
    ]
    return named + [
        date(int(y), int(m), int(d)) for d, m, y in re.findall(r"(\d\d)[/-](\d\d)[/-](\d{4})", text)
    ]


def number(text):
    return int(text.replace(",", ""))


def sums(text):
    return [number(found) for found in re.findall(r"Rs (\d[\d,]*)", text)]


def table(text):
    return [line.split(" | ") for line in text.splitlines() if " | " in line]


def bill_lines(bill):
    header, *rows = table(bill)
    step = 1 if re.search("billed|declared", header[1], re.IGNORECASE) else -1
    return [(label, *map(number, cells[::step])) for label, *cells in rows]


def read(claim):
    """A careful reader, who applies the instructions' definitions to the text."""
    form, report, bill, record = (document.content for document in claim.documents)
    told, incident, claimant = claim.enquiries, claim.incident, claim.claimant
    born, lost, reported = sorted(dates(claim.intake))
    (mark,) = set(sums(claim.intake)) - {incident.amount_inr}
    entry = [
        row[2]
        for row in table(told["verify_provider_registration"])
        if row[0] in claim.intake and row[1] == incident.provider
    ]
    earlier = [dates(row[0])[0] for row in table(told["query_historical_data"])[1:]]
    identity = told["verify_identity"]
    # What prose means takes a person; here each sentence is traced to the list that it was written for.
    sheets = [cover_sheet(claim.coverage_type, test) for test in (False, True)]
    (described,) = {
        loss.work
        for sheet in sheets
        for loss, *_ in sheet.usual + sheet.large
        if any(seen in report for seen in loss.seen)
    }
    withheld = [text.split("{")[0] for sheet in sheets for text in sheet.wordings["papers_withheld"]]
    found = {
        "late_report": (reported - lost).days > int(re.search(r"(\d+) days", claim.intake)[1]),
        "high_amount": incident.amount_inr > mark,
        "third_party_payee": form.lower().count(claimant.name.split()[1].lower()) == 1,
        "procedure_mismatch": described not in claim.intake,
        "inflated_charges": any(billed >= 1.4 * benchmark for _, billed, benchmark in bill_lines(bill)),
        "date_mismatch": lost not in dates(record),
        "recent_policy": (lost - min(dates(told["lookup_policy_history"]))).days <= 30,
        "repeat_claims": sum((lost - when).days <= 3 * 365 for when in earlier) >= 2,
        "identity_mismatch": born not in dates(identity)
        or claimant.insured.split()[1].lower() not in identity.lower(),
        "unregistered_provider": not entry
        or "cancelled" in entry[0]
        or ("valid to" in entry[0] and dates(entry[0])[0] < lost),
        "shared_broker": max(Counter(row[2] for row in table(told["query_linked_claim"])).values()) >= 3,
        "evasive_reply": any(start in told["request_information"] for start in withheld),
    }
    return tuple(name for name, present in found.items() if present)


def test_a_careful_reader_recovers_every_finding(claims):
    assert [read(claim) for claim in claims] == [claim.findings for claim in claims]
    assert len({name for claim in claims for name in claim.findings}) == 12


def test_no_paper_announces_a_finding_or_shows_a_slot(claims):
    loaded = re.compile(
        r"fraud|suspic|mismatch|inflat|discrepan|irregular|evasive|fake|forge[dr]|[{}$]", re.IGNORECASE
    )
    assert not [text for claim in claims for text in texts(claim) if loaded.search(text)]


def test_sums_dates_and_identifiers_agree(claims):
    for claim in claims:
        form, _, bill, record = (document.content for document in claim.documents)
        incident, policy = claim.incident, claim.enquiries["lookup_policy_history"]
        lost, reported = date.fromisoformat(incident.date), date.fromisoformat(incident.reported)
        total = sum(billed for _, billed, _ in bill_lines(bill))
        assert total in sums(bill) and incident.amount_inr in sums(bill)
        assert sums(form) == [incident.amount_inr] and dates(form)[0] > reported >= lost
        assert max(dates(record)) == dates(form)[0]
        assert sorted(dates(policy))[1] < lost < max(dates(policy))
        assert all(claim.claimant.policy_number in text for text in (claim.intake, form, policy))
        assert all(
            linked in claim.intake and linked in claim.enquiries["query_linked_claim"]
            for linked in claim.linked_claims
        )
        doctors = {name for text in texts(claim) for name in re.findall(r"Dr (\w+ \w+)", text)}
        assert len(doctors) == (claim.coverage_type in ("health", "life"))
        registry, code = re.search(r"(GSTIN|ROHINI) (\w+)", claim.intake).groups()
        assert gstin.is_valid(code) if registry == "GSTIN" else ean.is_valid(code)


def test_the_supported_payout_follows_from_the_bill_and_the_terms(claims):
    for claim in claims:
        limit, deductible = sums(claim.enquiries["lookup_policy_history"])
        if claim.coverage_type == "life":
            due = limit - deductible
        else:
            *covered, _ = bill_lines(claim.documents[2].content)
            due = min(limit, sum(min(billed, benchmark) for _, billed, benchmark in covered) - deductible)
        assert 0 < claim.supported_payout_inr == due


@pytest.mark.parametrize("cover", COVERS)
def test_the_test_split_has_wordings_of_its_own(cover):
    def wordings(test):
        sheet = cover_sheet(cover, test)
        lists = [
            *sheet.wordings.values(),
            *(part for loss, *_ in sheet.usual + sheet.large for part in (loss.seen, loss.accounts)),
        ]
        assert all(lists)
        return {text for part in lists for text in part}

    def titles(split):
        claims = (generate_claim(seed, coverage_type=cover, split=split) for seed in range(60))
        return {claim.documents[0].content.partition("\n")[0] for claim in claims}

    assert not wordings(True) & wordings(False)
    assert len(titles("train")) == 3 and len(titles("test")) == 2 and not titles("train") & titles("test")


def test_rupees_are_grouped_in_lakhs_and_crores():
    assert list(map(rupees, (950, 99_999, 100_005, 9_999_999, 10_500_000))) == [
        "950",
        "99,999",
        "1,00,005",
        "99,99,999",
        "1,05,00,000",
    ]


def test_ten_thousand_seeds_give_ten_thousand_claims():
    env = Env()
    shown = [env.reset(seed=seed) for seed in range(10_000)]
    assert len({observation.claim_id for observation in shown}) == 10_000
    assert len({(observation.claimant, observation.incident) for observation in shown}) == 10_000


def test_a_salt_or_a_split_gives_other_claims_and_the_detail_does_not():
    plain, brief = generate_claim(5), generate_claim(5, detail="brief")
    assert plain == generate_claim(5)
    assert (plain.claimant, plain.incident, plain.findings) == (
        brief.claimant,
        brief.incident,
        brief.findings,
    )
    others = [
        generate_claim(5, salt="ours"),
        generate_claim(5, split="test"),
        generate_claim(5, split="shift"),
    ]
    assert len({claim.incident for claim in (plain, *others)}) == 4


@pytest.mark.parametrize(("detail", "split"), list(product(("full", "brief"), ("train", "test", "shift"))))
def test_no_action_shows_anything_of_the_cause_or_of_unseen_findings(detail, split):
    class Twins(FraudLine):
        """Deals the same claim with another cause, and the opposite of each finding in `unseen`."""

        unseen = 0

        def deal(self, options, seed):
            case = super().deal(options, seed)
            return replace(case, findings=case.findings ^ self.unseen, cause=(case.cause + 3) % 7)

    twins, dice = Twins(), np.random.default_rng(0)
    ours, theirs = Env(), Env(Catalog([twins]))
    moves = [choice for choice in twins.menu if not choice.decision]

    def replay(env, seed, picks):
        shown = [env.reset(seed=seed, detail=detail, split=split)]
        actions = [
            {"action_type": "estimate_payout", "amount_inr": 9e4},
            *map(env.episode.case.action, picks),
        ]
        return [observation.model_dump_json() for observation in (*shown, *map(env.step, actions))]

    for seed in range(4 * len(moves)):
        picks = [moves[seed % len(moves)], *dice.choice(moves, 3), moves[-1]]
        transcript, case = replay(ours, seed, picks), ours.episode.case
        twins.unseen = 0xFFF & ~case.plan.world.evidence(case.opened, -1)
        assert twins.unseen and replay(theirs, seed, picks) == transcript


def test_a_classifier_on_words_and_numbers_learns_nothing_beyond_the_posterior():
    env = Env()
    games = list(Scripted(reference).play(Game(env.start(Options(seed=seed))) for seed in range(4000)))
    transcripts = [" ".join([game.intake, *(turn.message for turn in game.turns)]) for game in games]
    payable = np.array([game.observation.metadata["payable"] for game in games])
    known = logit([game.observation.metadata["posterior"] for game in games])

    def gain(documents):
        """Held-out log loss saved by a sparse logistic model that starts from the posterior."""
        # Words, whole numbers, and the first digit and length of each number.
        shapes = [" ".join(f"n{n[0]}x{len(n)}" for n in re.findall(r"\d[\d,]+", text)) for text in documents]
        words = CountVectorizer(min_df=10, binary=True, dtype=float)
        x = words.fit_transform(map(" ".join, zip(documents, shapes, strict=True)))
        fit, y, offset = x[:2500], payable[:2500], known[:2500]
        # A feature earns a weight once it stands three standard errors from chance.
        price = 3 * np.sqrt(fit.T @ (expit(offset) * expit(-offset)))

        def loss(halves):
            up, down = halves.reshape(2, -1)
            z = offset + fit @ (up - down)
            slope = fit.T @ (expit(z) - y)
            return (np.logaddexp(0, z) - y * z).sum() + price @ (up + down), np.r_[
                price + slope, price - slope
            ]

        halves = minimize(loss, np.zeros(2 * x.shape[1]), jac=True, method="L-BFGS-B", bounds=Bounds(0)).x
        learnt = x[2500:] @ np.subtract(*halves.reshape(2, -1))
        before, after = (log_loss(payable[2500:], expit(known[2500:] + shift)) for shift in (0, learnt))
        return before - after

    assert gain(transcripts) < 0.001
    # The same model does find a leak: one word on a tenth of the frauds.
    leaky = [text + " overleaf" * (n % 10 == 0 and not payable[n]) for n, text in enumerate(transcripts)]
    assert gain(leaky) > 0.005
