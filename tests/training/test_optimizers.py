import copy
import subprocess
import sys

import pytest
import torch
from torch import nn

from wordbyword.training.build import build_optimizer, configure
from wordbyword.training.muon import Muon, orthogonalise, parameter_groups


def test_matrices_of_one_shape_move_together_as_each_would_alone():
    together = [torch.nn.Parameter(torch.randn(shape)) for shape in [(6, 4), (4, 6), (6, 4)]]
    alone = [torch.nn.Parameter(p.detach().clone()) for p in together]
    for size, both in enumerate(zip(together, alone), 1):
        both[0].grad = both[1].grad = size**3 * torch.randn_like(both[0])
    for optimizer in [Muon(together), *(Muon([p]) for p in alone)]:
        optimizer.step()
    torch.testing.assert_close(together, alone)


def network():
    torch.manual_seed(0)
    return nn.Sequential(nn.Embedding(9, 6), nn.Linear(6, 12))


def stepped(model, optimizer, steps):
    for _ in range(steps):
        optimizer.zero_grad()
        model(torch.arange(9)).sin().sum().backward()
        optimizer.step()
    return model.state_dict()


def test_orthogonalising_evens_out_singular_values():
    torch.manual_seed(0)
    values = torch.linalg.svdvals(orthogonalise(torch.randn(24, 8) * torch.logspace(0, 1, 8)))
    assert values.min() > 0.5 and values.max() < 1.3


def test_muon_is_pytorchs_for_matrices_and_adamw_for_the_rest():
    ours, theirs = network(), network()
    optimizer = Muon(parameter_groups(ours, lr=0.03), lr=0.05, weight_decay=0.3)
    table, matrix, bias = theirs.parameters()
    muon = torch.optim.Muon([matrix], lr=0.05, weight_decay=0.3, momentum=0.85, ns_steps=3)
    groups = [{"params": [table]}, {"params": [bias], "weight_decay": 0}]
    adamw = torch.optim.AdamW(groups, lr=0.03, betas=(0.85, 0.98), weight_decay=0.3)
    for _ in range(4):
        for p, q in zip(ours.parameters(), theirs.parameters()):
            p.grad = torch.randn_like(p)
            q.grad = p.grad.clone()
        for each in (optimizer, muon, adamw):
            each.step()
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict(), atol=4e-3, rtol=0)


def test_muon_carries_on_from_its_state_dict():
    first, second = network(), network()
    optimizer, other = Muon(first.parameters()), Muon(second.parameters(), lr=9)
    second.load_state_dict(stepped(first, optimizer, 3))
    other.load_state_dict(copy.deepcopy(optimizer.state_dict()))
    assert isinstance(other, torch.optim.Optimizer)
    torch.testing.assert_close(stepped(second, other, 3), stepped(first, optimizer, 3))


@pytest.mark.parametrize(
    "name, stock",
    [
        ("adam", lambda weights: torch.optim.Adam(weights, 0.01)),
        ("adamw", lambda weights: torch.optim.AdamW(weights, 0.01, weight_decay=0.2)),
    ],
)
def test_adam_is_a_setting(name, stock):
    ours, theirs = network(), network()
    optimizer = build_optimizer(ours, configure("classic", "quick", {"optimizer": name}))
    wanted = stepped(theirs, stock(theirs.parameters()), 5)
    torch.testing.assert_close(stepped(ours, optimizer, 5), wanted)


def test_the_settings_reach_muon():
    settings = {"matrix_rate": 0.3, "learning_rate": 0.2, "weight_decay": 0.1}
    groups = build_optimizer(
        network(), configure("encoder-decoder", "quick", settings)
    ).param_groups
    found = [(g["muon"], g["lr"], g["weight_decay"]) for g in groups]
    assert found == [(True, 0.3, 0.1), (False, 0.2, 0.1), (False, 0.2, 0)]


def test_training_does_not_import_the_compiler():
    code = """import sys, wordbyword as w
from wordbyword.corpora.phrasebook import phrasebook
w.train(w.prepare(phrasebook(300)), width=4, steps=2, device="cpu", progress=False)
print("torch._dynamo" in sys.modules)"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
