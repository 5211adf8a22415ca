import pytest
import torch

from claimcourt import ClaimcourtError
from claimcourt.agents.local.device import best_device, best_dtype
from claimcourt.agents.local.memory import free_bytes


@pytest.fixture
def apple(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    return monkeypatch


def test_apples_gpu_is_used_in_fp32_by_a_process_that_has_it_alone(apple):
    assert (best_device().type, best_dtype()) == ("mps", torch.float32)
    apple.setenv("WORLD_SIZE", "2")
    assert best_device().type == "cpu"


def test_each_process_takes_its_own_card(apple):
    apple.setattr(torch.cuda, "is_available", lambda: True)
    apple.setenv("LOCAL_RANK", "1")
    assert best_device() == torch.device("cuda:1")


@pytest.mark.parametrize(("fraction", "free"), [(1.0, 62), (0.25, 17)])
def test_a_cards_free_memory_counts_torchs_cache_and_keeps_to_the_process_share(fraction, free, monkeypatch):
    card = {"mem_get_info": (60, 80), "memory_reserved": 5, "memory_allocated": 3}
    for name, value in (card | {"get_per_process_memory_fraction": fraction}).items():
        monkeypatch.setattr(torch.cuda, name, lambda _, value=value: value)
    assert free_bytes(torch.device("cuda:0")) == free


def test_a_device_can_be_chosen_if_it_is_there(apple):
    apple.setenv("CLAIMCOURT_DEVICE", "cpu")
    assert best_device().type == "cpu"
    for name, message in {"cuda": "no such device", "gpu": "CLAIMCOURT_DEVICE"}.items():
        apple.setenv("CLAIMCOURT_DEVICE", name)
        with pytest.raises(ClaimcourtError, match=message):
            best_device()
