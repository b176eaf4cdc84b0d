# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 09 · The Transformer
#
# **Is attention enough?**
#
# Our GRUs have one job left, which is to tell each token about the others in its own sentence.
# They do it by passing a state along, one token at a time. So the tenth token cannot be worked on
# until the ninth is finished, and news from far back must survive many steps.
#
# Attention has neither problem. It reaches any position in one step, and it does all the
# positions at once. In 2017, Vaswani and others took the GRUs out and used attention for
# everything. What remains is the **Transformer**, the design behind today's large language
# models. You will build it from the bottom up, and be able to
#
# - write self-attention, and split it into heads;
# - say why it needs positions, masks, residual connections and normalisation;
# - write the encoder layer, the decoder layer and the whole model, and compare it with the GRU on
#   equal terms.
#
# You need [lesson 06](06_attention.ipynb), [lesson 08](08_better_translators.ipynb), and dropout
# from [lesson 08b](08b_scarce_data.ipynb). The lesson runs in under four minutes.

# %% tags=["settings"]
from wordbyword.teaching import Lesson

lesson = Lesson(
    corpus="tatoeba",  # or "phrasebook", or the path of your own file
    reverse=False,  # True translates the other way
    seed=0,
    preset="lesson",  # or "quick", which trains for less time
    device="auto",
)

# %%
import math

import torch
from torch import nn

from wordbyword.models import transformer as reference
from wordbyword.models.interface import Seq2Seq
from wordbyword.models.transformer import feed_forward
from wordbyword.special_tokens import PAD
from wordbyword.teaching import (
    check,
    diagrams,
    explore,
    hint,
    plots,
    show_source,
    solution,
    table,
    yours,
)

torch.manual_seed(lesson.seed)
torch.set_printoptions(precision=2, sci_mode=False)
data = lesson.data()

# %% [markdown]
# ## Self-attention
#
# In lesson 06 the queries came from one sentence, and the keys and values from the other. In
# **self-attention** all three come from the same sentence: every token looks at every token,
# itself included, and fetches what it needs.
#
# We cannot use the tokens' vectors as they are. Among vectors of like size, each matches itself
# best, so each token would mostly fetch itself. And what a word is *looking for* differs from
# what it *is*: a noun wants adjectives, not other nouns. So each vector is turned three ways, by
# three learned matrices:
#
# - into a **query**: what am I looking for?
# - into a **key**: what can I be found by?
# - into a **value**: what do I hand over when I am found?
#
# In this example the two numbers mean "is an adjective" and "is a noun". We have set $W_q$ by
# hand so that a noun asks for adjectives, and left the keys and the values equal to the vectors
# themselves.

# %%
words = ["the", "red", "hat"]
x = torch.tensor([[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]])
W_q = torch.tensor([[0.0, 0.0], [4.0, 0.0]])


def look(x):
    return ((x @ W_q) @ x.T / 2**0.5).softmax(dim=-1)


plots.heat_map(look(x), words, words, xlabel="looks at", ylabel="token")
print("the queries:", x @ W_q, sep="\n")
print("what 'hat' fetches:", (look(x) @ x)[2])


# %% [markdown]
# "The" and "red" have queries of zero, so they spread their attention evenly. The query of "hat"
# is (4, 0), which matches the key of "red", and so what it fetches is mostly the vector of "red".
# "Hat" has found out that it is red, in one step. It would take one step with ten words between
# them too, where a GRU would have to carry "red" through all ten.
#
# With the sentence's vectors as the rows of $X$, the whole thing is
#
# $$
# Q = X W_q \qquad K = X W_k \qquad V = X W_v
# $$
#
# $$
# \text{attention}(X) = \text{softmax}\!\left(\frac{Q K^\top}{\sqrt{D}}\right) V
# $$
#
# (In this one equation, as everywhere in the literature, $K$ and $V$ are the keys and the values,
# and not a beam's width and the vocabulary's size.)
#
# ### Exercise: self-attention


# %% tags=["exercise"]
def self_attention(x, W_q, W_k, W_v):
    """One sentence x (S, D) attends to itself. The matrices are (D, D). Return (S, D)."""
    raise NotImplementedError


check(self_attention)

# %% [markdown]
# ## Positions
#
# **Predict, then run.** Shuffle "the red hat" into "hat the red". What does "hat" fetch now?
#
# <details>
# <summary>Answer</summary>
#
# Exactly the same. A weighted sum does not care about order, so to self-attention "dog bites man"
# is "man bites dog". The GRU knew the order because it read in order.
#
# </details>

# %%
self_attention = yours(self_attention)
same = torch.eye(2)  # the matrix that changes nothing
print("in order:", self_attention(x, W_q, same, same)[2])
print("shuffled:", self_attention(x[[2, 0, 1]], W_q, same, same)[0])


# %% [markdown]
# So the order must be written into the vectors themselves. To each token's embedding we add a
# second vector, which depends only on its position: a **positional encoding**.
#
# It could not simply hold the position's number, which grows without limit and would drown the
# embedding. The Transformer uses sines and cosines, which work like the hands of a clock. A fast
# hand tells neighbours apart but soon comes round again, and a slow hand tells the start from the
# end. Together they fix the time. There are $D/2$ hands, and hand $i$ turns at the speed
# $\omega_i$. A sine and a cosine are the two coordinates of a hand's tip, so each hand takes two
# numbers. The vector for position $t$ holds
#
# $$
# \sin(t \, \omega_i) \quad\text{and}\quad \cos(t \, \omega_i), \qquad
# \omega_i = 10000^{-2i/D}, \qquad i = 0, 1, \dots, D/2 - 1
# $$
#
# For $D = 4$ the speeds are 1 and 0.01, so position 2 gets
# $(\sin 2, \sin 0.02, \cos 2, \cos 0.02)$. We put all the sines first, and then all the cosines.
#
# ### Exercise: the positional encoding


# %% tags=["exercise"]
def position_signal(places, width):
    """For positions (T,), their vectors (T, width): width / 2 sines, and then as many cosines."""
    # The speeds are 10_000 ** -(torch.arange(0, width, 2, device=places.device) / width).
    raise NotImplementedError


check(position_signal)

# %%
position_signal = yours(position_signal)
places = torch.arange(0, 20, 0.1)
signal = position_signal(places, 32)
plots.lines(
    {f"i = {i}": (places, signal[:, i]) for i in (0, 2, 4)},
    xlabel="position t",
    ylabel="sin(t ω)",
    ylim=(-1.1, 1.9),
    xticks=range(0, 21, 2),
    title="Three entries of the positional encoding, for D = 32",
)

# %% [markdown]
# Read upwards from any position, and you get three of its numbers. Positions 1 and 7 look much
# alike to the fastest wave, which has come round once, but the slower two tell them apart. Nearby
# positions get similar vectors, which is what lets a model learn "the word just before me".
#
# ## Masks
#
# With teacher forcing, the decoder is given the whole target at once. A GRU could not see ahead
# even so. Self-attention can, and at position $t + 1$ it would find the very token that position
# $t$ is supposed to predict. So each position must be allowed to see only itself and those before
# it. This is the **causal mask**.
#
# A Transformer uses attention in three places, and each has its mask.

# %%
diagrams.masks()


# %% [markdown]
# The sentence is "I ran", 我跑了 (*wǒ pǎo le*), and a tick means that the row's token may look at
# the column's. The left and right masks are lesson 06's, and only hide the source's padding. The
# middle one is the causal mask. The target's own padding needs no mask, because it comes last,
# and so no real token can see it.
#
# ### Exercise: the causal mask
#
# Comparing a row of positions with a column of them makes a table of True and False, by
# broadcasting.


# %% tags=["exercise"]
def may_look(length):
    """A boolean (length, length) tensor: True where the row's position may see the column's."""
    raise NotImplementedError


check(may_look)

# %% [markdown]
# ## Heads
#
# One softmax gives one blend, and a word may need several things at once: its adjective, its
# verb, and any "not". If it spreads its weight over all three, it gets them stirred together.
#
# So we run several attentions side by side, called **heads**. To keep the cost the same, we do
# not give each the whole width. We cut the queries, the keys and the values into slices, and each
# head works on one slice.

# %%
diagrams.heads()

# %% [markdown]
# Here three tokens have $D = 4$ numbers each, and there are two heads. Every head sees *all the
# tokens*, and *part of each token's numbers*. It makes its own scores, dividing by the square
# root of its own width, and its own attention weights. The heads' results are then laid side by
# side again, and one more learned matrix, $W_o$, mixes them.
#
# So multi-head attention has four $D \times D$ matrices: $W_q$, $W_k$, $W_v$ and $W_o$. That is
# one more than our `self_attention` had, and it is four however many heads there are.
#
# To compute all the heads at once, we give them an axis of their own, next to the batch. `@`
# works on the last two axes, so it will then treat each head like another sentence. Two
# operations move numbers between axes, and they are not the same.

# %%
numbers = torch.arange(6).reshape(2, 3)
print(numbers, numbers.reshape(3, 2), numbers.transpose(0, 1), sep="\n")


# %% [markdown]
# Both results have shape (3, 2). `reshape` keeps the numbers in their reading order, and only
# changes where the rows break. `transpose` swaps two axes, so that rows become columns. Use
# `reshape` to cut one axis into two, or to join two neighbours into one. Use `transpose` to
# change the axes' order.
#
# ### Bug hunt: splitting into heads
#
# This function returns a tensor of the right shape, so nothing will ever crash. The check's
# example shows which numbers it gives to each head.


# %% tags=["exercise"]
def split_heads(x, heads):
    """(B, T, D) → (B, heads, T, D / heads). Head 0 gets the first slice of every token's vector."""
    batch, length, width = x.shape
    return x.reshape(batch, heads, length, width // heads)


check(split_heads)

# %%
split_heads, may_look = yours(split_heads, may_look)


# %% [markdown]
# ### Exercise: multi-head attention
#
# We shall write one class for all three uses. Its queries come from `x`, and its keys and values
# from `memory`. For self-attention, the caller passes the same tensor as both. With $H$ heads,
# each of width $d = D / H$:
#
# | Step | Shape |
# |---|---|
# | the queries, split into heads | $(B, H, T, d)$ |
# | the keys and the values, split into heads | $(B, H, S, d)$ |
# | the scores, and the weights after the mask and softmax | $(B, H, T, S)$ |
# | each head's weighted average of its values | $(B, H, T, d)$ |
# | the heads joined again, by undoing `split_heads` | $(B, T, D)$ |
# | the output, after $W_o$ | $(B, T, D)$ |
#
# Use an `nn.Linear(width, width, bias=False)` for each of the four matrices. The mask is True
# where looking is allowed, and arrives in a shape that already broadcasts against the scores, so
# it needs no `None`. With four axes, transpose the keys by `.mT`, which always means the last
# two.


# %% tags=["exercise"]
class MultiHeadAttention(nn.Module):
    def __init__(self, width, heads):
        super().__init__()
        self.heads = heads
        raise NotImplementedError

    def forward(self, x, memory, mask):
        """The first two rows of the table. Then return what self.attend returns."""
        raise NotImplementedError

    def split_heads(self, x):
        return split_heads(x, self.heads)

    def attend(self, queries, keys, values, mask):
        """The other rows. Return the output (B, T, D), and the weights (B, H, T, S)."""
        raise NotImplementedError


check(MultiHeadAttention)

# %% [markdown]
# ## The rest of a layer
#
# Attention only moves information between positions. Three more ideas make it into a layer that
# can be stacked many times over.
#
# **A feed-forward network** works on what has been fetched. It is two linear layers with a bend
# between them, like lesson 02b's `Curve`, and it is applied to each position separately. In place
# of tanh it uses **ReLU**, $\max(0, a)$, which does not flatten out for large inputs.
# `nn.Sequential` makes one module out of several that run in turn.

# %%
show_source(feed_forward)

# %% [markdown]
# Its hidden layer is twice as wide as its input. (Large models usually make it four times.)
#
# **A residual connection**, which you met in lesson 08, goes round each part. We do not replace
# $x$ by the part's result. We *add* the result to it, so that each part only has to learn a
# correction.
#
# **Layer normalisation** comes before each part. All that adding makes the vectors grow, and a
# part learns best if its inputs are always of about the same size. `nn.LayerNorm(width)` shifts
# and scales each token's vector so that its numbers have mean 0 and standard deviation 1. Then it
# applies a learned scale and shift, so it has weights, and each part needs one of its own.

# %%
with torch.no_grad():
    print(nn.LayerNorm(4)(torch.tensor([[1.0, 2.0, 3.0, 6.0], [100.0, 200.0, 300.0, 600.0]])))

# %% [markdown]
# The second vector was a hundred times the first, and they come out the same: the pattern is kept
# and the size is forgotten. Here is how these ideas fit together in one layer of the encoder.

# %%
diagrams.residual_path()

# %% [markdown]
# You have seen that thick road before, in lesson 03's GRU. Nothing on it multiplies $x$, so the
# gradient travels back along it undiminished, however many layers there are. Each part is a side
# trip, which reads a normalised copy of $x$ and adds something back:
#
# $$
# x \leftarrow x + \text{dropout}\big(\text{part}(\text{LayerNorm}(x))\big)
# $$
#
# Take care that what you add to is the original $x$, and not the normalised copy. Write
# `x = x + ...` and not `x += ...`, which would overwrite a tensor that autograd still needs. And
# remember that your attention returns a pair, of which you want the first. `nn.Dropout(p)` is
# lesson 08b's dropout as a layer. It has no weights, so one will serve for the whole class.
#
# ### Exercise: an encoder layer

# %%
MultiHeadAttention = yours(MultiHeadAttention)


# %% tags=["exercise"]
class EncoderLayer(nn.Module):
    """Self-attention and then feed_forward(width), each as in the picture."""

    def __init__(self, width, heads, dropout):
        super().__init__()
        raise NotImplementedError

    def forward(self, x, mask):
        """From x (B, S, D) to the next x (B, S, D)."""
        raise NotImplementedError


check(EncoderLayer)

# %% [markdown]
# ## The decoder layer
#
# The decoder must also look at the source. So its layer has a third part between those two, in
# which the queries come from the target, and the keys and values from the encoder's final
# vectors. This is lesson 06's attention, and here it is called **cross-attention**.

# %%
diagrams.transformer()


# %% [markdown]
# Read each column from the bottom. The encoder, on the left, runs all its layers first. Since the
# residual road itself is never normalised, each side ends with one last LayerNorm, and the
# encoder's result is the memory. On the right, each target position first gathers what has been
# written so far, then uses that to ask the memory a question, and then works on the answer. Every
# decoder layer consults the same memory.
#
# ### Exercise: a decoder layer
#
# It has two attentions, which share no weights, and three LayerNorms. The memory comes normalised
# already, so pass it in as it is.


# %% tags=["exercise"]
class DecoderLayer(nn.Module):
    """Self-attention, cross-attention, and feed_forward(width)."""

    def __init__(self, width, heads, dropout):
        super().__init__()
        raise NotImplementedError

    def forward(self, x, mask, memory, source_mask):
        """`mask` is the causal one. Return the next x, and the cross-attention's weights."""
        raise NotImplementedError


check(DecoderLayer)

# %%
EncoderLayer, DecoderLayer = yours(EncoderLayer, DecoderLayer)


# %% [markdown]
# ## The whole model
#
# What is left is to stack the layers, and to give the stack our three methods.
#
# **The layers.** Keep them in an `nn.ModuleList`, which you make from a list and can loop over.
# An ordinary Python list would hide their weights from `parameters()`, and they would never be
# trained. Each of the two stacks also needs its one final LayerNorm.
#
# **`encode`** embeds the source, passes that through `self.with_positions`, and runs the
# encoder's layers and its LayerNorm. The padding mask must broadcast against scores of shape
# $(B, H, T, S)$, so it is `(source != PAD)[:, None, None]`.
#
# **`decode`** has a puzzle to solve. A GRU summed up the past in its hidden state, and a
# Transformer has no such thing: a new token must attend to all the earlier ones. So the state
# simply keeps the target's tokens so far. It starts with none, as `source[:, :0]`, which has
# shape $(B, 0)$. Each call then
#
# 1. joins the new tokens to the old ones, and puts the result in the next state;
# 2. embeds them all, adds the positions, and runs the decoder's layers and its LayerNorm, with a
#    `self.target_mask` as long as *all* the tokens so far;
# 3. keeps only the positions of the new tokens, which are the last `tokens.shape[1]`.
#
# For the attention weights, take the last layer's, keep the rows of the new tokens, and average
# over the heads.
#
# ### Exercise: the Transformer
#
# The embeddings and the output layer are written for you. As in lesson 08, the output layer
# shares its matrix with the target embedding. `nn.init.normal_` redraws that table with small
# numbers, so that the first logits are near an even guess. `with_positions` then multiplies the
# embeddings by $\sqrt{D}$, so that the positions do not drown them. `Seq2Seq` is an `nn.Module`
# that has the `forward` which you have now written three times.


# %% tags=["exercise"]
class Transformer(Seq2Seq):
    def __init__(self, source_size, target_size, width=128, layers=2, dropout=0.0, heads=4):
        super().__init__()
        self.source_embedding = nn.Embedding(source_size, width)
        self.target_embedding = nn.Embedding(target_size, width)
        for embedding in (self.source_embedding, self.target_embedding):
            nn.init.normal_(embedding.weight, std=0.5 * width**-0.5)
        self.output = nn.Linear(width, target_size, bias=False)
        self.output.weight = self.target_embedding.weight
        self.dropout = nn.Dropout(dropout)
        raise NotImplementedError  # for each side: `layers` layers, and one final LayerNorm

    def with_positions(self, x):
        """Embeddings (B, T, D), scaled up and with their positions added."""
        _, length, width = x.shape
        signal = position_signal(torch.arange(length, device=x.device), width)
        return self.dropout(x * width**0.5 + signal)

    def target_mask(self, length, device):
        return may_look(length).to(device)

    def encode(self, source):
        """Return the state: the memory (B, S, D), its mask, and the target tokens so far."""
        raise NotImplementedError

    def decode(self, tokens, state):
        """Return the features (B, T, D), the next state, and the weights (B, T, S)."""
        raise NotImplementedError

    def project(self, features):
        return self.output(features)


check(Transformer)

# %% [markdown]
# Reading the whole beginning again at every step is wasteful. Thanks to the causal mask, nothing
# later can change an earlier position's keys and values, so real systems compute each once and
# keep it, in a **key-value cache**. That changes the speed and not the result.
#
# ## Against the GRU
#
# Both models are trained by `lesson.train`, with lesson 08's refinements, on the same batches for
# the same number of steps. We choose the Transformer's width so that the two have about the same
# number of parameters. Each has a learning rate that was tuned for it on the validation set:
# `matrix_rate` is Muon's.

# %%
Transformer = yours(Transformer)
gru = lesson.train(data, "attention")
transformer = lesson.train(
    data, Transformer, width=144, layers=2, matrix_rate=0.02, steps=gru.history.steps
)

models = {"GRU with attention": gru, "Transformer": transformer}
plots.training_curves({name: model.history for name, model in models.items()}, data.corpus.name)

# %% [markdown]
# The solid lines are the training loss, and the dots are the loss on the validation set. The
# Transformer is the slower to start, since it must first learn to use its positions, and by the
# end the two are close.

# %%
results = {name: model.evaluate(data.pairs.test) for name, model in models.items()}
table(
    ["model", "parameters", "seconds", f"test BLEU on {data.corpus.name}"],
    [
        (name, f"{m.size:,}", round(m.history.seconds), results[name].interval())
        for name, m in models.items()
    ],
)
gain = results["Transformer"].gain_over(results["GRU with attention"])
score = results["Transformer"].bleu
standing = (
    "ahead of" if gain.low > 0 else "behind" if gain.high < 0 else "not to be told apart from"
)
lesson.conclude(
    score > 0.8 * results["GRU with attention"].bleu,
    f"Attention is enough to translate. At this size the Transformer is {standing} the "
    f"GRU: {gain} BLEU.",
    f"At this size the Transformer is far behind the GRU: {gain} BLEU.",
)

# %% [markdown]
# Do not be surprised that the famous model does not win. A GRU is built to care about order and
# nearness. A Transformer must learn that from data, and we have little. Its advantage is that no
# position waits for another in training. On two cores and short sentences, that counts for
# little. On thousands of GPUs and a trillion tokens, it decides everything.

# %%
lesson.show_translations(data, models)

# %% [markdown]
# Check each translation against its source, word by word, by the glosses. Look above all for what
# is *missing*. In the stored run, both models drop "red" from the first sentence, and both lose
# the camera from the last. Nothing in either model keeps count of which source words have been
# used, and a sentence with a word left out reads perfectly well, so this is the error that a
# reader of the translation is least likely to notice.

# %%
plots.attention_map(transformer, lesson.probes(data)[0].source)


# %% [markdown]
# That is the last layer's cross-attention, averaged over its heads. A dropped word has a column,
# and no row with its gloss. Its column need not be pale: a model can look straight at "red" and
# still write "hat". The map is often less tidy than a GRU's, because the work is shared among
# heads and layers.
#
# ## What the mask is for
#
# **Predict, then run.** We take the course's Transformer, and train it with no causal mask at
# all. What will the validation loss be, and what the BLEU?
#
# <details>
# <summary>Answer</summary>
#
# The loss will be absurdly good for so short a run, since validation uses teacher forcing too and
# the answer is in view. BLEU will be near zero, since in decoding there is no future to copy. A
# loss that looks too good is a symptom.
#
# </details>


# %%
class Cheat(reference.Transformer):
    def target_mask(self, length, device):
        return torch.ones(length, length, dtype=torch.bool, device=device)


cheat = lesson.train(data, Cheat, preset="quick")
cheat_loss, honest_loss = cheat.history.validation[-1][1], transformer.history.validation[-1][1]
cheat_bleu = cheat.evaluate(data.pairs.validation[::12]).bleu
lesson.conclude(
    cheat_bleu < score / 2,
    f"With no mask, BLEU is {cheat_bleu:.1f}, at a validation loss of {cheat_loss:.2f} "
    f"against the honest {honest_loss:.2f}.",
    "In so short a run the model with no mask did not learn to cheat.",
)

# %% [markdown]
# The model learned to copy its neighbour, which is far easier than translating. This is why
# `check` tests every model for looking ahead.
#
# ## Explore
#
# Give both models the same sentences, and see which words each of them loses.

# %%
explore(models, lesson.probes(data)[0].source)

# %% [markdown]
# ## Recap
#
# - Self-attention lets every token fetch from every other in one step. Heads let it fetch several
#   things, with four matrices in all.
# - It is blind to order without a positional encoding, and it cheats without a causal mask.
# - A layer is attention and a feed-forward network, each with a LayerNorm before it and a
#   residual connection round it. The decoder's layer adds cross-attention.
# - Keep the decoder alone, drop its cross-attention, and you have the design of GPT: lesson 03's
#   language model, with attention for a memory.
#
# **What is still missing.** Everything so far ran on a corpus that we chose and tidied for you.
# [Lesson 10](10_your_own_corpus.ipynb) hands over the keys.
#
# **Sources.** Vaswani and others, *Attention is all you need* (2017). He, Zhang, Ren and Sun,
# *Deep residual learning for image recognition* (2015). Ba, Kiros and Hinton, *Layer
# normalization* (2016). We normalise before each part, not after it as Vaswani and others did;
# see Xiong and others, *On layer normalization in the Transformer architecture* (2020).
