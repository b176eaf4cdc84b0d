"""Build and train the judges that rerank a beam. Whatever the run's model, they are tuned GRUs."""

from functools import partial

import torch
from torch import nn

from wordbyword.fast.processes import side_by_side
from wordbyword.models.judges import Judges
from wordbyword.models.tuned_gru import DotAttention
from wordbyword.text.batches import LengthSampler
from wordbyword.text.dataset import Dataset, Example
from wordbyword.text.split import Splits
from wordbyword.training.build import build_optimizer, configure
from wordbyword.training.config import Config
from wordbyword.training.loop import fit
from wordbyword.training.randomness import seeded

WIDTH, LAYERS, DROPOUT = 192, 2, 0.12  # the first two are a part of the run format


def build_judges(source_size: int, target_size: int, seed: int = 0) -> Judges:
    with seeded(seed):
        return Judges(
            DotAttention(source_size, target_size, WIDTH, LAYERS, DROPOUT),
            DotAttention(target_size, source_size, WIDTH, LAYERS, DROPOUT),
        )


def train_judges(data: Dataset, run: Config, device: torch.device, progress: bool) -> Judges:
    """Each takes the share `judging` of the steps that the run itself will take."""
    steps = run.judging * run.total_steps(len(LengthSampler(data.train, run.batch_tokens)))
    shared = run.model_dump(include={"batch_tokens", "seed", "precision", "fast"})
    config = configure("attention", "best", shared | {"steps": int(steps) + 1, "validations": 1})
    parts = Splits(data.train, data.validation, [])
    from_right = Splits(*([(source, target[::-1]) for source, target in part] for part in parts))
    back = Splits(*([(target, source) for source, target in part] for part in parts))
    judges = build_judges(len(data.source.vocabulary), len(data.target.vocabulary), run.seed)
    jobs = [
        partial(_trained, judge.to(device), examples, config, progress)
        for judge, examples in zip(judges.children(), (from_right, back))
    ]
    apart = run.fast and device.type == "cpu" and torch.get_num_threads() > 1
    return Judges(*(side_by_side(jobs, progress) if apart else (job() for job in jobs))).eval()


def _trained(judge: nn.Module, data: Splits[Example], config: Config, progress: bool) -> nn.Module:
    fit(judge, data, build_optimizer(judge, config), progress=progress, **config.for_loop())
    return judge
