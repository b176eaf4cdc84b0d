# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 06 · Attention
#
# **What if the decoder may look back?**
#
# Lesson 05's encoder made a vector for every source token, and the decoder was shown only the
# last. **Attention** keeps them all, and lets the decoder choose which ones to use, afresh for
# each token that it writes. It changes about four lines of your model, adds no weights, and is
# the idea on which today's large language models are built. You will be able to
#
# - compute attention by hand, and write it for a batch with its mask;
# - add it to your own translator, in its dot-product form and its additive form;
# - test fairly whether it helps, why it helps, and whether it looks where it should.
#
# You need your class from [lesson 05](05_encoder_decoder.ipynb). The lesson runs in about three
# minutes.

# %% tags=["settings"]
from wordbyword.teaching import Lesson

lesson = Lesson(
    corpus="tatoeba",  # or "phrasebook", or the path of your own file
    reverse=False,  # True translates the other way
    seed=0,
    device="auto",
)

# %%
import math

import torch
from torch import nn
from torch.nn import functional as F

from wordbyword import prepare
from wordbyword.corpora.copying import copying
from wordbyword.corpora.phrasebook import phrasebook
from wordbyword.models.classic import last_states  # as you wrote it in lesson 03
from wordbyword.special_tokens import PAD
from wordbyword.teaching import (
    check,
    diagrams,
    explore,
    hint,
    plots,
    progress,
    snapshot,
    solution,
    table,
    yours,
)
from wordbyword.translation.alignment import alignment_accuracy

torch.manual_seed(lesson.seed)
torch.set_printoptions(precision=2, sci_mode=False)
data = lesson.data()


# %% [markdown]
# ## From one vector to all of them
#
# The memory has a vector for each source token, so its size changes from sentence to sentence.
# The output layer needs a context of one fixed size. How can we get from many vectors to one,
# without throwing any of them away?
#
# The simplest answer is to average them. If a sentence's vectors are $(1, 0)$, $(3, 2)$ and
# $(2, 4)$, their average is $(2, 2)$. In a batch, the vectors at padded positions must be left
# out, both from the sum and from the count.
#
# ### Exercise: an average that ignores padding
#
# Multiplying by a mask keeps what is True and turns the rest to zero. The mask has one axis fewer
# than the memory, so think about where it needs a `None`.


# %% tags=["exercise"]
def summarise(memory, mask):
    """Average memory (B, S, D) over the positions where mask (B, S) is True: (B, D)."""
    raise NotImplementedError


check(summarise)

# %% [markdown]
# An average lets every word contribute, but it is still one vector for the whole translation, and
# a blurred one. When the decoder is about to write "tea", it needs the vector for "tea", and the
# others are only in the way.
#
# So make it a **weighted** average, with weights that are positive and add up to 1. Weights of
# (0, 0, 1) pick out the third vector exactly, and (0.1, 0.1, 0.8) nearly so. Then let the decoder
# set the weights, differently at every step. That is attention.
#
# ## A soft look-up
#
# How should the decoder say what it wants? Think of a Python dictionary. You bring a **query**,
# it finds the **key** that matches, and you take away that key's **value**. Attention is the
# same, except that every key matches *to a degree*, and you take away a blend of all the values.
# This softness matters. A hard choice has no slope, but a blend changes smoothly as the match
# changes, so gradient descent can learn what to look for.
#
# In the picture, the decoder has written 我喜欢 ("I like"), and now needs the thing that is
# liked.

# %%
diagrams.encoder_decoder(attention=True)

# %% [markdown]
# The decoder's state $h_4$ is the query. The encoder's vectors $m_s$ serve as both the keys and
# the values. The thick arrow shows that "tea" matches best, and so the context $c_4$ is mostly
# $m_3$. It goes to the output layer, exactly where lesson 05's context went.
#
# Here are the three steps with vectors of two numbers. Pretend that the first number means "is a
# person" and the second "is a thing". To measure a match we use lesson 00's dot product.

# %%
words = ["i", "like", "tea"]
memory = torch.tensor([[2.0, 0.0], [0.5, 0.5], [0.0, 2.0]])
query = torch.tensor([0.0, 2.0])  # "I need a thing"

scores = memory @ query / math.sqrt(2)  # 1. how well does each word match?
weights = scores.softmax(dim=0)  # 2. make those positive, with sum 1
context = weights @ memory  # 3. take the weighted average

table(
    ["word", "vector", "score", "weight"],
    zip(words, memory.tolist(), scores.tolist(), weights.tolist()),
)
print("context:", context)

# %% [markdown]
# "I" has nothing in common with the query and scores 0, while "tea" scores highest. Softmax turns
# the scores into weights, just as it turns logits into probabilities, and the context comes out
# close to the vector of "tea". Change the query to `[2.0, 0.0]`, and the same memory gives you
# "I".
#
# In a real model nobody decides what the numbers mean. Training shapes the queries and the keys
# together, until the ones that should match do. In symbols, for target step $t$ and source
# position $s$:
#
# $$
# e_{ts} = \frac{h_t \cdot m_s}{\sqrt{D}} \qquad\qquad
# \alpha_{ts} = \frac{\exp e_{ts}}{\sum_{s'} \exp e_{ts'}} \qquad\qquad
# c_t = \sum_{s} \alpha_{ts} \, m_s
# $$
#
# The $e_{ts}$ are the **scores**, and the $\alpha_{ts}$ are the **attention weights**. Despite
# the name, these weights are not parameters. They are computed anew for every sentence.
#
# **Predict, then run.** What is the context if the query is all zeros?
#
# <details>
# <summary>Answer</summary>
#
# Every score is 0, so every weight is $1/S$, and the context is the plain average. Your
# `summarise` is attention that asks for nothing in particular.
#
# </details>

# %%
summarise = yours(summarise)
print((memory @ torch.zeros(2)).softmax(dim=0) @ memory)
print(summarise(memory[None], torch.tensor([[True, True, True]]))[0])

# %% [markdown]
# ### Why divide by √D?
#
# A dot product adds up $D$ terms, and as you saw in lesson 02, such a sum is typically $\sqrt{D}$
# times as large as one term. Here is what that does to the weights, for random vectors of our
# real width.

# %%
raw = torch.randn(6, 128) @ torch.randn(128)
print("not divided:", raw.softmax(dim=0))
print("divided:    ", (raw / math.sqrt(128)).softmax(dim=0))

# %% [markdown]
# Left as they are, the scores are so far apart that softmax gives nearly everything to one
# position, chosen by chance. There it is flat, like the ends of tanh, and almost no gradient gets
# through to correct the choice. Divided by $\sqrt{D}$, the weights start out soft, and the model
# can sharpen them as it learns. This form is called **scaled dot-product attention**.
#
# ## A whole batch at once
#
# With teacher forcing we have the decoder's states for all $T$ steps together, so we can score
# every query against every key in one product. For one sentence, queries $(T, D)$ times the
# transposed keys $(D, S)$ gives a table of scores $(T, S)$.
#
# For a batch there is one more axis in front. `@` multiplies the *last two* axes, and does so
# separately for each sentence. To transpose only those two axes, use `.mT` ("matrix transpose"),
# or equally `.transpose(1, 2)`.

# %%
a, b = torch.randn(2, 5, 8), torch.randn(2, 8, 3)
print((a @ b).shape, b.mT.shape)


# %% [markdown]
# That was two products, each of a (5, 8) matrix with an (8, 3) one.
#
# ### Exercise: the scores
#
# Read $D$ from the shape of the keys.


# %% tags=["exercise"]
def score(queries, keys):
    """Scaled dot products (B, T, S) of queries (B, T, D) with keys (B, S, D)."""
    raise NotImplementedError


check(score)

# %% [markdown]
# ### Masking
#
# The memory has vectors at the padded positions too, and they must get a weight of exactly 0.
# This is the third place where padding can leak.
#
# We cannot just zero their weights after the softmax, because the rest would no longer add up
# to 1. Nor can we set their scores to 0, since $e^0 = 1$. We set their scores to minus infinity
# *before* the softmax. `scores.masked_fill(where, value)` returns a copy with `value` wherever
# `where` is True, and `~` turns a mask into its opposite.

# %%
scores, real = torch.tensor([1.0, 2.0, 3.0]), torch.tensor([True, True, False])
print("no mask:", scores.softmax(dim=0))
print("masked: ", scores.masked_fill(~real, -torch.inf).softmax(dim=0))


# %% [markdown]
# Without the mask, the padding in third place would have taken most of the weight. With it, the
# two real tokens share the whole.
#
# ### Bug hunt: the weights
#
# The masking here is right: `[:, None, :]` makes the mask $(B, 1, S)$, so that it is repeated for
# every query. The bug is one that has been published, because the model still trains and still
# translates, only worse.


# %% tags=["exercise"]
def attention_weights(scores, mask):
    """Weights (B, T, S) from scores (B, T, S). mask (B, S) is True on real source tokens."""
    scores = scores.masked_fill(~mask[:, None, :], -1e9)  # as good as minus infinity
    return scores.softmax(dim=0)


check(attention_weights)

# %% [markdown]
# The third step needs no function. Weights $(B, T, S)$ `@` memory $(B, S, D)$ gives $(B, T, D)$,
# which is one context for each step.
#
# ## Attention in the model
#
# First bring over your work from lesson 05, so that it can be the model to beat. Paste your
# `ClassicEncoderDecoder`, `masked_loss` and `train_translator` into the next cell. For any that
# you leave out, ours stands in.

# %%
# Paste your ClassicEncoderDecoder, masked_loss and train_translator here.

# %%
ClassicEncoderDecoder, masked_loss, train_translator = yours(
    "ClassicEncoderDecoder", "masked_loss", "train_translator"
)
score, attention_weights = yours(score, attention_weights)


# %% [markdown] tags=["assignment"]
# Now make a second class out of the first. The five layers stay as they are, and so do `project`
# and `forward`. This is what changes:
#
# | | Lesson 05 | With attention |
# |---|---|---|
# | the state | `(hidden, context)` | `(hidden, memory, mask)` |
# | the first `hidden` | the encoder's last state | the same |
# | the context | that state, repeated for each step | `weights @ memory` |
# | `decode` also returns | `None` | the weights, $(B, T, S)$ |
#
# In `decode`, run the GRU as before. Its outputs are the queries. Score them against the memory,
# turn the scores into weights, and use those to make the contexts. We return the weights only so
# that we can draw them later.
#
# ### Exercise: the translator with attention
#
# Get the scores by calling `self.score`, which is written for you. That will let us swap in
# another way of scoring further down.


# %% tags=["exercise"]
class ClassicDotAttention(nn.Module):
    def __init__(self, source_size, target_size, width=128):
        super().__init__()
        raise NotImplementedError

    def encode(self, source):
        """Return the state: hidden (B, D), memory (B, S, D), and mask (B, S)."""
        raise NotImplementedError

    def score(self, queries, keys):
        return score(queries, keys)

    def decode(self, tokens, state):
        """Return the features (B, T, 2D), the next state, and the weights (B, T, S)."""
        raise NotImplementedError

    def project(self, features):
        raise NotImplementedError

    def forward(self, source, target_in):
        raise NotImplementedError


check(ClassicDotAttention)

# %% [markdown]
# ## A fair test
#
# To credit attention with a gain, nothing else may differ. So one function trains both models, on
# the same batches in the same order, for the same number of steps, from the same seed. It ends by
# wrapping the model with `lesson.translator`, which adds the course's tools for translating,
# scoring and drawing.
#
# This is the slow cell: about two minutes on a laptop.

# %%
ClassicDotAttention = yours(ClassicDotAttention)


def trained(kind, data, width, epochs):
    torch.manual_seed(lesson.seed)
    model = kind(len(data.source.vocabulary), len(data.target.vocabulary), width)
    batches = progress(data.loader("train", 1000, lesson.seed))
    losses = train_translator(model.to(lesson.torch_device), batches, masked_loss, epochs, 0.01)
    return lesson.translator(model, data), losses


# %%
epochs = 1 if data.corpus.synthetic else 4
plain, plain_losses = trained(ClassicEncoderDecoder, data, 128, epochs)
attentive, attentive_losses = trained(ClassicDotAttention, data, 128, epochs)

models = {"one vector": plain, "attention": attentive}
plots.training_curves({"one vector": plain_losses, "attention": attentive_losses}, data.corpus.name)

# %% [markdown]
# The two curves start together, while both models are only learning which tokens are common. Then
# attention pulls ahead, and stays there. They wobble in step because they are seeing the same
# batches.
#
# A lower training loss might be mere memorising, so we go to the test set. And a difference there
# might be luck in the choice of test sentences. The **bootstrap** measures that luck. It draws a
# new test set from the old one, with repeats, a thousand times, and scores both models on each.
# The brackets, called an **interval**, hold the middle 95% of the results.

# %%
results = {name: model.evaluate(data.pairs.test) for name, model in models.items()}
table(
    ["model", "parameters", f"test BLEU on {data.corpus.name}", "chrF"],
    [
        (name, f"{m.size:,}", results[name].interval(), results[name].chrf)
        for name, m in models.items()
    ],
)
gain = results["attention"].gain_over(results["one vector"])
equal = "data, steps and size" if plain.size == attentive.size else "data and steps"
lesson.conclude(
    gain.low > 0,
    f"Attention gains {gain} BLEU, at equal {equal}.",
    f"Here attention changes BLEU by {gain}, which is not a clear gain.",
)

# %% [markdown]
# The interval of the gain lies wholly above zero, so luck with the test set does not explain it.
# And the two models have the same number of parameters, so neither does size. Here is what the
# gain looks like.

# %%
lesson.show_translations(data, models)

# %% [markdown]
# Go through the glosses, and count how many of the source's own words come through in each
# column. Attention wins some rows and loses others, and both models still drop words and invent
# them. A gain of a few points of BLEU is real, and yet you could not be sure of it from six
# sentences. Remember that when somebody shows you six examples.
#
# ## Why does it help?
#
# The usual story is that attention removes the bottleneck, and so rescues long sentences. If that
# were the whole story, the gain would be small on short sentences and grow with their length.

# %%
plots.bleu_by_length(results)

without, with_it = (result.by_length() for result in results.values())
table(["source length", "gain in BLEU"], [(n, with_it[n].gain_over(without[n])) for n in without])

# %% [markdown]
# On Tatoeba that is not what we see. Both lines fall, and the gap between them does not widen. On
# the longest sentences, of which there are few, the gain may not even be clear of zero. So this
# plot is no evidence for the story. Tatoeba's "long" sentences have only ten words or so, and
# they are hard for both models. A likelier reason for the gain here is that attention gives each
# source word a short path to the output, so that its translation can be learned from fewer
# examples.
#
# To test the story itself, we go back to lesson 05's rows of random letters, where nothing
# changes but the length.

# %%
letters = prepare(copying())
copiers = {
    "one vector": trained(ClassicEncoderDecoder, letters, 64, 4)[0],
    "attention": trained(ClassicDotAttention, letters, 64, 4)[0],
}
copied = {name: model.evaluate(letters.pairs.test) for name, model in copiers.items()}
plots.bleu_by_length(copied, edges=(6, 9, 12))

without, with_it = (list(result.by_length((6, 9, 12)).values()) for result in copied.values())
on_short, on_long = with_it[0].gain_over(without[0]), with_it[-1].gain_over(without[-1])
lesson.conclude(
    on_long.low > on_short.high,
    f"In copying, attention gains {on_short} BLEU on short rows, and {on_long} on long ones.",
    f"Here the gain does not clearly grow with length: {on_short}, and then {on_long}.",
)

# %% [markdown]
# Now the lines part. The single vector collapses as the rows grow, and attention, with the very
# same number of weights, stays near the top. (On the longest rows it sometimes loses its place
# and goes round in a loop, which shows as a dip with a wide bar.) So the bottleneck is real, and
# attention does relieve it. It just is not the main thing that holds back a small model on short
# sentences.
#
# ## Seeing it look
#
# The weights $\alpha_{ts}$ make a picture. Each row is one token being written, each column is a
# source token, and every row adds up to 1.
#
# **Predict, then run.** In "Tom bought a red hat yesterday", Chinese puts "yesterday" straight
# after "Tom". What will that do to the picture?
#
# <details>
# <summary>Answer</summary>
#
# Where the two languages agree on order, the dark cells run down a diagonal. For "yesterday" they
# jump to the far right, and then come back.
#
# </details>

# %%
probes = lesson.probes(data)
plots.attention_map(attentive, probes[0].source, probes[0].target or None)

# %% [markdown]
# We made the model read the right translation, so that its own mistakes would not confuse the
# picture. Read along a row to see where it looked when that character was due. The map is
# blurred, as a small model's is, but you can find "Tom", "bought" and "red hat". Whether so small
# a model makes the jump to "yesterday" depends on its seed. In the stored run it does not, and
# sure enough, its own translation in the table above left that word out. A stronger model at the
# end of this lesson does make it. Nobody told it which word translates which. It was only ever
# asked for the next token, and looking at the right word turned out to be a good way to get it.
#
# Two things in such maps puzzle people.
#
# - **Weight on the full stop and on `</s>`.** The weights must add up to 1, so the model cannot
#   look nowhere. When it writes a word that has no English counterpart, or ends the sentence, the
#   weight has to go somewhere. The end of the source is a good place, since the encoder's vectors
#   there have read the whole sentence. It is lesson 05's context, still on offer.
# - **Weight one word too late.** Our encoder reads from the left, so the vector at "hat" also
#   holds "red", and the vector after "hat" still holds "hat". The model is free to fetch a word
#   from there.
#
# So a map shows where information was fetched from. It is not a full explanation of the output.
#
# ### Does it look at the right words?
#
# One picture proves little, and for real sentences we have no answer to mark against. The
# **phrasebook** does. It is a synthetic corpus, generated by a small model-written grammar, so
# each pair comes with its true **alignment**: which characters translate which words. We train
# your model on it, make it read the true translations, and count how often its strongest weight
# is on a truly aligned word.

# %%
synthetic = prepare(phrasebook())
aligner = (
    attentive
    if data.corpus.synthetic and not lesson.reverse
    else trained(ClassicDotAttention, synthetic, 128, 1)[0]
)

pairs = synthetic.pairs.test[:300]
exact, nearly = alignment_accuracy(aligner, pairs), alignment_accuracy(aligner, pairs, late=1)
guessing = sum(len(pair.target) / (len(synthetic.source.tokens(pair.source)) + 1) for pair in pairs)
guessing /= sum(len(pair.target) for pair in pairs)
lesson.conclude(
    exact > 3 * guessing,
    f"The strongest weight is on a truly aligned word {exact:.0%} of the time, and on it or the "
    f"next {nearly:.0%} of the time. A blind guess hits a given word {guessing:.0%} of the time.",
    f"The strongest weight is on a truly aligned word only {exact:.0%} of the time.",
)

# %%
pair = next(
    p for p in pairs if " that " in p.source and " bought " in p.source and len(p.target) < 20
)
plots.attention_map(aligner, pair.source, pair.target, pair.alignment)


# %% [markdown]
# The rings are the true alignment, and it is far from a diagonal, because Chinese puts the whole
# description before its noun. The dark cells follow many of those jumps, and where they miss a
# ring they are often just to the right of it. The model has found much of the alignment, far more
# than chance would, and it has not found all of it.
#
# ## The other attention
#
# A dot product can only ask whether two vectors point the same way. Attention was first built, by
# Bahdanau and others, with a small network as the judge of a match. It is lesson 00's layer,
# applied to the query and the key together, and followed by a dot product with a learned vector
# $v$:
#
# $$
# e_{ts} = \tanh(h_t W + m_s U) \cdot v
# $$
#
# This is called **additive attention**, because the query's part and the key's part are added.
# $W$ and $U$ are $D \times A$, where the hidden size $A$ is ours to choose. The mask, the softmax
# and the average are as before.
#
# ### Exercise: the additive score
#
# First do it for one query and one sentence.


# %% tags=["exercise"]
def additive_score(query, keys, W, U, v):
    """Scores (S,) for one query (D,) and keys (S, D). W and U are (D, A), and v is (A,)."""
    raise NotImplementedError


check(additive_score)

# %% [markdown]
# For a batch, every one of the $T$ queries must be added to every one of the $S$ keys. That is
# lesson 00's times table again: give each side a new axis where the other has its positions, and
# let broadcasting do the rest.

# %%
from_queries, from_keys = torch.randn(2, 5, 16), torch.randn(2, 3, 16)  # (B, T, A) and (B, S, A)
print(from_queries[:, :, None].shape, "+", from_keys[:, None].shape)
print((from_queries[:, :, None] + from_keys[:, None]).shape)


# %% [markdown]
# The result is $(B, T, S, A)$, a hidden vector for every pair.
#
# ### Exercise: additive attention in the model
#
# This class inherits everything from your last one, and replaces only `score`. Let three
# `nn.Linear` layers stand for $W$, $U$ and $v$, with `width // 4` for $A$. The last of them has
# one output, so it leaves an axis of length 1 at the end, which `.squeeze(-1)` removes.


# %% tags=["exercise"]
class ClassicAdditiveAttention(ClassicDotAttention):
    def __init__(self, source_size, target_size, width=128):
        super().__init__(source_size, target_size, width)
        raise NotImplementedError

    def score(self, queries, keys):
        """Scores (B, T, S) for queries (B, T, D) and keys (B, S, D)."""
        raise NotImplementedError


check(ClassicAdditiveAttention)

# %%
copiers["additive attention"] = trained(yours(ClassicAdditiveAttention), letters, 64, 4)[0]
table(
    ["model", "parameters", "test BLEU in copying"],
    [
        (name, f"{m.size:,}", m.evaluate(letters.pairs.test).interval())
        for name, m in copiers.items()
    ],
)

# %% [markdown]
# Both kinds of attention are far ahead of the single vector. Which of the two leads can change
# with the seed, so one run does not settle that. To compare them on the real corpus, call
# `trained` with this class, which takes another minute. The dot product has become the standard
# because it is cheaper: it is one matrix product, with no $(B, T, S, A)$ tensor to hold.
#
# Bahdanau's model differed from ours in its order, too. It *looks, then steps*: the previous
# state is the query, and the context goes into the GRU along with the token. Ours follows Luong
# and others, and *steps, then looks*. Their way lets the GRU know what it has already looked at.
# Ours lets all the steps attend at once, which is much faster.
#
# ## Explore
#
# The explorer puts your two models beside the course's own. That one is your attention model with
# a handful of refinements, which [lesson 08](08_better_translators.ipynb) explains. We give it
# only a short training here.
#
# Type a sentence and press Enter. Try a long one, a number, a name, and a word that it cannot
# know. "Look into" chooses whose attention is drawn. The beam and its alternatives are the
# subject of the next lesson.

# %%
models = {"the course's own": lesson.train(data, "attention", preset="quick")} | models
explore(models, probes[0].source)

# %%
plots.attention_map(models["the course's own"], probes[0].source, probes[0].target or None)

# %% [markdown]
# That is our first sentence again, as the course's own model reads it. The map is sharper, and it
# has the jump that we predicted: out to "yesterday" at the far right, and back to "bought".
#
# The explorer needs a running kernel. Here is what it shows for one sentence.

# %%
snapshot(models, probes[2].source)

# %% [markdown]
# First comes the chosen model's attention, and then each model's greedy translation. The last
# table lists other translations that the chosen model found likely. They are ranked by their
# score per token, which is the mean log-probability, so that a short sentence does not win merely
# by being short.

# %% [markdown]
# ## Recap
#
# - Attention is three steps: score each key against the query, take the softmax, and average the
#   values by those weights.
# - The weights add up to 1 over the source, and are 0 on padding. Dot products are divided by
#   $\sqrt{D}$.
# - It gives the decoder a fresh context at each step. That relieves the bottleneck, and the model
#   learns a rough alignment without being shown any.
# - A comparison needs equal data, steps and size, and an interval. An explanation needs a test of
#   its own.
#
# **What comes next.** You have now written every part of a translator, each with a stub to guide
# you. [Lesson 06b](06b_from_a_blank_page.ipynb) takes the stubs away.
#
# **Sources.** Bahdanau, Cho and Bengio, *Neural machine translation by jointly learning to align
# and translate* (2014). Luong, Pham and Manning, *Effective approaches to attention-based neural
# machine translation* (2015). The division by $\sqrt{D}$ is from Vaswani and others, *Attention
# is all you need* (2017).
