"""Put each finished beam in a new order, with the judges' opinions beside the model's."""

from itertools import islice

import numpy as np
import torch

from wordbyword.models.judges import Judges
from wordbyword.text.batches import group, pad
from wordbyword.translation.search import Hypothesis, length_normalised

FROM_RIGHT, BACK = 0.5, 0.3  # their weights, where the model's is 1; chosen on validation


@torch.inference_mode()
def reranked(
    judges: Judges, sources: list[list[int]], found: list[list[Hypothesis]], length_penalty: float
) -> list[list[Hypothesis]]:
    pairs = [(source, one) for source, beam in zip(sources, found) for one in beam]
    lengths = np.array([max(len(source), len(one.ids)) + 1 for source, one in pairs])
    device, judged = next(judges.parameters()).device, []
    for rows in group(lengths, 2000):
        source = pad([ids for ids, _ in pairs[rows]], device)
        target = pad([one.ids for _, one in pairs[rows]], device)
        opinions = (opinion.tolist() for opinion in judges(source, target))
        for (ids, one), from_right, back in zip(pairs[rows], *opinions):
            from_right = length_normalised(from_right, len(one.ids) + 1, length_penalty)
            score = one.score + FROM_RIGHT * from_right + BACK * back / (len(ids) + 1)
            judged.append(one._replace(score=score / (1 + FROM_RIGHT + BACK)))
    stream = iter(judged)
    return [sorted(islice(stream, len(beam)), key=lambda one: -one.score) for beam in found]
