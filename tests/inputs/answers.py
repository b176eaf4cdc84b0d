"""A right answer to every exercise, each written in another way than the course's own."""

import math
import re
from collections import Counter

import numpy as np
import sacrebleu
import torch
from torch import nn
from torch.nn import functional as F
from torch.utils.data import DataLoader

from wordbyword.models import classic
from wordbyword.models.gpt import SelfAttention


def row_shares(counts):
    return (counts.T / counts.sum(1)).T


def pick(matrix, columns):
    return np.array([row[column] for row, column in zip(matrix, columns)])


def layer(x, W, b):
    return np.tanh(np.einsum("ni,io->no", x, W) + b[None])


def log_probability(probabilities):
    return sum(map(math.log, probabilities))


def slopes(w, b, x, y):
    return [2 * w * x * x + 2 * x * (b - y), 2 * (w * x + b - y)]


def count_pairs(previous, following, size):
    counts = np.zeros((size, size), dtype=np.int32)
    for pair, times in Counter(zip(previous, following)).items():
        counts[pair] = times
    return counts


def perplexity_of(probabilities):
    return 2 ** -np.log2(probabilities).mean()


def smoothed_table(counts, k):
    return np.array([(row + k) / (row.sum() + k * len(row)) for row in counts])


def softmax_rows(logits):
    e = np.exp(logits.T - logits.max(1))
    return (e / e.sum(0)).T


def initial_weights(size, width, random):
    shapes = (size, width), (width, size)
    return [random.uniform(-1, 1, shape) * (3 / shape[0]) ** 0.5 for shape in shapes]


def gradients(W1, W2, previous, following):
    h = np.tanh(W1.take(previous, axis=0))
    p = softmax_rows(h.dot(W2))
    y = np.zeros_like(p)
    y[range(len(y)), following] = 1
    return -np.log(p[y == 1]).sum(), (1 - h * h) * W2.dot((p - y).T).T, h.T.dot(p - y)


def sgd_epoch(W1, W2, sentences, rate):
    W1, losses = W1.copy(), []
    for ids in (np.array([2, *sentence, 3]) for sentence in sentences):
        loss, d_a, d_W2 = gradients(W1, W2, ids[:-1], ids[1:])
        for word, row in zip(ids, d_a):
            W1[word] -= rate * row
        W2 = W2 - rate * d_W2
        losses.append(float(loss) / len(d_a))
    return W1, W2, losses


def moving_average(values, beta):
    sums = np.convolve(values, beta ** np.arange(len(values)))
    return list(sums[: len(values)] / np.cumsum(beta ** np.arange(len(values))))


def descend(W1, W2, previous, following, rate):
    _, d_a, d_W2 = gradients(W1, W2, previous, following)
    return W1 - rate * np.eye(len(W1))[previous].T @ d_a, W2 - rate * d_W2


def adam_step(w, g, m, s, t, rate, beta1, beta2):
    m += (1 - beta1) * (g - m)
    s += (1 - beta2) * (g * g - s)
    w -= rate / (1 - beta1**t) * m / ((s / (1 - beta2**t)) ** 0.5 + 1e-8)
    return w, m, s


def learned_log_probabilities(W1, W2):
    logits = np.tanh(W1) @ W2
    return logits - np.logaddexp.reduce(logits, axis=1)[:, None]


def mean_nll(logits, targets):
    return (logits.logsumexp(1) - logits.gather(1, targets[:, None])[:, 0]).mean()


def autograd_gradients(W1, W2, previous, following):
    logits = F.embedding(previous, W1).tanh() @ W2
    return torch.autograd.grad(mean_nll(logits, following), (W1, W2))


class BigramModel(nn.Sequential):
    def __init__(self, size, width):
        super().__init__(nn.Embedding(size, width), nn.Tanh(), nn.Linear(width, size, bias=False))


def train_epoch(model, loader, optimizer):
    losses = []
    for batch in loader:
        loss = nn.CrossEntropyLoss()(model.train()(batch[0]), batch[1])
        loss.backward()
        optimizer.step()
        model.zero_grad(set_to_none=False)
        losses += [float(loss.detach())]
    return losses


@torch.inference_mode()
def validation_loss(model, loader):
    sums = [F.cross_entropy(model.eval()(x), y, reduction="sum") for x, y in loader]
    return float(sum(sums) / len(loader.dataset))


def rnn_step(x, h, W, U):
    return (torch.cat([x, h], 1) @ torch.cat([W, U])).tanh()


def gru_step(from_x, from_h, h):
    D = h.shape[1]
    gates = (1 + torch.tanh((from_x + from_h) / 2)) / 2
    n = torch.tanh(from_x[:, 2 * D :] + gates[:, :D] * from_h[:, 2 * D :])
    return n + gates[:, D : 2 * D] * (h - n)


def last_states(outputs, lengths):
    return torch.stack([row[length - 1] for row, length in zip(outputs, lengths)])


class RecurrentLanguageModel(nn.Module):
    def __init__(self, size, width, layer=nn.GRU):
        super().__init__()
        self.parts = nn.ModuleList(
            [nn.Embedding(size, width), layer(width, width), nn.Linear(width, size)]
        )

    def forward(self, tokens, state=None):
        outputs, state = self.parts[1](self.parts[0](tokens.T), state)
        return self.parts[2](outputs).transpose(0, 1), state


def clean(sentence):
    return " ".join(
        "".join(c if c.isalnum() or c in ".!?" else " " for c in sentence.lower()).split()
    )


def known_words(train, test):
    return sorted({word for word in train if train.count(word) > 1})


def encode(tokens, ids):
    return [ids[token] if token in ids else 1 for token in tokens]  # noqa: SIM401


class Vocabulary(dict):
    def __init__(self, sentences, min_count):
        counts = Counter(token for sentence in sentences for token in sentence)
        kept = sorted(token for token in counts if counts[token] >= min_count)
        self.back = dict(enumerate(["<pad>", "<unk>", "<s>", "</s>", *kept]))
        self.update((token, i) for i, token in self.back.items())

    def encode(self, tokens):
        return [self.get(token, 1) for token in tokens]

    def decode(self, ids):
        return list(map(self.back.get, ids))


def leaked(train, test):
    return {s.lower() for s, _ in train} & {s.lower() for s, _ in test}


def decoder_rows(ids, width):
    return [([2] + ids + [0] * width)[:width], (ids + [3] + [0] * width)[:width]]


def collate(examples):
    rows = zip(*((source + [3], [2] + target, target + [3]) for source, target in examples))
    return [nn.utils.rnn.pad_sequence([*map(torch.tensor, r)], batch_first=True) for r in rows]


def output_shape(source_size, target_size, width):
    return nn.Linear(width + width, target_size).weight.T.shape


class ClassicEncoderDecoder(nn.Module):
    def __init__(self, source_size, target_size, width=128):
        super().__init__()
        self.a, self.b = nn.Embedding(source_size, width, 0), nn.Embedding(target_size, width, 0)
        self.read, self.cell = nn.GRU(width, width), nn.GRUCell(width, width)
        self.out = nn.Linear(2 * width, target_size)

    def encode(self, source):
        lengths = source.count_nonzero(1).cpu()
        packed = nn.utils.rnn.pack_padded_sequence(self.a(source.T), lengths, enforce_sorted=False)
        context = self.read(packed)[1][0]
        return {"h": context, "c": context}

    def decode(self, tokens, state):
        h, steps = state["h"], []
        for token in tokens.T:
            h = self.cell(self.b(token), h)
            steps.append(torch.cat([state["c"], h], 1))
        return torch.stack(steps, 1), state | {"h": h}, None

    def project(self, features):
        return self.out(features)

    def forward(self, source, target_in):
        return self.out(self.decode(target_in, self.encode(source))[0])


def masked_loss(logits, targets):
    losses = -logits.log_softmax(2).gather(2, targets.unsqueeze(2)).squeeze(2)
    return (losses * (targets > 0)).sum() / targets.count_nonzero()


def train_translator(model, loader, loss_function, epochs, rate):
    optimizer, losses = torch.optim.AdamW(model.train().parameters(), weight_decay=0), []
    for source, target_in, target_out, _ in (
        batch.to(next(model.parameters()).device) for _ in range(epochs) for batch in loader
    ):
        optimizer.param_groups[0]["lr"] = rate * (1 - (len(losses) + 0.5) / epochs / len(loader))
        loss = loss_function(model(source, target_in), target_out)
        model.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), max_norm=1)
        optimizer.step()
        losses.append(loss.item())
    return losses


def greedy(scores, limit, last=2):
    best = scores[last].argmax().item()
    return [] if best == 3 or not limit else [best, *greedy(scores, limit - 1, best)]


@torch.no_grad()
def greedy_decode(model, source, limit):
    ids = [2]
    while len(ids) <= limit and ids[-1] != 3:
        ids.append(int(model.eval()(source, source.new_tensor([ids]))[0, -1].argmax()))
    return [i for i in ids[1:] if i != 3]


def summarise(memory, mask):
    return torch.stack([rows[real].mean(0) for rows, real in zip(memory, mask)])


def score(queries, keys):
    return torch.einsum("btd,bsd->bts", queries, keys) * queries.shape[2] ** -0.5


def attention_weights(scores, mask):
    return (scores + mask.unsqueeze(1).float().log()).log_softmax(2).exp()


class ClassicDotAttention(nn.Module):
    def __init__(self, source_size, target_size, width=128):
        super().__init__()
        self.a, self.b = nn.Embedding(source_size, width), nn.Embedding(target_size, width)
        self.read, self.write = nn.GRU(width, width), nn.GRU(width, width)
        self.project = nn.Linear(2 * width, target_size)

    def encode(self, source):
        memory = self.read(self.a(source.T))[0].transpose(0, 1)
        return [source > 0, memory, memory[range(len(source)), (source > 0).sum(1) - 1]]

    def score(self, queries, keys):
        return score(queries, keys)

    def decode(self, tokens, state):
        mask, memory, hidden = state
        outputs = self.write(self.b(tokens.T), hidden.unsqueeze(0))[0].transpose(0, 1)
        weights = attention_weights(self.score(outputs, memory), mask)
        features = torch.cat([torch.bmm(weights, memory), outputs], 2)
        return features, [mask, memory, outputs[:, -1]], weights

    def forward(self, source, target_in):
        return self.project(self.decode(target_in, self.encode(source))[0])


def additive_score(query, keys, W, U, v):
    return torch.stack([v.dot((query @ W + key @ U).tanh()) for key in keys])


class ClassicAdditiveAttention(ClassicDotAttention):
    def __init__(self, source_size, target_size, width=128):
        super().__init__(source_size, target_size, width)
        self.judge = nn.Sequential(nn.Linear(2 * width, 16), nn.Tanh(), nn.Linear(16, 1))

    def score(self, queries, keys):
        both = torch.broadcast_tensors(queries.unsqueeze(2), keys.unsqueeze(1))
        return self.judge(torch.cat(both, 3)).squeeze(3)


def make_loader(pairs, source_vocabulary, target_vocabulary, batch_size):
    examples = [(source_vocabulary.encode(s), target_vocabulary.encode(t)) for s, t in pairs]
    order = np.argsort([-len(target) for _, target in pairs])
    cuts = np.split(order, range(batch_size, len(order), batch_size))
    batches = [collate([examples[i] for i in cut]) for cut in cuts]
    return DataLoader(batches, batch_size=None, shuffle=True)


class TranslationModel(nn.Module):
    def __init__(self, source_size, target_size):
        super().__init__()
        self.a, self.b = nn.Embedding(source_size, 128), nn.Embedding(target_size, 128)
        self.read, self.write = (nn.LSTM(128, 128, batch_first=True) for _ in range(2))
        self.look = nn.MultiheadAttention(128, 2, batch_first=True)
        self.out = nn.Sequential(nn.Dropout(0.1), nn.Linear(256, target_size))

    def encode(self, source):
        memory = self.read(self.a(source))[0] + self.a(source)
        return memory, source == 0, 0 * memory[:, 0], 0 * memory[:, 0]

    def decode(self, tokens, state):
        memory, padding, h, c = state
        outputs, (h, c) = self.write(self.b(tokens), (h[None], c[None]))
        context, weights = self.look(outputs, memory, memory, key_padding_mask=padding)
        return torch.cat([outputs, context], -1), (memory, padding, h[0], c[0]), weights

    def project(self, features):
        return self.out(features)

    def forward(self, source, target_in):
        return self.project(self.decode(target_in, self.encode(source))[0])


def fit_model(model, loader, epochs):
    optimizer, losses = torch.optim.AdamW(model.train().parameters(), 0.008), []
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, epochs * len(loader))
    for batch in (batch for _ in range(epochs) for batch in loader):
        source, target_in, target_out = (t.to(next(model.parameters()).device) for t in batch)
        loss = masked_loss(model(source, target_in), target_out)
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
        losses.append(loss.item())
    return losses


def translate(model, tokens, source_vocabulary, target_vocabulary):
    source = torch.tensor([[*source_vocabulary.encode(tokens), 3]])
    ids = greedy_decode(model, source.to(next(model.parameters()).device), 2 * source.numel() + 9)
    return target_vocabulary.decode(ids)


def extend(totals, log_probabilities):
    K, V = log_probabilities.shape[1:]
    everything = log_probabilities.flatten(1) + totals.repeat_interleave(V, 1)
    order = everything.argsort(1, descending=True)[:, :K]
    return [everything.gather(1, order), *torch.unravel_index(order, (K, V))]


def clipped_matches(hypothesis, reference, n):
    written, allowed = (Counter(zip(*(s[i:] for i in range(n)))) for s in (hypothesis, reference))
    return (written & allowed).total()


def chinese_bleu(hypotheses, references):
    return sacrebleu.BLEU(trg_lang="zh").corpus_score(hypotheses, [references]).score


def reverse_sentences(ids):
    return torch.tensor([sorted(row, key=lambda i: i == 0) for row in ids.flip(1).tolist()])


def paired_differences(a, b, draws):
    return np.array([np.mean((b - a)[draw]) for draw in draws])


def dropout(x, noise, p, training):
    return torch.where(noise < p, 0, x / (1 - p)) if training else x


def nearest(vectors, word):
    return np.argsort(vectors @ vectors[word] / np.sqrt((vectors**2).sum(1)))[-2]


def self_attention(x, W_q, W_k, W_v):
    return F.scaled_dot_product_attention(x @ W_q, x @ W_k, x @ W_v)


def position_signal(places, width):
    angles = [places / 10_000 ** (2 * i / width) for i in range(width // 2)]
    return torch.stack([*map(torch.sin, angles), *map(torch.cos, angles)], dim=1)


def may_look(length):
    return torch.arange(length)[:, None] >= torch.arange(length)


def split_heads(x, heads):
    return torch.stack(x.chunk(heads, -1), dim=1)


class MultiHeadAttention(nn.Module):
    def __init__(self, width, heads):
        super().__init__()
        self.heads, self.ask = heads, nn.Linear(width, width)
        self.offer, self.mix = nn.Linear(width, 2 * width), nn.Linear(width, width)

    def forward(self, x, memory, mask):
        parts = self.ask(x), *self.offer(memory).chunk(2, -1)
        q, k, v = (split_heads(part, self.heads) for part in parts)
        weights = torch.where(mask, q @ k.mT * q.shape[-1] ** -0.5, -1e9).softmax(-1)
        return self.mix(torch.cat((weights @ v).unbind(1), -1)), weights


class EncoderLayer(nn.Module):
    def __init__(self, width, heads, dropout):
        super().__init__()
        self.p, self.norm, self.look = (
            dropout,
            nn.LayerNorm(width),
            MultiHeadAttention(width, heads),
        )
        parts = nn.Linear(width, 2 * width), nn.ReLU(), nn.Linear(2 * width, width)
        self.think = nn.Sequential(nn.LayerNorm(width), *parts, nn.Dropout(dropout))

    def looked(self, x, mask):
        return x + F.dropout(self.look(self.norm(x), self.norm(x), mask)[0], self.p, self.training)

    def forward(self, x, mask):
        x = self.looked(x, mask)
        return x + self.think(x)


class DecoderLayer(nn.Module):
    def __init__(self, width, heads, dropout):
        super().__init__()
        self.norms = nn.ModuleList([nn.LayerNorm(width) for _ in range(3)])
        self.own, self.cross = MultiHeadAttention(width, heads), MultiHeadAttention(width, heads)
        self.up, self.down = nn.Linear(width, 2 * width), nn.Linear(2 * width, width)
        self.drop = nn.Dropout(dropout)

    def forward(self, x, mask, memory, source_mask):
        x = x + self.drop(self.own(*[self.norms[0](x)] * 2, mask)[0])
        context, weights = self.cross(self.norms[1](x), memory, source_mask)
        x = x + self.drop(context)
        return x + self.drop(self.down(self.up(self.norms[2](x)).relu())), weights


class Transformer(nn.Module):
    def __init__(self, source_size, target_size, width=128, layers=2, dropout=0.0, heads=4):
        super().__init__()
        self.a, self.b = nn.Embedding(source_size, width), nn.Embedding(target_size, width)
        self.project = nn.Linear(width, target_size, bias=False)
        self.project.weight = self.b.weight
        self.down = nn.ModuleList([EncoderLayer(width, heads, dropout) for _ in range(layers)])
        self.up = nn.ModuleList([DecoderLayer(width, heads, dropout) for _ in range(layers)])
        self.ends = nn.ModuleList([nn.LayerNorm(width), nn.LayerNorm(width)])
        for table in (self.a, self.b):
            table.weight.data *= 0.5 / width**0.5

    def placed(self, x):
        places = torch.arange(x.shape[1], device=x.device)
        return x * x.shape[2] ** 0.5 + position_signal(places, x.shape[2])

    def encode(self, source):
        x, mask = self.placed(self.a(source)), source.bool().view(len(source), 1, 1, -1)
        for layer in self.down:
            x = layer(x, mask)
        return self.ends[0](x), mask, source.new_zeros(len(source), 0)

    def decode(self, tokens, state):
        memory, mask, old = state
        so_far, start = torch.hstack([old, tokens]), old.shape[1]
        x = self.placed(self.b(so_far))
        for layer in self.up:
            x, weights = layer(x, may_look(x.shape[1]).to(x.device), memory, mask)
        return self.ends[1](x)[:, start:], (memory, mask, so_far), weights.mean(1)[:, start:]

    def forward(self, source, target_in):
        return self.project(self.decode(target_in, self.encode(source))[0])


def pair_counts(word_counts):
    counts = {}
    for word, times in word_counts.items():
        for i in range(1, len(word)):
            counts[word[i - 1 : i + 1]] = counts.get(word[i - 1 : i + 1], 0) + times
    return counts


def merge(pieces, pair):
    if len(pieces) < 2:
        return list(pieces)
    if tuple(pieces[:2]) == pair:
        return ["".join(pair), *merge(pieces[2:], pair)]
    return [pieces[0], *merge(pieces[1:], pair)]


def output_limit(source_length, longest_in_training):
    return 10 + source_length * 6


def fair_test(trained_on, new_file):
    return [s for s in new_file if s.upper() not in map(str.upper, trained_on)]


def rise_and_fall(step, steps, warm_up):
    return float(np.interp(step, [-1, warm_up - 1, warm_up, steps], [0, 1, 1, 0]))


class BothWays(classic.ClassicDotAttention):
    def __init__(self, source_size, target_size, width=128):
        super().__init__(source_size, target_size, width)
        self.encoder, self.backwards = (nn.GRU(width, width // 2, batch_first=True) for _ in "ab")

    def encode(self, source):
        mask, x = source.bool(), self.source_embedding(source)
        places = (mask.sum(1)[:, None] - 1 - torch.arange(mask.shape[1]).to(source)).clamp(min=0)[
            ..., None
        ]
        left = self.encoder(x)[0]
        right = self.backwards(x.take_along_dim(places, 1))[0].take_along_dim(places, 1)
        hidden = torch.hstack([classic.last_states(left, mask.sum(1)), right[:, 0]])
        return hidden, torch.dstack([left, right]) * mask[..., None], mask


class Normalised(BothWays):
    def __init__(self, source_size, target_size, width=128):
        super().__init__(source_size, target_size, width)
        self.norm, self.mix = nn.LayerNorm(width), nn.Linear(2 * width, width)
        self.output = nn.Linear(width, target_size, bias=False)

    def encode(self, source):
        state = list(BothWays.encode(self, source))
        state[1] = state[1].add(self.source_embedding(source))
        return state

    def project(self, features):
        return self.norm(self.mix(features)) @ self.output.weight.T


def smoothed_loss(logits, targets, smoothing):
    size, real = logits.shape[-1], targets > 0
    aims = F.one_hot(targets[real], size) * (1 - smoothing) + smoothing / size
    return F.cross_entropy(logits[real], aims)


def equalised(gradient):
    parts = np.linalg.svd(gradient.numpy(), full_matrices=False)
    return torch.from_numpy(sum(map(np.outer, parts.U.T, parts.Vh)))


def with_stand_ins(sentence):
    pattern, signs = re.compile(r"\d+(?:[.,]\d+)*"), iter("①②③④⑤⑥")
    return pattern.sub(lambda _: next(signs), sentence), pattern.findall(sentence)


def back_translated(targets, translate_back):
    return [(source, targets[i]) for i, source in enumerate(translate_back(list(targets)))]


class Block(nn.Module):
    def __init__(self, width, heads, dropout, rotary):
        super().__init__()
        self.attention, self.p = SelfAttention(width, heads, rotary), dropout
        self.feed_forward = nn.ModuleList([nn.Linear(width, 4 * width), nn.GELU("tanh")])
        self.feed_forward = nn.Sequential(*self.feed_forward, nn.Linear(4 * width, width))
        self.norm2, self.norm1 = nn.LayerNorm(width), nn.LayerNorm(width)

    def forward(self, x, places, mask):
        looked = self.attention(self.norm1(x), places, mask)
        y = F.dropout(looked[0], self.p, self.training) + x
        return F.dropout(self.feed_forward(self.norm2(y)), self.p, self.training) + y, looked[1]


class GPT(nn.Module):
    def __init__(
        self, size, width=128, layers=2, dropout=0.0, heads=4, positions="learned", longest=1024
    ):
        super().__init__()
        self.output, self.norm = nn.Linear(width, size, bias=False), nn.LayerNorm(width)
        self.embedding = nn.Embedding(size, width)
        self.embedding.weight = self.output.weight
        self.positions = nn.Embedding(longest, width) if positions == "learned" else None
        for weight in (self.output.weight, self.positions.weight) if self.positions else ():
            nn.init.normal_(weight, std=0.5 / width**0.5)
        rotary = self.positions is None
        self.blocks = nn.ModuleList([Block(width, heads, dropout, rotary) for _ in range(layers)])

    def with_positions(self, x, places):
        return x + self.positions.weight[places] if self.positions else x

    def forward(self, tokens, state=None):
        old = tokens[:, :0] if state is None else state
        state = torch.hstack([old, tokens])
        places = torch.arange(state.shape[1]).to(tokens)
        x = self.with_positions(self.embedding(state), places)
        for block in self.blocks:
            x = block(x, places, may_look(len(places)).to(x.device))[0]
        return self.output(self.norm(x))[:, old.shape[1] :], state


def keep_top_k(logits, k):
    return torch.where(logits >= logits.topk(min(k, len(logits))).values[-1], logits, -math.inf)


def keep_top_p(logits, p):
    total = logits.softmax(-1).sort(descending=True).values.cumsum(-1)
    return keep_top_k(logits, int((total < p).sum()) + 1)


def rotate(x, places):
    half = x.shape[-1] // 2
    turns = torch.exp(1j * places[..., None] / 10_000 ** (torch.arange(half).to(x) / half))
    turned = torch.complex(*x.chunk(2, -1)) * turns
    return torch.cat([turned.real, turned.imag], -1)


def cached_block(block, x, places, mask, past):
    queries, *new = block.attention.parts(block.norm1(x), places)
    both = [torch.cat(parts, -2) for parts in zip(past, new)] if past else new
    context, weights = block.attention.attend(queries, *both, mask)
    return (y := x + context) + block.feed_forward(block.norm2(y)), both, weights


def word_pieces(word, known, mark=""):
    for end in range(len(word), 0, -1):
        if mark + word[:end] in known:
            rest = word_pieces(word[end:], known, "##") if word[end:] else []
            return rest if "<unk>" in rest else [mark + word[:end], *rest]
    return ["<unk>"]


def with_replay(new, old, every):
    wanted = len(new) // every
    return [*new, *(old[i] for i in np.arange(wanted) * (len(old) // wanted))]


def mean_vectors(states, real):
    return torch.stack([own[flags].mean(0) for own, flags in zip(states, real)])
