"""A GRU language model: it reads tokens, and scores the next one."""

from torch import Tensor, nn


class LanguageModel(nn.Module):
    def __init__(self, size: int, width: int = 128, dropout: float = 0.0) -> None:
        super().__init__()
        self.embedding, self.scale = nn.Embedding(size, width), width**0.5
        nn.init.normal_(self.embedding.weight, std=0.5 / self.scale)
        self.gru = nn.GRU(width, width, batch_first=True)
        self.mix = nn.Sequential(nn.Dropout(dropout), nn.Linear(width, width), nn.LayerNorm(width))
        self.output = nn.Linear(width, size, bias=False)
        self.output.weight = self.embedding.weight  # one vector a token, to read and to write

    def forward(self, tokens: Tensor, state: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Logits (B, T, V) after each of the tokens (B, T), and a state to carry on from."""
        outputs, hidden = self.gru(self.embedding(tokens) * self.scale, state)  # (B, T, D)
        return self.output(self.mix(outputs)), hidden
