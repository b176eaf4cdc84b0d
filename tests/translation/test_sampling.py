import pytest
import torch

from wordbyword import WordByWordError
from wordbyword.translation.sampling import chances

LOGITS = torch.tensor([0.15, 0.5, 0.05, 0.3]).log()


@pytest.mark.parametrize(
    "options, shares",
    [
        ({}, [3, 10, 1, 6]),
        ({"temperature": 0}, [0, 1, 0, 0]),
        ({"temperature": 1e-30}, [0, 1, 0, 0]),
        ({"temperature": 0.5}, [9, 100, 1, 36]),
        ({"top_k": 2}, [0, 10, 0, 6]),
        ({"top_k": 9, "top_p": 0.9}, [3, 10, 0, 6]),
        ({"top_p": 0.01}, [0, 1, 0, 0]),
    ],
)
def test_chances(options, shares):
    torch.testing.assert_close(chances(LOGITS, **options), torch.tensor(shares) / sum(shares))


@pytest.mark.parametrize("options", [{"temperature": -1}, {"top_k": 0}, {"top_p": 0}, {"top_p": 2}])
def test_bad_settings_are_refused(options):
    with pytest.raises(WordByWordError, match="sampling needs"):
        chances(LOGITS, **options)
