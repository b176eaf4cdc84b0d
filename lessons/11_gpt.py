# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 11 · GPT
#
# **Do we need an encoder?**
#
# The models that people chat with have no encoder and no cross-attention. They are one stack of
# layers, trained on lesson 01's question: how likely is the next token? The design is called
# **decoder-only**, or **GPT**, for "generative pre-trained Transformer". You already have nearly
# all its parts. You will be able to
#
# - turn lesson 09's decoder into a GPT, and train it as a language model;
# - control its writing with temperature, top-k and top-p;
# - give it rotary positions, and a key-value cache;
# - make it translate, with no encoder;
# - load a published model's weights into your own class, and say how that differs from a chat
#   model.
#
# You need lessons [03](03_recurrent_networks.ipynb) and [09](09_transformer.ipynb). The lesson
# runs in under four minutes. Its last part downloads distilgpt2 (354 MB), and is passed over if
# that cannot be had.

# %% tags=["settings"]
from wordbyword.teaching import Lesson

lesson = Lesson(
    corpus="tatoeba",  # to translate; or "phrasebook", or the path of your own file
    reverse=False,  # True translates the other way
    seed=0,
    preset="lesson",  # of the translator; or "quick", which trains for less time
    device="auto",
)

# %%
import time

import torch
from torch import nn
from torch.nn import functional as F

import wordbyword
from wordbyword.models.counts import count_bigrams, kneser_ney, perplexity
from wordbyword.models.gpt import PromptedGPT, SelfAttention
from wordbyword.pretrained.gpt2 import load_gpt2
from wordbyword.pretrained.hub import DISTILGPT2
from wordbyword.special_tokens import EOS, PAD, SOS, UNK
from wordbyword.teaching import check, diagrams, hint, plots, show_source, solution, table, yours
from wordbyword.text.batches import pad, shift
from wordbyword.text.monolingual import bigrams, prepare_text

torch.set_printoptions(precision=2, sci_mode=False)
english = lesson.sentences("brown")
text = prepare_text(english)
print(text)

# %% [markdown]
# ## Take the decoder, and leave the rest
#
# Lesson 09's decoder layer had three parts: causal self-attention, cross-attention, and a
# feed-forward network. With no source there is nothing for the middle one to look at, so it goes.
# What is left is called a **block**. It is your `EncoderLayer` over again, and only the mask that
# we give it makes it a decoder.
#
# We are going to load the weights of GPT-2, a model that OpenAI published in 2019, so we shall
# copy its small choices too.
#
# | | Lesson 09 | GPT-2 |
# |---|---|---|
# | queries, keys and values | three layers, no bias | one layer, three times as wide, with a bias |
# | the feed-forward's hidden size | $2D$ | $4D$ |
# | its bend | ReLU | **GELU**, a ReLU with its corner rounded off |
# | positions | fixed sines and cosines | **learned**: a table with a row for each position |
#
# Here is the attention. It is your `MultiHeadAttention` with the first row's change. `parts`
# makes the queries, keys and values, and `attend` is the method that you wrote. (`unflatten` is a
# `reshape` of one axis, and `chunk(3)` cuts a tensor into three equal parts.) `places` holds each
# token's position, 0, 1, 2 and so on. It is used only if `rotary` is true, and we shall come to
# that.

# %%
show_source(SelfAttention)


# %% [markdown]
# ### Exercise: a block
#
# Until now you could call your layers what you liked. But saved weights are matched to layers *by
# name*, so this time the names are laid down.
#
# | Name | Layer |
# |---|---|
# | `norm1`, `norm2` | the LayerNorms, before the attention and before the feed-forward |
# | `attention` | `SelfAttention(width, heads, rotary)` |
# | `feed_forward` | an `nn.Sequential` of `nn.Linear`, `nn.GELU("tanh")` and `nn.Linear` |
#
# Each of the two parts is $x \leftarrow x + \text{dropout}(\text{part}(\text{LayerNorm}(x)))$, as
# before.


# %% tags=["exercise"]
class Block(nn.Module):
    def __init__(self, width, heads, dropout, rotary):
        super().__init__()
        raise NotImplementedError

    def forward(self, x, places, mask):
        """Return the next x (B, T, D), and the attention's weights."""
        raise NotImplementedError


check(Block)

# %%
Block = yours(Block)


# %% [markdown]
# ### Exercise: the GPT
#
# A language model has the one method of lesson 03: `forward(tokens, state)` returns the logits
# and a new state. As in lesson 09, the state is simply all the tokens so far, and at the first
# call it is `None`. So `forward` must
#
# 1. join the new tokens to the old ones, if there are any;
# 2. make `places`, the numbers from 0 up to that whole length, on the tokens' device;
# 3. embed the tokens, and pass them through `with_positions`;
# 4. run every block, with the places and a causal mask;
# 5. apply `norm` and `output`, and keep only the new tokens' positions.
#
# The layers are written for you, and the output layer is tied to the embedding.


# %% tags=["exercise"]
class GPT(nn.Module):
    def __init__(
        self, size, width=128, layers=2, dropout=0.0, heads=4, positions="learned", longest=1024
    ):
        super().__init__()
        rotary = positions == "rotary"
        self.embedding = nn.Embedding(size, width)
        self.positions = None if rotary else nn.Embedding(longest, width)
        for part in self.children():
            nn.init.normal_(part.weight, std=0.5 * width**-0.5)
        self.blocks = nn.ModuleList(Block(width, heads, dropout, rotary) for _ in range(layers))
        self.norm = nn.LayerNorm(width)
        self.output = nn.Linear(width, size, bias=False)
        self.output.weight = self.embedding.weight

    def with_positions(self, x, places):
        return x if self.positions is None else x + self.positions(places)

    def forward(self, tokens, state=None):
        """Return the logits (B, T, V) after each of the tokens (B, T), and the state."""
        raise NotImplementedError


check(GPT)

# %% [markdown]
# That is the whole design. We train it on lesson 03's text, and as always we want a baseline:
# lesson 01's best table of counts.

# %%
GPT = yours(GPT)
steps = 40 if english.synthetic else 400
run = {"steps": steps, "batch_tokens": 1400, "seed": lesson.seed, "device": lesson.device}
writer = wordbyword.train_language_model(text, GPT, positions="learned", **run)
print(writer)

counted = kneser_ney(count_bigrams(*bigrams(text.train), len(text.vocabulary)))
scores = {
    "bigram counts": perplexity(counted, *bigrams(text.validation)),
    "GPT, learned positions": writer.perplexity(text.validation),
}
table(["model", "validation perplexity"], scores.items())

# %% [markdown]
# Lower is better. On Brown, this short run has seen about half of the text, and is already past
# the counts. It is behind lesson 03's GRU, which trained for longer.
#
# ## Choosing the next token
#
# A translator wants the likeliest output. A writer should not always say the same thing, so it
# **samples**: it draws each token at random, by the model's probabilities. But a vocabulary has
# thousands of bad choices, each unlikely and together quite likely, and one bad token derails all
# that follows. There are three common ways to rein that in. All of them change the logits, and
# none changes the model.
#
# **Temperature** divides the logits by a number before the softmax. Below 1 it widens the gaps,
# and favours the favourite. Above 1 it evens things out.

# %%
logits = torch.tensor([0.5, 0.3, 0.15, 0.05]).log()
for temperature in (0.1, 0.5, 1, 2):
    print(f"temperature {temperature:<3}", (logits / temperature).softmax(dim=0))


# %% [markdown]
# At 1 these are the model's own probabilities. Near 0, sampling becomes greedy decoding. At 2,
# the last token's chance has more than doubled.
#
# **Top-k** keeps the $k$ likeliest tokens, and forbids the rest by setting their logits to
# $-\infty$. With $k = 2$ our four become (0.625, 0.375, 0, 0), since softmax shares out the total
# again.
#
# ### Exercise: top-k


# %% tags=["exercise"]
def keep_top_k(logits, k):
    """A copy of the logits (V,), with -inf for all but the k largest. k may be more than V."""
    raise NotImplementedError


check(keep_top_k)


# %% [markdown]
# No one $k$ is right everywhere. After "in spite" there is one good token, and after "the" there
# are hundreds. **Top-p**, or nucleus sampling, adapts to that. It keeps the *fewest* tokens,
# likeliest first, whose probabilities add up to at least $p$. Our four have the running totals
# 0.5, 0.8, 0.95 and 1. So $p = 0.9$ keeps three, and $p = 0.4$ keeps one.
#
# ### Bug hunt: top-p
#
# `sort` returns the values and their original places, `cumsum` gives running totals, and
# `index_fill(0, places, value)` makes a copy with that value in those places. Try the example
# above on paper.


# %% tags=["exercise"]
def keep_top_p(logits, p):
    """A copy of the logits (V,), with -inf for the tokens that are not needed to reach p."""
    probabilities, order = logits.softmax(dim=0).sort(descending=True)
    totals = probabilities.cumsum(dim=0)
    return logits.index_fill(0, order[totals > p], -torch.inf)


check(keep_top_p)

# %% [markdown]
# `generate` is your greedy decoder of lesson 05, with a random draw in place of `argmax`.
# `torch.multinomial` does the drawing, with random numbers from a `Generator` of its own, so that
# a seed repeats it. The line `@torch.no_grad()` above a function puts its whole body inside
# `with torch.no_grad()`. On Brown we shall forbid `<unk>`, which stands for all the rare words at
# once, and so is very often the likeliest token.

# %%
keep_top_k, keep_top_p = yours(keep_top_k, keep_top_p)


@torch.no_grad()
def generate(model, prompt, length, temperature=1.0, k=None, p=None, seed=0, never=()):
    """`length` more ids after a list of ids. Those in `never` are not written."""
    random = torch.Generator().manual_seed(seed)
    written, new, state = [], prompt, None
    for _ in range(length):
        logits, state = model(torch.tensor([new], device=lesson.torch_device), state)
        logits = logits[0, -1].cpu() / temperature
        logits[list(never)] = -torch.inf
        logits = keep_top_k(logits, k) if k else logits
        logits = keep_top_p(logits, p) if p else logits
        new = torch.multinomial(logits.softmax(dim=0), 1, generator=random).tolist()
        written += new
    return written


# %%
ways = {
    "greedy: k = 1": {"k": 1},
    "temperature 0.7": {"temperature": 0.7},
    "temperature 1": {},
    "temperature 2": {"temperature": 2},
    "k = 10": {"k": 10},
    "p = 0.8": {"p": 0.8},
}


def sentence(seed, **way):
    prompt = text.vocabulary.encode(["she", "was"])
    ids = [*generate(writer.model, [SOS, *prompt], 16, seed=seed, never=[UNK], **way), EOS]
    return " ".join(text.vocabulary.decode(prompt + ids[: ids.index(EOS)]))


table(
    ["sampling", "two tries"],
    [(name, f"{sentence(1, **way)}\n{sentence(2, **way)}") for name, way in ways.items()],
)


# %% [markdown]
# Greedy decoding writes the same thing both times, out of the commonest words. At a temperature
# of 2 the words are varied and the grammar has gone. The other rows lie between. None of them
# makes much sense, because sampling cannot put in what the model has not learned. We shall try
# them again on a model that has learned far more.
#
# ## Rotary positions
#
# A learned table has two weaknesses. It ends at `longest`, and a row that training never reached
# is still random. Also, "the word just before me" has to be learned afresh for every position.
# What matters in language is mostly *how far apart* two tokens are.
#
# Most recent models use **rotary positions**, which add nothing to the embeddings. Instead,
# inside every attention, they *turn* each query and each key by an angle that grows with its
# position. Think of two numbers $(a, b)$ as an arrow. Turning it by the angle $\theta$ gives
#
# $$
# (a \cos\theta - b \sin\theta, \;\; a \sin\theta + b \cos\theta)
# $$
#
# A dot product depends only on the two arrows' lengths and the angle between them. If a query at
# position 5 is turned by $5\omega$, and a key at position 3 by $3\omega$, the angle between them
# changes by $2\omega$. For positions 105 and 103 it changes by $2\omega$ too. The score still
# depends on what the query and the key say. But of their positions, it knows only the distance.
#
# A head has $d$ numbers, which make $d/2$ arrows: we pair number $i$ of the first half with
# number $i$ of the second. Like lesson 09's clock hands, arrow $i$ turns at its own speed,
# $\omega_i = 10000^{-2i/d}$, so that at position $t$ its angle is $t\,\omega_i$.
#
# ### Exercise: rotate
#
# In a shape, "..." stands for any number of axes in front, such as the batch and the heads. You
# can write it in an index too: `x[..., :half]` is the first half of the last axis.


# %% tags=["exercise"]
def rotate(x, places):
    """Turn x (..., T, d) for positions (T,). One tensor: all the new a's, then all the new b's."""
    # With half = d // 2, the speeds are 10_000 ** -(torch.arange(half, device=x.device) / half).
    raise NotImplementedError


check(rotate)

# %%
rotate = yours(rotate)
query, key = torch.randn(2, 1, 8, generator=torch.Generator().manual_seed(0))


def score(at, looking_at):
    return (rotate(query, torch.tensor([at])) @ rotate(key, torch.tensor([looking_at])).T).item()


pairs = [(5, 3), (105, 103), (5, 4), (105, 104)]
table(["the query's position", "the key's", "score"], [(*pair, score(*pair)) for pair in pairs])

# %% [markdown]
# The same query and key score alike at the same distance, wherever they stand, and differently at
# another distance. `SelfAttention` does just this when `rotary` is true, with the course's own
# copy of that function. So we can train your class again, the other way.
#
# **Predict, then run.** We then score both models on sentences that we pretend begin at position
# 500, far beyond any in training. What happens to each?
#
# <details>
# <summary>Answer</summary>
#
# The learned table's rows from 500 on were never trained, so that model loses its sense of order,
# and gets worse. For the rotary model all the distances are as they were, and nothing changes.
#
# </details>

# %%
rotary = wordbyword.train_language_model(text, GPT, positions="rotary", **run)
targets = pad(text.validation[:200], lesson.torch_device)


@torch.no_grad()
def perplexity_from(model, start):
    places = start + torch.arange(targets.shape[1], device=targets.device)
    x = model.with_positions(model.embedding(shift(targets)), places)
    for block in model.blocks:
        x, _ = block(x, places, places <= places[:, None])
    logits = model.output(model.norm(x)).flatten(0, 1)
    return F.cross_entropy(logits, targets.flatten(), ignore_index=PAD).exp().item()


found = {
    name: [perplexity_from(trained.model, start) for start in (0, 500)]
    for name, trained in {"learned": writer, "rotary": rotary}.items()
}
table(
    ["positions", "perplexity from position 0", "from 500"], [(n, *two) for n, two in found.items()]
)
lesson.conclude(
    found["learned"][1] > 1.02 * found["learned"][0]
    and abs(found["rotary"][1] / found["rotary"][0] - 1) < 0.01,
    "Moving the sentences hurts the learned positions, and leaves the rotary ones unchanged.",
    "Here moving the sentences does not tell the two kinds apart.",
)

# %% [markdown]
# The first column of numbers compares the two in ordinary use, on 200 validation sentences. The
# second shows the difference in kind. Do not conclude that a rotary model can read a text of any
# length: we moved the sentences and did not lengthen them, and *distances* that it never met in
# training still confuse it.
#
# ## The key-value cache
#
# To write its hundredth token, your GPT reads the ninety-nine before it all over again. Yet under
# a causal mask nothing that comes later can change an earlier position. All that a new token
# needs from the old ones is their keys and values, in each block, and those were computed
# already. So we keep them, in a **key-value cache**.

# %%
diagrams.key_value_cache()


# %% [markdown]
# Each row is one step of writing, and each orange cell is one token's trip through all the
# blocks. On the left their number grows with the square of the length: 10 for four tokens, and
# 5,050 for a hundred. On the right there is one for each step. The old queries are not kept,
# since only the new token has a question to ask.
#
# ### Exercise: a block with a cache
#
# This function does the work of `block.forward` for the *new* positions alone, using the block's
# own layers. In place of `block.attention(...)`, call its two halves yourself, `parts` and
# `attend`, and between them put the old keys and values in front of the new. They have the shape
# (B, heads, positions, d). The mask already has a row for each new position and a column for
# every position. Leave out dropout, which is off when a model writes.


# %% tags=["exercise"]
def cached_block(block, x, places, mask, past):
    """x is (B, new, D). `past` is the earlier positions' (keys, values), or None at the start.

    Return the next x, the (keys, values) of all the positions so far, and the weights.
    """
    raise NotImplementedError


check(cached_block)

# %% [markdown]
# `Cached` wraps a GPT, and gives it another kind of state: a list with one pair of keys and
# values for each block. Notice where `places` starts. To count from 0 again at every step is the
# classic bug here.

# %%
cached_block = yours(cached_block)


class Cached(nn.Module):
    def __init__(self, gpt):
        super().__init__()
        self.gpt = gpt

    def forward(self, tokens, state=None):
        old = state[0][0].shape[2] if state else 0  # how many positions the first block has kept
        everywhere = torch.arange(old + tokens.shape[1], device=tokens.device)
        places, kept = everywhere[old:], []
        x = self.gpt.with_positions(self.gpt.embedding(tokens), places)
        for i, block in enumerate(self.gpt.blocks):
            past = state[i] if state else None
            x, pair, _ = cached_block(block, x, places, everywhere <= places[:, None], past)
            kept.append(pair)
        return self.gpt.output(self.gpt.norm(x)), kept


# %% [markdown]
# We feed the same tokens to both, one at a time, and keep the logits and the time of every step.
# `split(1, dim=1)` cuts a batch into its columns. Single timings jump about, so the plot shows
# the median of each ten.


# %%
@torch.no_grad()
def one_at_a_time(model, tokens):
    state, all_logits, times = None, [], []
    for token in tokens.split(1, dim=1):
        started = time.perf_counter()
        logits, state = model(token, state)
        all_logits.append(logits.cpu())
        times.append(1000 * (time.perf_counter() - started))
    return torch.cat(all_logits, dim=1), torch.tensor(times)


tokens = torch.randint(len(text.vocabulary), (4, 200), device=lesson.torch_device)
plain_logits, plain_times = one_at_a_time(rotary.model, tokens)
cached_logits, cached_times = one_at_a_time(Cached(rotary.model), tokens)
plots.lines(
    {
        name: (range(5, 200, 10), times.view(20, 10).median(dim=1).values)
        for name, times in [
            ("reading everything again", plain_times),
            ("with the cache", cached_times),
        ]
    },
    xlabel="tokens so far",
    ylabel="milliseconds for one step",
    ylim=(0, None),
)
difference = (plain_logits - cached_logits).abs().max()
lesson.conclude(
    difference < 1e-3,
    f"The logits agree to within {difference:.0e}. The 200 steps took {plain_times.sum():.0f} ms "
    f"without the cache, and {cached_times.sum():.0f} ms with it.",
    f"The logits differ, by up to {difference:.2g}.",
)

# %% [markdown]
# Without the cache each step takes longer than the last. With it the line is nearly flat, and the
# logits differ only by rounding. The price is memory: two vectors for every token, in every
# block. In a large model with a long conversation, the cache can outgrow the weights.
#
# ## Translation as a prompt
#
# A GPT can only continue a text. So write the source and its translation as *one* text, with the
# source's EOS and the target's SOS between them. To translate, give the model everything up to
# that SOS, and let it continue. The beginning that we supply is called the **prompt**. We never
# need the model to write the prompt, so in training the loss counts only the tokens after it.

# %%
diagrams.prompt()

# %% [markdown]
# When it is about to write 跑, "run", the model can look back at 我 and at "ran" alike.
# Self-attention is doing the job of cross-attention. One thing is lost: under the causal mask "i"
# cannot see "ran", so the source is read in one direction only.
#
# The course's `PromptedGPT` puts the three methods of a translator round a GPT like yours, with
# rotary positions. Its `encode` does nothing but embed the prompt. There is one wrinkle. In a
# batch, "i ran" may be padded to the length of "i ran home", and its translation is joined on
# *after* that padding. So the mask must hide the padding as well as the future. Its name for
# `lesson.train`, and on the command line, is `gpt`. This is the slow cell: about two minutes.

# %%
data = lesson.data()
short = {"preset": "quick", "steps": 40} if data.corpus.synthetic else {}
translator = lesson.train(data, "gpt", **short)
result = translator.evaluate(data.pairs.validation)
lesson.conclude(
    result.bleu > 30,
    f"With no encoder, it reaches a validation BLEU of {result.interval()}.",
    f"With no encoder, it reaches a validation BLEU of only {result.interval()}.",
    certain=not data.corpus.synthetic,
)
plots.attention_map(translator, lesson.probes(data)[0].source)

# %% [markdown]
# On Tatoeba, that is a couple of points behind the GRU at the end of lesson 08, and about the
# level of lesson 09's Transformer. The map shows the part of the last block's attention that
# falls on the prompt, averaged over the heads. This attention was not built for looking at a
# source, and yet it has found much the same alignment as lesson 06's model did.
#
# So we do not need an encoder. And that matters far beyond translation, because *any* task can be
# written as a text to continue: a question and its answer, or an article and its summary. One
# model, with one loss, can learn them all.
#
# ## Real weights in your class
#
# **distilgpt2** is a smaller copy of GPT-2, made by Hugging Face. It has 6 blocks of width 768,
# and learned from web pages. Its vocabulary is 50,257 pieces, made by lesson 10's byte-pair
# encoding. It starts from the 256 possible bytes where we started from characters, so it can
# spell any text and needs no `<unk>`. `load_gpt2` builds *your* class at that size, changes the
# published names to ours, such as `ln_1` to `norm1`, and copies the numbers in.

# %%
available = lesson.has(DISTILGPT2)
if available:
    gpt2, tokenizer = load_gpt2(GPT)
    gpt2 = gpt2.to(lesson.torch_device)
    print(f"{sum(weight.numel() for weight in gpt2.parameters()):,} parameters")
    print(tokenizer.encode("The lighthouse keeper unlatched the door").tokens)


# %% [markdown]
# "Ġ" marks a space before a piece, as "▁" did in lesson 10. If even one LayerNorm of yours were
# in the wrong place, what follows would be gibberish. It runs on your block, your cache, and your
# top-k and top-p.


# %%
def continued(prompt, length=30, **way):
    ids = generate(Cached(gpt2), tokenizer.encode(prompt).ids, length, **way)
    return " ".join(tokenizer.decode(ids).split())


if available:
    prompt = "The best way to learn a new language is"
    table(
        ["sampling", f"{prompt} ..."],
        [(name, continued(prompt, **way)) for name, way in ways.items()],
    )

# %% [markdown]
# Now the differences are plain. Greedy decoding is fluent and tends to go round in circles, since
# a phrase that has just been said becomes likelier to be said again. A temperature of 2 is noise.
# The settings in between read like English, at least for a line or so.
#
# ## What a chat model has that this has not
#
# **Predict, then run.** We ask it a question, and give it an order. What will it do?
#
# <details>
# <summary>Answer</summary>
#
# It will continue the text, as a web page might. Nothing has ever taught it that a question is to
# be answered, or an order obeyed.
#
# </details>

# %%
if available:
    requests = ["What is the capital of France?", "Translate into Chinese: I like tea."]
    table(
        ["prompt", "continuation"],
        [(r, continued(r, 25, temperature=0.7, p=0.9)) for r in requests],
    )

# %% [markdown]
# It does neither. Any fact, person or citation in these samples is its own invention. This is a
# **base model**. A chat model has much the same blocks, and differs in four ways.
#
# - **Scale.** It has from a hundred to ten thousand times the weights, and has read trillions of
#   tokens where your GPT read half a million. Most of what it can do comes from this, and no
#   lesson on a laptop can show it to you. It takes thousands of GPUs, and a great deal of work in
#   choosing and cleaning the text.
# - **Instruction tuning.** After that, it is trained further on conversations in which requests
#   are met. The loss is the one that you know, with the request as the prompt, just as our source
#   was.
# - **Learning from judgements.** People, or other models, say which of two answers is better, or
#   a program checks whether an answer is right. The model is then moved towards the answers that
#   won. This is **reinforcement learning**, and this course has not taught it.
# - **The program round it.** That lays out the conversation as one text, with markers for who is
#   speaking. It may also run a search or a calculation that the model asks for, and paste the
#   result into the prompt.
#
# What does not change is the loop in `generate`. A chat model too writes one token at a time,
# drawn from a softmax. Nothing in that loop checks that a sentence is true, and like our
# translators it can be fluent and wrong. It also picks up the prejudices of its text, as
# distilgpt2 has: expect to meet some if you try prompts of your own.
#
# ## Recap
#
# - A GPT is a stack of blocks, each of them causal self-attention and a feed-forward network,
#   between an embedding and a tied output layer.
# - Temperature, top-k and top-p shape the choice of a token, and leave the model alone.
# - Rotary positions make attention's scores depend on distance.
# - The key-value cache gives the same logits sooner, at a cost in memory.
# - A task can be put as a prompt. A base model continues text, and further training makes it
#   answer.
#
# **What comes next.** Our translators all began from random numbers, and distilgpt2 shows how
# much has been learned already by someone else. [Lesson 12](12_pretrained.ipynb) puts such a
# model to work.
#
# **Sources.** Radford and others, *Language models are unsupervised multitask learners* (2019).
# Hendrycks and Gimpel, *Gaussian error linear units* (2016). Top-k: Fan, Lewis and Dauphin,
# *Hierarchical neural story generation* (2018). Top-p: Holtzman and others, *The curious case of
# neural text degeneration* (2020). Su and others, *RoFormer* (2021). Ouyang and others, *Training
# language models to follow instructions with human feedback* (2022). distilgpt2 is under the
# Apache 2.0 licence.
