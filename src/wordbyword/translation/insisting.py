"""A search that leaves out no number, and invents none."""

from collections.abc import Callable

import torch
from torch import Tensor

from wordbyword.models.interface import Seq2Seq, State
from wordbyword.translation.search import Hypothesis

Search = Callable[[Seq2Seq, Tensor], list[list[Hypothesis]]]
# Small at first, so that a stand-in goes where the model came nearest to writing it.
NUDGES = (1, 1, 1, 1, 2, 2, 2, 4, 8, 1000)


class _Nudged(Seq2Seq):
    """A model with a bonus (B, K) on each stand-in that it owes, and a ban on all the others."""

    def __init__(self, model: Seq2Seq, ids: Tensor, owed: Tensor, bonus: Tensor) -> None:
        super().__init__()
        self.model, self.ids, self.bonus = model, ids, bonus.masked_fill(~owed, -torch.inf)

    def encode(self, source: Tensor) -> State:
        return self.model.encode(source), self.bonus

    def decode(self, tokens: Tensor, state: State) -> tuple[Tensor, State, None]:
        features, own, _ = self.model.decode(tokens, state[0])
        logits, bonus = self.model.project(features), state[1]  # a search gives one token at a time
        bonus = bonus.masked_fill(tokens == self.ids, -torch.inf)
        return logits.index_add(2, self.ids, bonus[:, None].to(logits)), (own, bonus), None

    def project(self, features: Tensor) -> Tensor:
        return features


def search_keeping(
    search: Search, model: Seq2Seq, source: Tensor, source_ids: list[int], target_ids: list[int]
) -> list[list[Hypothesis]]:
    """Search again, with a growing bonus, until each stand-in of the source is written once.

    The two lists are the stand-ins' ids in the two vocabularies.
    """
    found, rows = search(model, source), list(range(len(source)))
    owed = (source[..., None] == source.new_tensor(source_ids)).any(1)  # (B, K)
    bonus, stand_ins = torch.zeros(owed.shape, device=source.device), set(target_ids)
    wanted = [[i for i, due in zip(target_ids, row) if due] for row in owed.tolist()]

    def right(row: int, hypothesis: Hypothesis) -> bool:
        return sorted(filter(stand_ins.__contains__, hypothesis.ids)) == sorted(wanted[row])

    for nudge in NUDGES:
        if not (rows := [row for row in rows if not right(row, found[row][0])]):
            break
        written = [[i in found[row][0].ids for i in target_ids] for row in rows]
        bonus[rows] += nudge * (~owed.new_tensor(written) | (nudge == NUDGES[-1]))
        nudged = _Nudged(model, source.new_tensor(target_ids), owed[rows], bonus[rows])
        for row, hypotheses in zip(rows, search(nudged, source[rows])):
            found[row] = hypotheses
    return [[h for h in each if right(row, h)] or each for row, each in enumerate(found)]
