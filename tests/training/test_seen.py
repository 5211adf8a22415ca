from claimcourt.agents.baselines import reference
from claimcourt.evaluation.record import record
from claimcourt.training.seen import fingerprint, share_seen
from tests.games import played


def test_brief_transcripts_recur_between_the_splits_and_full_ones_never():
    for detail, low, high in (("brief", 0.5, 0.95), ("full", 0, 0)):
        seen = map(fingerprint, played(reference, range(300), detail=detail))
        tested = map(record, played(reference, range(100), detail=detail, split="test"))
        assert low <= share_seen(tested, seen) <= high
