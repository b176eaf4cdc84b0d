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
# Lesson 05's encoder made a vector for every source word, and then we averaged them into one.
# **Attention** keeps the average but lets the decoder choose the weights, afresh for each token
# that it writes. That is the whole idea, and we shall measure what it gains. You will be able
# to
#
# - compute attention by hand, and write it with its mask;
# - tell Luong's dot-product attention from Bahdanau's additive kind;
# - test fairly whether it helps, and whether it looks where it should.
#
# The lesson runs in about two minutes.

# %% tags=["settings"]
from wordbyword.teaching import Lesson

lesson = Lesson(
    corpus="tatoeba",  # or "phrasebook", or the path of your own file
    reverse=False,  # True translates the other way
    seed=0,
    preset="lesson",  # or "quick", or "best"
    device="auto",
)

# %%
import math

import torch

from wordbyword.corpora.phrasebook import phrasebook
from wordbyword.models.tuned_gru import BahdanauLayer, DotAttention, LuongLayer, attend, dot_scores
from wordbyword.teaching import (
    check,
    diagrams,
    explore,
    hint,
    plots,
    show_source,
    snapshot,
    solution,
    table,
    yours,
)
from wordbyword.text.dataset import prepare
from wordbyword.translation.alignment import alignment_accuracy

torch.set_printoptions(precision=2, sci_mode=False)
data = lesson.data()

# %% [markdown]
# ## A soft look-up
#
# Think of a dictionary: you bring a **query**, find the **key** that matches it, and take away
# that key's **value**. Attention is the same, except that every key matches *to a degree*, and
# you take away a blend. A blend has a gradient, so the matching can be learned.
#
# The decoder has written 我喜欢 ("I like") and now needs the thing that is liked. Its state $h_t$
# is the query. The encoder's vectors $m_s$ are both the keys and the values.

# %%
diagrams.encoder_decoder(attention=True)

# %% [markdown]
# Here are the three steps with vectors of two numbers. Pretend that the first number means "is
# a person" and the second "is a thing".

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
# The context is mostly "tea". Another query would fetch another word from the same memory. In
# symbols, for target step $t$ and source position $s$:
#
# $$
# e_{ts} = \frac{h_t \cdot m_s}{\sqrt{D}} \qquad\qquad \alpha_{ts} = \frac{\exp
# e_{ts}}{\sum_{s'} \exp e_{ts'}} \qquad\qquad c_t = \sum_{s} \alpha_{ts} \, m_s
# $$
#
# Why $\sqrt{D}$? A dot product adds up $D$ terms, so its typical size grows as $\sqrt{D}$.
# Large scores would push softmax to all-or-nothing, where its gradient is nearly zero.
#
# **Predict, then run.** What is the context if the query is all zeros?
#
# <details>
# <summary>Answer</summary>
#
# Every score is 0, so every weight is $1/S$, and the context is the plain average. Lesson 05's
# model is attention that never asks for anything.
#
# </details>

# %%
print((memory @ torch.zeros(2)).softmax(dim=0) @ memory, memory.mean(dim=0))

# %% [markdown]
# ### Exercise: score a whole batch
#
# `@` multiplies the last two axes, once for each sentence, and `keys.mT` swaps those two axes.
# Your function will drive a real translator below.


# %% tags=["exercise"]
def score(queries, keys):
    """Scaled dot products (B, T, S) of queries (B, T, D) with keys (B, S, D)."""
    raise NotImplementedError


check(score)

# %% [markdown]
# ### Bug hunt: the weights
#
# This is the third place where padding can leak. Padding must get a weight of exactly 0, so its
# score is set to $-\infty$ *before* the softmax. A huge negative number does as well, so the
# `-1e9` here is right. The bug is one that has been published, because the model still trains
# and still translates, only worse.


# %% tags=["exercise"]
def attention_weights(scores, mask):
    """Weights (B, T, S) from scores (B, T, S). mask (B, S) is True on real source tokens."""
    scores = scores.masked_fill(~mask[:, None, :], -1e9)
    return scores.softmax(dim=0)


check(attention_weights)

# %% [markdown]
# ## In the model
#
# Set `LuongLayer.read` beside lesson 05's `DecoderLayer.read`. Only the context has changed,
# and there is not one new weight.

# %%
show_source(dot_scores, attend, LuongLayer, DotAttention)

# %% [markdown]
# ## A fair test
#
# To credit attention with a gain, nothing else may differ: the same data, steps, size and seed.

# %%
plain = lesson.train(data, "encoder-decoder")
attentive = lesson.train(data, "attention")
models = {"encoder-decoder": plain, "attention": attentive}
plots.training_curves({name: model.history for name, model in models.items()}, data.corpus.name)

# %% [markdown]
# Could a difference be luck in the choice of test sentences? The **bootstrap** finds out. It
# draws a new test set from the old, with repeats, a thousand times, and scores both models on
# each. The brackets hold 95% of the results.

# %%
results = {name: model.evaluate(data.pairs.test) for name, model in models.items()}
table(
    ["model", "parameters", "steps", f"test BLEU on {data.corpus.name}", "chrF"],
    [
        (name, f"{m.size:,}", m.history.steps, results[name].interval(), results[name].chrf)
        for name, m in models.items()
    ],
)
gain = results["attention"].gain_over(results["encoder-decoder"])
lesson.conclude(
    gain.low > 3,
    f"Attention gains {gain} BLEU, at equal data, steps and size.",
    f"Here attention changes BLEU by {gain}: not a large, clear gain.",
)

# %% [markdown]
# If the single vector was the trouble, attention should keep more of its score as sentences
# grow.

# %%
plots.bleu_by_length(results)


def kept(result):
    groups = list(result.by_length().values())
    return groups[-1].bleu / max(groups[0].bleu, 1e-9)


without, with_it = (kept(result) for result in results.values())
lesson.conclude(
    with_it > without,
    f"On the longest sentences attention keeps {with_it:.0%} of its BLEU on the shortest; "
    f"the single vector keeps {without:.0%}.",
    f"Here attention ({with_it:.0%}) holds up no better with length than the single "
    f"vector ({without:.0%}).",
    certain=data.corpus.synthetic,  # Tatoeba has too few long sentences to be sure
)

# %%
lesson.show_translations(data, models)

# %% [markdown]
# ## Seeing it look
#
# The weights $\alpha_{ts}$ make a picture. Each row is one token being written, and sums to 1.
#
# **Predict, then run.** In "Tom bought a red hat yesterday", Chinese puts "yesterday" straight
# after "Tom". What will that do to the picture?
#
# <details>
# <summary>Answer</summary>
#
# Where the two languages agree on order, the dark cells run down a diagonal. For "yesterday"
# they jump to the far right, and then come back.
#
# </details>

# %%
probes = lesson.probes(data)
plots.attention_map(attentive, probes[0].source)

# %% [markdown]
# Nobody told the model which word translates which. It was only ever asked for the next token,
# and looking at the right word turned out to be the best way to get it.
#
# ### Does it look at the right words?
#
# One pretty picture proves little, and for real sentences we have no answer to mark against.
# The **phrasebook** does. It is a synthetic corpus, generated by a small model-written grammar,
# so each pair comes with its true **alignment**. We train on it, make the model read the true
# translation, and count how often its strongest weight is on a truly aligned word.
#
# This run uses your `score`. A new model is just a subclass.

# %%
my_score = yours(score)


class MyLayer(LuongLayer):
    def score(self, queries, keys):
        return my_score(queries, keys)


class MyAttention(DotAttention):
    layer_type = MyLayer


synthetic = prepare(phrasebook())
mine = lesson.train(synthetic, MyAttention, preset="quick", steps=250)

accuracy = alignment_accuracy(mine, synthetic.pairs.test)
lesson.conclude(
    accuracy >= 0.8,
    "On the phrasebook, the strongest weight is on a truly aligned word for "
    f"{accuracy:.0%} of the aligned tokens.",
    "On the phrasebook, the strongest weight is on a truly aligned word for only "
    f"{accuracy:.0%} of the aligned tokens.",
)

# %%
pair = next(
    p
    for p in synthetic.pairs.test
    if " that " in p.source
    and " bought " in p.source
    and p.source.startswith("The")
    and len(p.target) < 20
)
plots.attention_map(mine, pair.source, pair.target, pair.alignment)

# %% [markdown]
# The rings are the true alignment. Where the model misses, it is often one word off, and need
# not be wrong to be: each $m_s$ knows about its neighbours too. A map shows where information
# was fetched from. It is not a full explanation of the output.
#
# The phrasebook also has longer sentences than Tatoeba does, so we can follow the fall with
# length further.

# %%
single_vector = lesson.train(synthetic, "encoder-decoder", preset="quick", steps=250)
plots.bleu_by_length(
    {
        "encoder-decoder": single_vector.evaluate(synthetic.pairs.test),
        "attention": mine.evaluate(synthetic.pairs.test),
    },
    edges=(6, 10, 15, 20),
)

# %% [markdown]
# ## The other attention
#
# Attention was first built another way. There are two differences.
#
# | | Bahdanau (additive) | Luong (dot-product) |
# |---|---|---|
# | order | look, then step | step, then look |
# | the query | the previous state, $h_{t-1}$ | the new state, $h_t$ |
# | the score | a small network | a dot product |
# | the context goes | into the GRU, and on to the output | only to the output |
#
# The small network is lesson 02's hidden layer, with learned $W$, $U$ and $v$:
#
# $$
# e_{ts} = \tanh(h_{t-1} W + m_s U) \cdot v \qquad\qquad h_t = \text{GRU}([x_t; c_t], h_{t-1})
# $$
#
# ### Exercise: the additive score


# %% tags=["exercise"]
def additive_score(query, keys, W, U, v):
    """Scores (S,) for one query (D,) and keys (S, D). W and U are (D, A), and v is (A,)."""
    raise NotImplementedError


check(additive_score)

# %%
show_source(BahdanauLayer)

# %% [markdown]
# Notice the loop. Bahdanau's GRU needs the context before it can step, so it must attend one
# token at a time even in training. In return, its state knows what it has already looked at. We
# compare the two at the `quick` size.

# %%
kinds = {kind: lesson.train(data, preset="quick", attention=kind) for kind in ("dot", "additive")}
table(
    ["attention", "parameters", "seconds", "validation BLEU"],
    [
        (
            kind,
            f"{m.size:,}",
            round(m.history.seconds),
            m.evaluate(data.pairs.validation).interval(),
        )
        for kind, m in kinds.items()
    ],
)

# %% [markdown]
# ## Explore
#
# Type a sentence and press Enter. Try a long one, a number, a name, and a word that it cannot
# know. The beam's alternatives are the subject of the next lesson.

# %%
explore(models, probes[0].source)

# %% [markdown]
# The explorer needs a running kernel. Here is what it shows for one sentence.

# %%
snapshot(models, probes[-1].source)

# %% [markdown]
# ## Recap
#
# - Attention is score, softmax, weighted average. The weights sum to 1 over the source, and are
#   0 on padding.
# - It gives the decoder a fresh context at each step, and it learns alignment without being
#   shown any.
# - A comparison needs equal data, steps and size, and an interval.
#
# **What is still wrong.** We take the likeliest token at each step and never reconsider,
# although a good first word can lead to a poor sentence. And we have trusted BLEU without
# looking inside it. [Lesson 07](07_decoding_and_scoring.ipynb) takes up both.
#
# **Sources.** Bahdanau, Cho and Bengio, *Neural machine translation by jointly learning to
# align and translate* (2014). Luong, Pham and Manning, *Effective approaches to attention-based
# neural machine translation* (2015); we leave out their "input feeding", which would bring the
# loop back.
