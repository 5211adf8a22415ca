from copy import deepcopy

import pytest
import torch
from peft import LoraConfig, get_peft_model

from claimcourt.agents.local.lora import FusedLinear, fuse


def adapted(dtype, **options):
    torch.manual_seed(0)
    model = torch.nn.Sequential(torch.nn.Linear(32, 24, dtype=dtype))
    model = get_peft_model(model, LoraConfig(r=4, lora_alpha=12, target_modules=["0"], **options))
    for weight in model.parameters():
        if weight.requires_grad:
            torch.nn.init.normal_(weight, std=0.3)
    return model


def output_and_gradients(model, dtype):
    x = torch.linspace(-1, 1, 2 * 5 * 32, dtype=dtype).view(2, 5, 32).requires_grad_()
    output, weights = model(x), [weight for weight in model.parameters() if weight.requires_grad]
    return output, *torch.autograd.grad(output.square().sum(), [x, *weights])


@pytest.mark.parametrize(("dtype", "rounding"), [(torch.float32, 1e-5), (torch.bfloat16, 0.02)])
@pytest.mark.parametrize("options", [{}, {"use_rslora": True}, {"use_dora": True}, {"lora_bias": True}])
def test_a_fused_model_has_the_output_and_the_gradients_of_pefts(dtype, rounding, options):
    stock = adapted(dtype, **options)
    fuse(fused := deepcopy(stock))
    is_plain = not options.keys() & {"use_dora", "lora_bias"}
    assert any(isinstance(layer, FusedLinear) for layer in fused.modules()) == is_plain
    for ours, theirs in zip(*(output_and_gradients(model, dtype) for model in (fused, stock)), strict=True):
        assert ours.dtype == theirs.dtype
        assert (ours - theirs).norm() <= rounding * theirs.norm()


def test_a_fused_adapter_can_be_turned_off_or_merged():
    fuse(model := adapted(torch.float32))
    x = torch.randn(3, 32)
    output, base = model(x), model.base_model.model[0].base_layer(x)
    with model.disable_adapter():
        assert torch.equal(model(x), base)
    model.merge_adapter()
    torch.testing.assert_close(model(x), output)
