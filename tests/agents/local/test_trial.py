import pytest
import torch

from claimcourt.agents.local import model as models
from claimcourt.agents.local.engine_factory import EngineFactory
from claimcourt.training import adapter
from tests.models import tiny


@pytest.mark.parametrize("trainable", [False, True])
def test_whether_a_model_shares_prefixes_does_not_depend_on_what_its_adapter_learned(trainable):
    model = adapter.attach(models.load(tiny())[0], 4, 1)
    weights = [weight for weight in model.parameters() if weight.requires_grad]
    for weight in weights:
        torch.nn.init.constant_(weight, torch.nan).requires_grad_(trainable)
    assert EngineFactory(model).shares
    assert {weight.requires_grad for weight in weights} == {trainable}
    assert model(input_ids=torch.tensor([[5]])).logits.isnan().all()
