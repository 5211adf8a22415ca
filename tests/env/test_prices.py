import pytest
from pytest import approx

from claimcourt import ClaimcourtError, Env
from claimcourt.agents.baselines import chance, reference
from claimcourt.env.prices import names, prices
from tests.games import games, played

PANEL = {"action_type": "convene_debate_panel"}
FREE = {"action_type": "estimate_payout", "amount_inr": 1}
POLICY = {"action_type": "lookup_policy_history"}
DENY = {"action_type": "deny_claim", "confidence": 0.9}


def flag(finding):
    return {"action_type": "flag_fraud_signal", "flag_id": finding}


def having(finding, present=True):
    """A fresh episode whose claim has the finding, or lacks it."""
    cases = (game.episode for game in games(range(100), detail="brief"))
    return next(e for e in cases if bool(e.case.findings[e.case.plan.world.positions[finding]]) == present)


def priced(episode, *actions):
    for action in actions:
        episode.step(action)
    return prices(episode)


def worth(episode, price, name):
    return price.values[names(episode.line).index(name)]


def test_nothing_is_priced_before_the_end_or_without_a_book():
    env = Env()
    env.reset(seed=1)
    env.step(POLICY)
    with pytest.raises(ClaimcourtError, match="once the episode is over"):
        prices(env.episode)
    env.reset(task_id="split_liability")
    env.episode.abandon()
    with pytest.raises(ClaimcourtError, match="has no book"):
        prices(env.episode)


@pytest.mark.parametrize("task", ["docket", "freight_docket"])
def test_the_reference_makes_the_best_move_and_no_move_is_worth_more(task):
    for game in played(reference, range(30), task_id=task, detail="brief"):
        for price in prices(game.episode):
            assert price.lost == 0
            assert price.value == approx(max(price.values)) == worth(game.episode, price, price.best)
            assert price.kind != "check" or price.move == price.best


@pytest.mark.parametrize("task", ["docket", "freight_docket"])
def test_a_move_loses_what_its_entry_of_the_menu_said_that_it_would(task):
    for game in played(chance, range(60), task_id=task, detail="brief"):
        episode, menu = game.episode, game.episode.line.menu
        sent = [episode.case.action(choice) for choice in menu]
        for turn, price in zip(game.turns, prices(episode), strict=True):
            entry = sent.index({name: value for name, value in turn.action.items() if name != "confidence"})
            shortfall = price.value - price.values[entry]
            if price.kind == "flag" and price.lost == 0:  # it may be a guess that came good
                assert shortfall in (approx(0), approx(0.1))
            else:
                assert price.lost - price.parts.misstating * (price.kind == "decision") == approx(shortfall)


def test_a_step_that_shows_nothing_loses_its_cost():
    illegal = {"action_type": "validate_document", "doc_id": "DOC-999"}
    _, *wasted, _ = priced(having("late_report"), POLICY, POLICY, PANEL, FREE, illegal, DENY)
    assert [price.kind for price in wasted] == ["idle", "idle", "idle", "illegal"]
    assert [price.parts for price in wasted] == [(cost, 0, 0) for cost in (0.015, 0.01, 0, 0.02)]


def test_an_unsupported_flag_loses_its_penalty_once():
    first, again, _ = priced(having("late_report", False), flag("late_report"), flag("late_report"), DENY)
    assert (first.parts, again.lost) == ((0, 0.1, 0), 0)


@pytest.mark.parametrize(("present", "lost"), [(True, 0), (False, 0.1)])
def test_a_flag_raised_before_its_paper_loses_only_if_the_paper_does_not_bear_it_out(present, lost):
    episode = having("recent_policy", present)
    guess, *_ = priced(episode, flag("recent_policy"), POLICY, DENY)
    assert guess.lost == lost
    assert guess.value - worth(episode, guess, "flag recent_policy") == approx(0.1)


def test_a_denial_loses_its_penalty_where_a_flag_could_have_grounded_it():
    (bare,) = priced(having("late_report"), DENY)
    _, grounded = priced(having("late_report"), flag("late_report"), DENY)
    assert bare.parts.deciding - grounded.parts.deciding == approx(0.1)
    assert bare.parts.investigating == grounded.parts.investigating


def test_a_wasted_turn_costs_more_where_turns_are_limited():
    (game,) = games([0], task_id="freight_docket", detail="brief")
    found = priced(game.episode, *[{"action_type": "ask_question", "question": "Who won the match?"}] * 8)
    assert [price.kind for price in found] == ["idle"] * 7 + ["no decision"]
    assert all(price.lost >= 0.1 / 7 - 1e-9 for price in found)
    assert found[-1].best.startswith("decide ")
    assert found[0].value - sum(price.lost for price in found) == approx(-1)


@pytest.mark.parametrize("steps", [3, 28])
def test_never_deciding_loses_the_same_by_giving_up_as_by_running_out(steps):
    episode = having("late_report")
    for _ in range(steps):
        episode.step(FREE)
    if steps == 3:
        episode.abandon()
    found = prices(episode)
    assert (len(found), found[-1].kind) == (min(steps + 1, 28), "no decision")
    assert found[0].value - sum(price.lost for price in found) == approx(-1.5)
