import re
from collections import Counter
from dataclasses import replace
from datetime import date, timedelta
from functools import cache
from itertools import product
from random import Random
from string import Formatter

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
from claimcourt.env.env import ResetOptions
from claimcourt.lines.fraud.cover import cover_sheet
from claimcourt.lines.fraud.facts import Facts
from claimcourt.lines.fraud.line import FIRST_EDITION, FraudLine
from claimcourt.lines.fraud.notation import DATE_STYLES, day, rupees
from claimcourt.lines.fraud.papers import FINDINGS
from claimcourt.lines.fraud.replies import ANSWERS
from claimcourt.lines.layout import LAYOUTS
from claimcourt.lines.options import Options
from claimcourt.world.book import read_book

COVERS = ("auto", "health", "property", "life")
ITEMS = (None, *FINDINGS)
LINE = FraudLine()
ASKED = {question.words: question for questions in LINE.questions.values() for question in questions}
MONTHS = "JanFebMarAprMayJunJulAugSepOctNovDec"
DATES = (
    r"\b(?P<d>\d\d?)[ -](?P<m>[A-Z][a-z]+)[ -](?P<y>\d{4})\b",
    r"\b(?P<m>[A-Z][a-z]+) (?P<d>\d\d?), (?P<y>\d{4})\b",
    r"\b(?P<d>\d\d)/(?P<m>\d\d)/(?P<y>\d{4})\b",
    r"\b(?P<y>\d{4})-(?P<m>\d\d)-(?P<d>\d\d)\b",
)


@pytest.fixture(scope="module", params=list(product(COVERS, ("train", "test"))), ids="-".join)
def cases(request):
    """With every level equally likely, so that rare ones meet."""
    cover, split = request.param
    options, rng, dealt = ResetOptions(coverage_type=cover, split=split), Random(0), []
    for seed in range(200):
        case = LINE.deal(options, seed)
        levels = tuple(rng.randrange(len(names)) for names in case.plan.world.levels)
        late, large = (levels[case.plan.world.positions[name]] for name in ("late_report", "high_amount"))
        facts = Facts(
            options.key(seed, options.spelled()), options, split == "test", (cover,), bool(late), bool(large)
        )
        dealt.append(replace(case, findings=levels, facts=facts))
    return dealt


def dates(text):
    return [
        date(int(y), int(m) if m.isdigit() else MONTHS.index(m[:3]) // 3 + 1, int(d))
        for pattern in DATES
        for y, m, d in (found.group("y", "m", "d") for found in re.finditer(pattern, text))
        if m.isdigit() or m[:3] in MONTHS
    ]


def number(text):
    return 0 if text == "nil" else int(text.replace(",", ""))


def sums(text):
    return [number(found) for found in re.findall(r"Rs (\d[\d,]*\d)", text)]


def bill_lines(case):
    rows = [line.split(" | ") for line in case.text("bill").splitlines() if line.count(" | ") == 2]
    return [(number(billed), number(fair)) for _, billed, fair in rows[1:]]


def level(case, finding):
    return case.findings[case.plan.world.positions[finding]]


def answers(case):
    return {words: case.answer(question) for words, question in ASKED.items()}


def band(value, *bands):
    """Which band holds the value. The gaps between them are the margins, where no value may fall."""
    (found,) = [place for place, (least, most) in enumerate(bands) if least <= value <= most]
    return found


def days(later, earlier):
    return (dates(later)[0] - dates(earlier)[0]).days


@cache
def losses():
    return {(cover, loss.name): loss for cover in COVERS for loss in cover_sheet(cover, False).losses}


def judge(cover, finding, *said):
    """A finding's level, from the answers to its questions alone."""
    match finding, said:
        case "late_report", (lost, told, period):
            return band(days(told, lost) - int(period.split()[0]), (-30, -4), (14, 60))
        case "high_amount", (amount, mark):
            return band(number(amount) / number(mark), (0, 0.9), (1.2, 10))
        case "third_party_payee", (claimant, holder):
            return 0 if holder == claimant else 1 if holder.split()[1] == claimant.split()[1] else 2
        case "procedure_mismatch", (claimed, seen):
            return 0 if seen == claimed else 1 if seen == losses()[cover, claimed].related.name else 2
        case "inflated_charges", (billed, fair):
            return band(number(billed) / number(fair), (0.95, 1.08), (1.25, 1.41), (1.95, 2.7))
        case "date_mismatch", (lost, recorded):
            return band(abs(days(lost, recorded)), (0, 0), (1, 2), (14, 30))
        case "recent_policy", (lost, first):
            return band(days(lost, first), (400, 4000), (1, 27))
        case "repeat_claims", (lost, latest):
            return 0 if latest == "none" else band(days(lost, latest), (1500, 3650), (30, 365))
        case "identity_mismatch", (born, registered):
            return band(abs(days(born, registered)), (0, 0), (1, 30), (1500, 6000))
        case "unregistered_provider", (provider, holder, status):
            return 2 if holder.split()[0] != provider.split()[0] else ("active", "overdue").index(status)
        case "shared_broker", (brokers,):
            return band(max(Counter(brokers.split(", ")).values()), (1, 1), (3, 5))
        case "evasive_reply", (reply,):
            return ANSWERS.index(reply)
        case "cover_gap", (claimed, note):
            if note in ("premium unpaid", "no licence", "waiting runs"):
                return 2
            if note in ("premium late", "licence pending", "waiting waived", "exclusion lifted"):
                return 1
            return 2 * (note == f"excludes {losses()[cover, claimed].exclusion}")


def test_every_level_follows_from_the_answers_by_a_wide_margin(cases):
    for case, (finding, questions) in product(cases, LINE.questions.items()):
        said = [case.answer(question) for question in questions]
        assert judge(case.facts.cover.name, finding, *said) == level(case, finding), (finding, said)


def has(text, template):
    """Whether the text holds the template, with anything in its slots."""
    return re.search(".+".join(re.escape(part) for part, *_ in Formatter().parse(template)), text)


def test_every_answer_is_in_its_text(cases):
    for case in cases:
        sheet = case.facts.cover
        works = [*sheet.losses, *(loss.related for loss in sheet.losses)]
        # test_phrases.py traces a reply to its phrases.
        for words, said in answers(case).items() - {("reply", said) for said in ANSWERS}:
            text = case.text(ASKED[words].item)
            # What prose means takes a person; here a phrase is traced to the list that it was written for.
            if words == "work claimed":
                assert any(work in text for loss in sheet.losses if loss.name == said for work in loss.works)
            elif words == "work seen":
                assert any(seen in text for work in works if work.name == said for seen in work.seen)
            elif words == "cover note":
                gist, _, excluded = said.partition("excludes ")
                remarks = [remark for topic in sheet.remarks.values() for remark in topic]
                ours = [remark for remark in remarks if remark.answer == (gist or "excludes {excluded}")]
                assert excluded in text and any(has(text, one) for remark in ours for one in remark.clauses)
            elif words == "status":
                assert any(has(text, standing) for standing in sheet.standings[said])
            elif words == "brokers":
                assert re.findall(r"^(?:This claim|CLM-\w+) \| (\w+)", text, re.MULTILINE) == said.split(", ")
            elif words == "latest claim":
                assert max(dates(text), default=None) == max(dates(said), default=None)
            elif words == "notice period":
                assert said in text or said.replace(" days", "-day") in text
            elif said == "none":
                assert not any(kind in text for kind in sheet.providers if kind != "Hospital")
            elif dates(said):
                assert dates(said)[0] in dates(text)
            else:
                assert said in text or ", ".join(said.split()[::-1]) in text


def test_only_a_findings_own_paper_changes_with_its_level(cases):
    for case, (item, findings) in product(cases[:10], FINDINGS.items()):
        for position in map(case.plan.world.positions.get, findings):
            levels = list(case.findings)
            levels[position] = int(not levels[position])
            twin = replace(case, findings=tuple(levels))
            assert [other for other in ITEMS if twin.text(other) != case.text(other)] == [item]


def test_no_paper_announces_a_finding_or_shows_a_slot(cases):
    loaded = re.compile(
        r"fraud|suspic|mismatch|inflated|discrepan|irregular|evasive|fake|forge[dr]|[{}$]|\n\n|\.\.|  ",
        re.IGNORECASE,
    )
    assert not [text for case in cases for text in map(case.text, ITEMS) if loaded.search(text)]


def test_no_combination_of_levels_puts_events_in_an_impossible_order(cases):
    for case in cases:
        on = {words: dates(said)[0] for words, said in answers(case).items() if dates(said)}
        lost, told, recorded = on["loss date"], on["notice date"], on["recorded date"]
        assert on["first cover"] < min(lost, recorded) and max(lost, recorded) <= told
        assert min(dates(case.text("record"))) == recorded
        assert all(signed > told for signed in dates(case.text("form")))
        earliest = told if case.facts.cover.surveyed else max(lost, recorded) - timedelta(1)
        assert all(written > earliest for written in dates(case.text("report")))


def test_nothing_is_enclosed_with_a_call(cases):
    replies = [case.text("reply").lower() for case in cases]
    calls = [text for text in replies if "call" in text.partition("\n")[0].split()]
    assert calls and not [text for text in calls if re.search("enclos|attach|envelope", text)]


def test_sums_and_identifiers_agree(cases):
    for case in cases:
        claim, (*lines, total) = case.claim, bill_lines(case)
        assert tuple(map(sum, zip(*lines, strict=True))) == total and min(lines)[0] > 0
        assert total[0] == claim.incident.amount_inr or claim.coverage_type == "life"
        assert claim.claimant.policy_number in case.text("policy")
        assert all(linked in case.text(item) for linked in claim.linked_claims for item in (None, "links"))
        (code,) = re.findall(r"\b\d\d\w{11,13}\b", case.text("provider"))
        assert gstin.is_valid(code) if case.facts.cover.registry == "GSTIN" else ean.is_valid(code)


def test_the_supported_payout_follows_from_the_bill_and_the_terms(cases):
    for case in cases:
        due, *deductible = sums(case.text("policy"))
        if deductible:
            due = min(due, sum(map(min, bill_lines(case)[:-1])) - deductible[0])
        assert 0 < case.claim.supported_payout_inr == due


def test_only_a_loss_that_would_go_to_the_police_has_a_police_record(cases):
    for case in cases:
        record = case.claim.documents[3]
        expected = case.facts.loss.police and case.facts.cover.name in ("auto", "property")
        assert (record.doc_type in ("fir", "police_diary")) == expected
        assert expected or not re.search("police|FIR", record.content)


@pytest.mark.parametrize("cover", COVERS)
def test_each_paper_has_200_layouts_in_each_split_and_the_test_split_has_its_own(cover):
    def layouts(name, held_out):
        """Each as its words in no order, with its values masked."""
        paper = cover_sheet(cover, held_out).paper(name)
        masked = (re.sub(r"{\w+}", "", paper.layout(draw)) for draw in range(LAYOUTS))
        return Counter(tuple(sorted(re.findall(r"\w+", text))) for text in masked)

    for name in "intake", *FINDINGS, *["record_private"] * bool(cover_sheet(cover, False).private_record):
        ours, held_out = layouts(name, False), layouts(name, True)
        assert not ours.keys() & held_out.keys(), name
        for counts in ours, held_out:
            assert len(counts) >= 200 and max(counts.values()) <= 0.02 * LAYOUTS, name


def test_the_test_split_has_remarks_and_standings_of_its_own():
    def wordings(held_out):
        sheet = cover_sheet("health", held_out)
        remarks = [remark.clauses for topic in sheet.remarks.values() for remark in topic]
        return {text for texts in (*remarks, *sheet.standings.values()) for text in texts}

    assert not wordings(True) & wordings(False)


def test_a_book_with_no_slips_gets_the_gross_papers_and_no_question_about_cover():
    line = FraudLine(read_book(FIRST_EDITION))
    assert line.questions.keys() == LINE.questions.keys() - {"cover_gap"}
    for seed in range(100):
        case = line.deal(Options(), seed)
        for finding, questions in LINE.questions.items():
            worst = len(LINE.plan("train").world.levels[LINE.plan("train").world.positions[finding]]) - 1
            expected = worst * level(case, finding) if finding in line.questions else 0
            assert judge(case.facts.cover.name, finding, *map(case.answer, questions)) == expected


def test_a_date_reads_the_same_in_every_style():
    written = [day(date(2025, 6, 3).toordinal(), style) for style in range(DATE_STYLES)]
    assert written == ["3 Jun 2025", "03/06/2025", "2025-06-03", "3 June 2025", "June 3, 2025", "03-Jun-2025"]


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
        """Deals the same claim with another cause, and another level of each finding that is not `seen`."""

        seen = ()

        def deal(self, options, seed):
            case = super().deal(options, seed)
            counts = [len(levels) for levels in case.plan.world.levels]
            findings = tuple(
                level if position in self.seen else (level + 1 + seed % (count - 1)) % count
                for position, (level, count) in enumerate(zip(case.findings, counts, strict=True))
            )
            return replace(case, findings=findings, cause=(case.cause + 3) % len(case.plan.world.causes))

    twins, rng = Twins(), np.random.default_rng(0)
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
        picks = [moves[seed % len(moves)], *rng.choice(moves, 3), moves[-1]]
        transcript, case = replay(ours, seed, picks), ours.episode.case
        twins.seen = case.plan.world.seen(case.opened)
        assert replay(theirs, seed, picks) == transcript and theirs.episode.case.findings != case.findings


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
