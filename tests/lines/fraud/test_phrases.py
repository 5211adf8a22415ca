"""The phrases for losses and replies are many, differ by split, and say plainly what they stand for."""

import re
from collections.abc import Iterable
from itertools import product
from typing import get_args

import pytest

from claimcourt.lines.fraud.losses import losses
from claimcourt.lines.fraud.options import Cover
from claimcourt.lines.fraud.replies import reply

TERMS = {
    "auto": {
        "rear bumper": r"(rear|back) bumper|bumper (at the |\()rear",
        "front bumper": r"front bumper|bumper (at the |\()front",
        "left doors": "left",
        "right doors": "right",
        "windscreen": "windscreen|windshield",
        "side window": "window",
        "suspension": "suspension|shock absorber",
        "steering": "steering",
        "airbags": "airbag",
        "radiator": "radiator",
        "roof": "roof",
        "pillars": "pillar",
        "engine": "engine",
        "gearbox": "gearbox|transmission",
    },
    "health": {
        "appendix": "append",
        "bowel obstruction": "bowel|intestin",
        "gall bladder": "gall",
        "bile duct": "bile duct",
        "dengue": "dengue",
        "malaria": "malaria",
        "hernia": "hernia",
        "groin abscess": "abscess",
        "heart bypass": "bypass",
        "heart valve": "valve",
        "angioplasty": "angioplasty|stent",
        "angiogram": "angiogram",
        "knee replacement": "replac|artificial knee",
        "knee arthroscopy": "arthroscopy",
        "spinal fusion": "fus(ion|e|ing)",
        "disc surgery": r"disc\b",
    },
    "life": {
        "heart attack": "heart attack|myocardial infarction",
        "heart failure": "(heart|cardiac) failure",
        "road accident": "road|traffic",
        "railway accident": "railway|train",
        "stroke": "stroke",
        "meningitis": "meningitis",
        "pneumonia": "pneumonia",
        "bronchitis": "bronchitis",
        "electrocution": "electr",
        "lightning": "lightning",
        "liver failure": "liver",
        "kidney failure": "kidney",
    },
    "property": {
        "fire": "fire|flames|burnt",
        "smoke damage": "smoke",
        "burglary": "burglar|break-in",
        "shoplifting": "shoplift",
        "flood": "flood",
        "pipe leak": "pipe|leak",
        "fallen tree": "tree",
        "wind damage": r"wind(storm)?\b",
        "vehicle impact": "vehicle|lorry|truck",
        "wall collapse": "collaps",
        "explosion": "explo|blast",
        "machine breakdown": "breakdown|broken? down",
    },
}
"""The few ordinary words by which a lay reader knows each loss and its neighbour."""

SLOTS = {
    "city": "Pune",
    "contact": "Dr Asha Rao",
    "stranger": "Vikram Shah",
    "number": 48213,
    "phone": 7305,
    "pages": 6,
}

every_cover = pytest.mark.parametrize("cover", get_args(Cover))
both_splits = pytest.mark.parametrize("held_out", [False, True])


def sentences(texts: Iterable[str]) -> set[str]:
    return {sentence for text in texts for sentence in re.split(r"(?<=[.?!]) (?=[A-Z])", text)}


def named(cover: str, texts: Iterable[str]) -> set[tuple[str, ...]]:
    """What a reader who knows only the terms makes of the texts."""
    terms = {name: re.compile(rf"\b({term})", re.IGNORECASE) for name, term in TERMS[cover].items()}
    return {tuple(name for name, term in terms.items() if term.search(text)) for text in texts}


def replies(held_out: bool, evasive: bool) -> list[str]:
    """Enough to use every part, in either order, with an opening and without."""
    draws = product(range(48), range(2), range(2))
    return [reply(held_out, evasive, (n, n, order, opens, n, 0, 0, 0), SLOTS) for n, order, opens in draws]


@every_cover
def test_each_loss_and_neighbour_has_a_short_name_of_its_own(cover: str) -> None:
    names = [name for loss in losses(cover, False) for name in (loss.name, loss.related.name)]
    assert sorted(names) == sorted(TERMS[cover])
    assert all(len(name.split()) <= 3 for name in names)


@every_cover
@both_splits
def test_a_phrase_names_its_own_loss_and_no_other(cover: str, held_out: bool) -> None:
    for loss in losses(cover, held_out):
        assert named(cover, loss.works + loss.seen) == {(loss.name,)}
        assert named(cover, loss.related.seen) == {(loss.related.name,)}


@every_cover
@pytest.mark.parametrize(("held_out", "least"), [(False, (6, 36, 144, 108)), (True, (2, 4, 16, 12))])
def test_every_loss_has_many_phrases(cover: str, held_out: bool, least: tuple[int, ...]) -> None:
    for loss in losses(cover, held_out):
        for texts, count in zip(
            (loss.works, loss.accounts, loss.seen, loss.related.seen), least, strict=True
        ):
            assert len(set(texts)) >= count


@every_cover
def test_the_splits_share_no_part_of_a_loss(cover: str) -> None:
    def parts(held_out: bool) -> set[str]:
        lists = [
            (loss.works, loss.accounts, loss.seen, loss.related.seen) for loss in losses(cover, held_out)
        ]
        return sentences(text for four in lists for texts in four for text in texts)

    assert not parts(False) & parts(True)


@every_cover
@both_splits
def test_only_a_police_matter_mentions_the_police(cover: str, held_out: bool) -> None:
    for loss in losses(cover, held_out):
        assert loss.police or not re.search("police|constable|complaint", " ".join(loss.accounts))


@every_cover
def test_a_bill_adds_up_and_its_extras_are_apart_from_it(cover: str) -> None:
    for loss in losses(cover, False):
        first, *rest = loss.lines.values()
        assert first + sum(rest) == 100
        assert first > max(rest)
        assert len(set(loss.extras) - set(loss.lines)) in ((0,) if cover == "life" else (3, 4))


@both_splits
def test_a_reply_names_the_contact_unless_it_is_evasive(held_out: bool) -> None:
    assert all("Dr Asha Rao" in text for text in replies(held_out, False))
    assert not any("Dr Asha Rao" in text for text in replies(held_out, True))


@pytest.mark.parametrize(("held_out", "openings", "others"), [(False, 24, 72), (True, 8, 24)])
def test_the_two_kinds_of_reply_share_only_their_openings(held_out: bool, openings: int, others: int) -> None:
    forthcoming, evasive = sentences(replies(held_out, False)), sentences(replies(held_out, True))
    assert len(forthcoming & evasive) == openings
    assert len(forthcoming - evasive) == len(evasive - forthcoming) == others


@pytest.mark.parametrize("evasive", [False, True])
def test_the_splits_share_no_part_of_a_reply(evasive: bool) -> None:
    assert not sentences(replies(False, evasive)) & sentences(replies(True, evasive))
