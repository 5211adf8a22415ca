"""The plain ways to play a batch of episodes with a local model: the baselines of the other benchmarks."""

import torch
from transformers import DynamicCache

from claimcourt.agents.local.engine import padded
from claimcourt.agents.local.rollout import sample


def left_padded(rows, device):
    width = max(map(len, rows))
    ids = torch.tensor([[0] * (width - len(row)) + row for row in rows], device=device)
    return ids, torch.tensor([[0] * (width - len(row)) + [1] * len(row) for row in rows], device=device)


def answer(rollouts, logits, temperature):
    support = padded([rollout.request.support for rollout in rollouts], logits.device)
    logits = logits.float() / (temperature or 1)
    if support is not None:
        logits = logits.gather(1, support.clamp(min=0)).masked_fill(support < 0, -torch.inf)
    picks = sample(logits.log_softmax(-1), support, rollouts, temperature)
    for rollout, (token, log_prob) in zip(rollouts, picks, strict=True):
        rollout.log_probs.append(log_prob)
        rollout.answer(token)


@torch.no_grad()
def play_turn_by_turn(model, rollouts, temperature):
    """What a `generate` call for each turn does: read the whole padded batch, then decode with a cache."""
    while waiting := [rollout for rollout in rollouts if rollout.request]:
        _play_cached(model, waiting, temperature, one_turn=True)


@torch.no_grad()
def play_with_one_cache(model, rollouts, temperature):
    """The best that a batch can do without sharing: no token of an episode is read twice."""
    _play_cached(model, list(rollouts), temperature, one_turn=False)


def _play_cached(model, rollouts, temperature, one_turn):
    cache, read = DynamicCache(config=model.config), dict.fromkeys(rollouts, 0)
    seen = torch.zeros(len(rollouts), 0, dtype=torch.long, device=model.device)
    while rollouts:
        ids, fresh = left_padded([rollout.ids[read[rollout] :] for rollout in rollouts], model.device)
        read = {rollout: len(rollout.ids) for rollout in rollouts}
        seen = torch.cat([seen, fresh], dim=1)
        positions = (seen.cumsum(1) - 1).clamp(min=0)[:, -ids.shape[1] :]
        output = model(
            input_ids=ids, attention_mask=seen, position_ids=positions, cache=cache, logits_to_keep=1
        )
        answer(rollouts, output.logits[:, -1], temperature)
        going = [i for i, r in enumerate(rollouts) if r.request and not (one_turn and r.request.context)]
        if going and len(going) < len(rollouts):
            cache.batch_select_indices(torch.tensor(going, device=model.device))
            seen = seen[going]
        rollouts = [rollouts[i] for i in going]
