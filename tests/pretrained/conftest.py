import os
import string

import pytest
import tokenizers
import torch

from wordbyword.pretrained.hub import DISTILGPT2, MINILM, MULTILINGUAL


@pytest.fixture(scope="session")
def tiny_cache(tmp_path_factory, data):
    """A Hugging Face cache that holds tiny random models under the published names."""
    import transformers

    words = [word for word in data.source.vocabulary.tokens if word.isalpha()]
    letters = [mark + c for mark in ("", "##") for c in string.ascii_lowercase + ".,?'"]
    numbers = [str(n) for n in range(20, 80, 10)]
    special = ["[PAD]", *(f"[unused{i}]" for i in range(12)), "[UNK]", "[CLS]", "[SEP]"]
    pieces = list(dict.fromkeys([*special, *words, *letters, *numbers]))
    tokenizer = tokenizers.BertWordPieceTokenizer({piece: i for i, piece in enumerate(pieces)})
    torch.manual_seed(0)
    shape = {"vocab_size": len(pieces), "initializer_range": 0.1}
    bert = transformers.BertModel(
        transformers.BertConfig(
            hidden_size=384, intermediate_size=1536, num_hidden_layers=2, **shape
        )
    )
    gpt2 = transformers.GPT2LMHeadModel(
        transformers.GPT2Config(n_embd=16, n_layer=2, n_head=2, **shape)
    )
    cache = tmp_path_factory.mktemp("hub")
    for published, model in [(MINILM, bert), (MULTILINGUAL, bert), (DISTILGPT2, gpt2)]:
        for weight in model.parameters():  # or every bias would be 0, and every LayerNorm alike
            weight.data += 0.1 * torch.randn_like(weight) * (weight.ndim == 1)
        name = published.name.replace("/", "--")
        model.save_pretrained(folder := cache / f"models--{name}/snapshots/{published.revision}")
        tokenizer.save(str(folder / "tokenizer.json"))
    return cache


@pytest.fixture
def tiny_models(tiny_cache, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tiny_cache))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.delenv("WORDBYWORD_MODELS")


@pytest.fixture(params=["tiny", "real"])
def models(request):
    """The real ones are used only by `make test-real`."""
    if request.param == "tiny":
        request.getfixturevalue("tiny_models")
    elif os.environ["WORDBYWORD_MODELS"] != "real":
        pytest.skip("needs WORDBYWORD_MODELS=real")
    return request.param
