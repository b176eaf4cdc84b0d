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
# Our GRUs have one job left: to tell each token about the others in its own sentence. Attention
# can do that too, for all the tokens at once. Take the GRUs out, and what remains is the
# **Transformer**, the design behind today's large language models. You will be able to
#
# - build self-attention and split it into heads;
# - say why it needs positions and a causal mask, and what its cache holds;
# - compare it with the GRU on equal terms.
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
import torch

from wordbyword.fast import accelerate
from wordbyword.models.transformer import (
    DecoderLayer,
    MultiHeadAttention,
    Transformer,
    causal_mask,
    position_signal,
)
from wordbyword.teaching import check, diagrams, hint, plots, show_source, solution, table, yours
from wordbyword.text.batches import pad, shift

torch.manual_seed(lesson.seed)
torch.set_printoptions(precision=2, sci_mode=False)
data = lesson.data()

# %% [markdown]
# ## Self-attention
#
# In lesson 06 the queries came from one sentence, and the keys and values from the other. In
# **self-attention** all three come from the same sentence. Each token's vector is turned three
# ways by learned matrices: into a query (what I am looking for), a key (what I can be found by)
# and a value (what I hand over). With the sentence's vectors as the rows of $X$:
#
# $$
# Q = X W_q \qquad K = X W_k \qquad V = X W_v \qquad\qquad \text{attention}(X) =
# \text{softmax}\!\left(\frac{Q K^\top}{\sqrt{D}}\right) V
# $$
#
# (In this one equation, as everywhere in the literature, $K$ and $V$ are the keys and the
# values, not a beam's width and the vocabulary's size.)
#
# In this example the two numbers mean "is an adjective" and "is a noun". We have set $W_q$ by
# hand so that a noun asks for adjectives, and left the keys and values as they are.

# %%
words = ["the", "red", "hat"]
x = torch.tensor([[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]])
W_q = torch.tensor([[0.0, 0.0], [4.0, 0.0]])


def look(x):
    return ((x @ W_q) @ x.T / 2**0.5).softmax(dim=-1)


plots.heat_map(look(x), words, words, xlabel="looks at", ylabel="token")
print("what 'hat' fetches:", (look(x) @ x)[2])

# %% [markdown]
# "Hat" has found out that it is red, in one step. It would take one step with ten words between
# them too, where a GRU would have to carry "red" through all ten.
#
# ### Exercise: self-attention


# %% tags=["exercise"]
def self_attention(x, W_q, W_k, W_v):
    """One sentence x (S, D) attends to itself. The matrices are (D, D). Return (S, D)."""
    raise NotImplementedError


check(self_attention)

# %% [markdown]
# ## Heads
#
# One softmax gives one blend, and a word may need several things at once: its adjective, its
# verb, and any "not". So the $D$ numbers are cut into slices called **heads**. Each slice
# attends on its own, dividing by the square root of its own width. The results are laid end to
# end, and mixed by one more learned matrix. It takes no more weights than one wide head.
#
# ### Bug hunt: splitting into heads
#
# The shape that comes out is right.


# %% tags=["exercise"]
def split_heads(x, heads):
    """(B, T, D) → (B, heads, T, D / heads). Head 0 gets the first slice of every token's vector."""
    batch, length, width = x.shape
    return x.reshape(batch, heads, length, width // heads)


check(split_heads)

# %%
show_source(MultiHeadAttention)

# %% [markdown]
# ## Positions
#
# **Predict, then run.** Shuffle "the red hat" into "hat the red". What does "hat" fetch now?
#
# <details>
# <summary>Answer</summary>
#
# Exactly the same. A weighted sum does not care about order, so to self-attention "dog bites
# man" is "man bites dog". The GRU knew the order because it read in order.
#
# </details>

# %%
shuffled = x[[2, 0, 1]]
print((look(x) @ x)[2], (look(shuffled) @ shuffled)[0])

# %% [markdown]
# So we add the position to each embedding, as a vector of sines and cosines. They work like the
# hands of a clock: fast ones tell neighbours apart, and slow ones tell the start from the end.
# For position $t$ and $i = 0, \dots, D/2 - 1$, the entries are
#
# $$
# \sin(t \, \omega_i) \quad\text{and}\quad \cos(t \, \omega_i), \qquad \omega_i = 10000^{-2i/D}
# $$

# %%
places = torch.arange(0, 20, 0.1)
signal = position_signal(places, width=32)
plots.lines(
    {f"i = {i}": (places, signal[:, i]) for i in (0, 2, 4)},
    xlabel="position t",
    ylabel="sin(t ω)",
    ylim=(-1.1, 1.9),
    xticks=range(0, 21, 2),
    title="Three entries of the position signal, for D = 32",
)

# %% [markdown]
# ## The causal mask
#
# With teacher forcing, the decoder is given the whole target at once. If position $t$ could
# look at $t + 1$, it would find there the very token that it is to predict. So a **causal
# mask** lets each position see only itself and those before it.

# %%
tokens = ["<s>", "i", "like", "tea"]
plots.heat_map(
    causal_mask(4, 4), tokens, tokens, "allowed", xlabel="may look at", ylabel="position"
)

# %% [markdown]
# The mask has a happy consequence. Nothing later can change an earlier position's key or value,
# so in decoding we compute each once and keep it in a **cache**. A step then has one new query
# and many keys, and its mask is the *last row* of the picture. The cache is the Transformer's
# state. Unlike the GRU's, it grows.
#
# ### Exercise: a mask for training and for decoding


# %% tags=["exercise"]
def may_look(new, total):
    """A boolean (new, total) mask for the last `new` of `total` positions: True where allowed."""
    raise NotImplementedError


check(may_look)

# %% [markdown]
# ## The whole model
#
# Attention only moves information between positions. A **feed-forward** network, which is
# lesson 02's two layers applied to each position alone, then works on it. (In place of tanh it
# uses ReLU, $\max(0, a)$.) Each part adds its result to its input by a residual connection, so
# the gradient has an open road, as it had through the GRU's update gate.

# %%
diagrams.transformer()

# %%
show_source(DecoderLayer, Transformer.decode)

# %% [markdown]
# Let us put your mask in. A model that decodes differently from how it trained fails silently,
# so we test that first: a token at a time through the cache must give the logits of the whole
# sentence at once.

# %%
my_mask = yours(may_look)


class MyTransformer(Transformer):
    def target_mask(self, new, total, device):
        return torch.as_tensor(my_mask(new, total), device=device).bool()


tiny = MyTransformer(20, 30, width=16).eval()
accelerate(tiny)  # the model as shown reads everything again at each step; this adds the cache
source, target_in = pad([[5, 6, 7]]), shift(pad([[10, 11, 12, 13]]))

state, stepwise = tiny.encode(source), []
for t in range(target_in.shape[1]):
    features, state, _ = tiny.decode(target_in[:, t : t + 1], state)
    stepwise.append(tiny.project(features))
lesson.conclude(
    torch.allclose(torch.cat(stepwise, dim=1), tiny(source, target_in), atol=1e-4),
    "Step by step through the cache, the logits are those of the whole sentence.",
    "Decoding and training differ.",
)

# %% [markdown]
# **Predict, then run.** Train with no causal mask at all. What will the validation loss be, and
# what the BLEU?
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
class Cheat(Transformer):
    def target_mask(self, new, total, device):
        return torch.ones(new, total, dtype=torch.bool, device=device)


cheat = lesson.train(data, Cheat, preset="quick")
cheat_loss, cheat_bleu = (
    cheat.history.validation[-1][1],
    cheat.evaluate(data.pairs.validation[:100]).bleu,
)
print(f"validation loss {cheat_loss:.2f}, BLEU {cheat_bleu:.1f}")

# %% [markdown]
# ## Against the GRU
#
# The two get the same data, the same batches and steps, and about the same number of
# parameters.

# %%
gru = lesson.train(data, "attention")
transformer = lesson.train(data, MyTransformer, steps=gru.history.steps)
models = {"GRU with attention": gru, "Transformer": transformer}
plots.training_curves({name: model.history for name, model in models.items()}, data.corpus.name)

# %%
results = {name: model.evaluate(data.pairs.test) for name, model in models.items()}
table(
    ["model", "parameters", "seconds", f"test BLEU on {data.corpus.name}"],
    [
        (name, f"{m.size:,}", round(m.history.seconds), results[name].interval())
        for name, m in models.items()
    ],
)
gain, score = (
    results["Transformer"].gain_over(results["GRU with attention"]),
    results["Transformer"].bleu,
)
standing = (
    "ahead of" if gain.low > 0 else "behind" if gain.high < 0 else "not to be told apart from"
)
lesson.conclude(
    score > 0.8 * results["GRU with attention"].bleu,
    f"Attention is enough to translate. At this size the Transformer is {standing} the "
    f"GRU: {gain} BLEU.",
    f"At this size the Transformer is far behind the GRU: {gain} BLEU.",
)
lesson.conclude(
    cheat_bleu < score / 2,
    f"With no mask, BLEU was {cheat_bleu:.1f}, at a validation loss of {cheat_loss:.2f} "
    f"against the honest {transformer.history.validation[-1][1]:.2f}.",
    "In so short a run the model with no mask did not learn to cheat.",
)

# %%
plots.attention_map(transformer, lesson.probes(data)[0].source)

# %% [markdown]
# That is the last layer's attention to the source, averaged over its heads. It is often less
# tidy than the GRU's, because the work is shared among heads and layers.
#
# Do not expect the Transformer to win here. A GRU is built to care about order and nearness,
# and a Transformer must learn that from data, of which we have little. Its advantage is that no
# position waits for another in training. On two cores and short sentences that counts for
# nothing. On thousands of GPUs and a trillion tokens it decides everything.
#
# ## Recap
#
# - Self-attention lets every token fetch from every other in one step. Heads let it fetch
#   several things.
# - It is blind to order without positions, and it cheats without a causal mask.
# - Keep the decoder alone, drop its attention to the source, and you have the design of GPT:
#   lesson 03's language model, with attention for a memory.
#
# **What is still missing.** Everything so far ran on a corpus that we chose and tidied for you.
# [Lesson 10](10_your_own_corpus.ipynb) hands over the keys.
#
# **Sources.** Vaswani and others, *Attention is all you need* (2017). We normalise before each
# part, not after it as they did; see Xiong and others, *On layer normalization in the
# Transformer architecture* (2020).
