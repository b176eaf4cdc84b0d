# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 03 · Recurrent networks
#
# **How do we remember more than one word?**
#
# A table for two words of context would have $V^2$ rows, and for ten words more rows than there
# are sentences ever written. A **recurrent network** keeps one vector in place of the words
# themselves, and updates it as it reads. You will be able to
#
# - let PyTorch do lesson 02's backpropagation for you;
# - say why a plain recurrent network forgets, and build the GRU cell that forgets less;
# - tell a layer's outputs from its state, and train a language model that beats every bigram.
#
# The lesson runs in about a minute.

# %% tags=["settings"]
from wordbyword.teaching import Lesson

lesson = Lesson(corpus="brown", seed=0, device="auto")  # or corpus="phrasebook"

# %%
import numpy as np
import torch
from torch import nn

from wordbyword import train_language_model
from wordbyword.models.bigram import BigramNetwork
from wordbyword.models.counts import count_bigrams, kneser_ney, perplexity
from wordbyword.models.language_model import LanguageModel
from wordbyword.teaching import check, diagrams, hint, plots, show_source, solution, table, yours
from wordbyword.text.monolingual import bigrams, prepare_text

torch.manual_seed(lesson.seed)
torch.set_printoptions(precision=2, sci_mode=False)

# %% [markdown]
# ## Gradients for free
#
# A PyTorch **tensor** is a NumPy array that can remember how it was computed. Write only the
# forward pass and call `backward()`: PyTorch walks that record in reverse, applying the chain
# rule as we did by hand. This is **autograd**. Does it agree with us?

# %%
ours = BigramNetwork(size=6, width=3)
previous, following = np.array([2, 4, 5, 4]), np.array([4, 5, 4, 3])
_, by_hand, _ = ours.one_hot_gradients(previous, following)

W1 = torch.tensor(ours.W1, requires_grad=True)
W2 = torch.tensor(ours.W2, requires_grad=True)
logits = torch.tanh(W1[previous]) @ W2
loss = nn.functional.cross_entropy(logits, torch.tensor(following), reduction="sum")
loss.backward()

lesson.conclude(
    np.allclose(W1.grad.numpy(), by_hand, atol=1e-5),
    "Autograd finds the gradient that we derived in lesson 02.",
    "Autograd and lesson 02 disagree.",
)

# %% [markdown]
# `cross_entropy` is PyTorch's name for softmax followed by $-\log p_w$. From here on we write
# forward passes only.
#
# ## A state that is carried along
#
# Let $x_t$ now be the embedding of the token read at step $t$. The **hidden state** $h_t$ is
# made from that and from the state before, and the next token is predicted from $h_t$. The same
# weights serve at every step, so a sentence may be of any length.

# %%
diagrams.recurrent_network()

# %% [markdown]
# The simplest update is lesson 02's hidden layer with one more term:
#
# $$
# h_t = \tanh(x_t W + h_{t-1} U)
# $$
#
# Try it with a state of one number, $W = 1$ and $U = 0.5$. The input is 1 at the first step and
# 0 after that, so all that remains in the state is the memory of that first input.

# %%
h = 0.0
for t, x in enumerate([1, 0, 0, 0, 0, 0], start=1):
    h = np.tanh(x * 1.0 + h * 0.5)
    print(f"h_{t} = {h:.3f}")

# %% [markdown]
# ### Exercise: one recurrent step


# %% tags=["exercise"]
def rnn_step(x, h, W, U):
    """The next state (B, D), from inputs x (B, I) and states h (B, D): B sentences at once."""
    raise NotImplementedError


check(rnn_step)

# %% [markdown]
# ## Why it forgets
#
# The memory above halves at every step. The gradient fares the same way on its journey back:
# each step multiplies it by $U$ and by the slope of tanh. Twenty factors of a half leave a
# millionth. The gradient **vanishes**, and the network gets no hint that an early word
# mattered. Factors above 1 make it **explode** instead.
#
# The **gated recurrent unit** (GRU) lets the network choose, at each step and for each number
# in the state, whether to keep it or to replace it. A **gate** is a vector of numbers between 0
# and 1, made by the sigmoid function $\sigma(a) = 1 / (1 + e^{-a})$. Leaving out the constant
# (**bias**) that is added to each product:
#
# $$
# \begin{aligned} r &= \sigma(x_t W_r + h_{t-1} U_r) && \text{reset: how much of the past to
# consult} \\ u &= \sigma(x_t W_u + h_{t-1} U_u) && \text{update: how much of the past to keep}
# \\ n &= \tanh(x_t W_n + r \odot (h_{t-1} U_n)) && \text{a candidate for the new state} \\ h_t
# &= u \odot h_{t-1} + (1 - u) \odot n \end{aligned}
# $$
#
# The last line is the important one. If the old state is 0.8, the candidate is −0.5 and $u$ is
# 0.9, the new state is $0.72 - 0.05 = 0.67$. Where $u$ is near 1 the state is *copied*, through
# no matrix and no tanh, and the gradient comes back along the same open road.
#
# ### Exercise: the GRU cell
#
# In practice the three $W$ matrices stand side by side in one, and so do the three $U$. You are
# given both products, and have the gates to write.


# %% tags=["exercise"]
def gru_step(from_x, from_h, h):
    """The next state (B, D). from_x is x @ W and from_h is h @ U, each (B, 3D)."""
    x_r, x_u, x_n = from_x.chunk(3, dim=-1)
    h_r, h_u, h_n = from_h.chunk(3, dim=-1)
    raise NotImplementedError


check(gru_step)

# %% [markdown]
# A layer is that cell in a loop. We borrow the weights of PyTorch's `nn.GRU`, so that we can
# compare the two.

# %%
cell = yours(gru_step)


class LoopedGRU(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.rnn = nn.GRU(width, width, batch_first=True)  # used for its weights alone

    def forward(self, x, state=None):  # (B, T, D), (1, B, D)
        h = torch.zeros_like(x[:, 0]) if state is None else state[0]
        states = []
        for x_t in x.unbind(dim=1):
            from_x = x_t @ self.rnn.weight_ih_l0.T + self.rnn.bias_ih_l0
            from_h = h @ self.rnn.weight_hh_l0.T + self.rnn.bias_hh_l0
            h = cell(from_x, from_h, h)
            states.append(h)
        return torch.stack(states, dim=1), h[None]  # (B, T, D), (1, B, D)


looped, x = LoopedGRU(4), torch.randn(2, 5, 4)
outputs, state = looped.rnn(x)
lesson.conclude(
    torch.allclose(looped(x)[0], outputs, atol=1e-5),
    "The cell from the equations gives the same numbers as nn.GRU.",
    "The cell and nn.GRU differ.",
)

# %% [markdown]
# ### Outputs and state
#
# **Predict, then run.** `nn.GRU` returned two things, `outputs` and `state`, for 2 sentences of
# 5 tokens and a width of 4. What are their shapes, and how are they related?
#
# <details>
# <summary>Answer</summary>
#
# `outputs` is (2, 5, 4): the hidden state after *every* token. `state` is (1, 2, 4): the hidden
# state after the *last* token, for each of the 1 layers. So for one layer it is a copy of
# `outputs[:, -1]`. Use the outputs to predict, and the state to carry on reading later.
#
# </details>

# %%
print(outputs.shape, state.shape)
print(outputs[0, -1].detach(), state[0, 0].detach(), sep="\n")

# %% [markdown]
# ### Exercise: where does each sentence end?
#
# Sentences in one tensor must be filled out to the same length, and a GRU reads the filling
# like anything else.


# %% tags=["exercise"]
def last_states(outputs, lengths):
    """From outputs (B, T, D), each sentence's state after its own last token: (B, D)."""
    raise NotImplementedError


check(last_states)

# %% [markdown]
# ### Measuring the memory
#
# Autograd can show the vanishing. We feed 40 random inputs to untrained layers, and ask how
# much the last state depends on each. The third layer has a bias that holds its update gate
# near 0.95, which is a thing that a GRU can learn and a plain network cannot.


# %%
def influence(layer):
    x = torch.randn(16, 40, 32, requires_grad=True)
    layer(x)[0][:, -1].sum().backward()
    return np.arange(40), x.grad.norm(dim=2).mean(dim=0).flip(0).numpy()


plain, fresh, keeping = (kind(32, 32, batch_first=True) for kind in (nn.RNN, nn.GRU, nn.GRU))
keeping.bias_hh_l0.data[32:64] = 3.0
curves = {
    "plain": influence(plain),
    "GRU, gate near 0.5": influence(fresh),
    "GRU, gate near 0.95": influence(keeping),
}
plots.lines(
    curves,
    yscale="log",
    xlabel="steps back",
    ylabel="size of the gradient",
    title="How far back does the gradient reach?",
)

ratio = curves["GRU, gate near 0.95"][1][30] / curves["plain"][1][30]
lesson.conclude(
    ratio > 1000,
    f"Thirty steps back, the GRU that keeps its state passes {ratio:.0e} times as much gradient.",
    "Here the gate made little difference.",
)

# %% [markdown]
# ## A language model with a memory
#
# The model embeds each token, runs a GRU over the vectors, and turns each of its outputs into
# logits for the next token.
#
# Two details are new. **LayerNorm** rescales a vector to mean 0 and variance 1, and then by a
# learned amount, which keeps training steady. And the logits are dot products with the
# *embedding table itself*, so each token has one vector for both reading and writing. (Dropout
# is off here. Lesson 08 explains it.)

# %%
show_source(LanguageModel)

# %% [markdown]
# The loop takes a step on a **batch** of many sentences at once; lessons 04 and 05 open it up.
# First a short run with the cell from the exercise, beside the course's faster layer. From the
# same seed, they should learn the same thing.

# %%
corpus = lesson.sentences()
text = prepare_text(corpus)
run = {"seed": lesson.seed, "device": lesson.device}


class LoopedLanguageModel(LanguageModel):
    def __init__(self, size, width):
        super().__init__(size, width)
        weights, self.gru = self.gru, LoopedGRU(width)
        self.gru.rnn = weights


short = {"steps": 40, "validations": 1, **run}
slow = train_language_model(text, LoopedLanguageModel, **short).history
fast = train_language_model(text, **short).history
table(
    ["layer", "validation loss", "seconds"],
    [
        (name, h.validation[-1][1], h.seconds)
        for name, h in [("looped", slow), ("the course's", fast)]
    ],
)

# %% [markdown]
# Now a full run.

# %%
writer = train_language_model(text, epochs=1 if corpus.synthetic else 2, **run)
plots.training_curves({"GRU": writer.history}, text.name)

counts = count_bigrams(*bigrams(text.train), len(text.vocabulary))
bigram = perplexity(kneser_ney(counts), *bigrams(text.test))
recurrent = writer.perplexity(text.test)
lesson.conclude(
    recurrent < 0.9 * bigram,
    f"Test perplexity on {text.name} falls from {bigram:.1f} (Kneser-Ney) to "
    f"{recurrent:.1f}: far more than lesson 02's network gained.",
    f"The GRU ({recurrent:.1f}) is not clearly ahead of Kneser-Ney ({bigram:.1f}).",
)

# %% [markdown]
# **Predict, then run.** "He does not" and "they are not" end in the same word. Can a bigram
# model continue them differently? Can this one?
#
# <details>
# <summary>Answer</summary>
#
# A bigram model cannot: it sees only "not". The GRU's state still holds "does" or "are", so it
# can ask for a bare verb after the one and something else after the other.
#
# </details>


# %%
def likeliest_after(beginning):
    return ", ".join(f"{token} {p:.2f}" for token, p in writer.likeliest(beginning).items())


table(
    ["after", "likeliest next tokens"],
    [(b, likeliest_after(b)) for b in ["he does not", "they are not"]],
)
for seed in range(5):
    print(writer.sample(seed=seed, limit=18))

# %% [markdown]
# ## Recap
#
# - Autograd does what we did by hand.
# - A recurrent network folds everything it has read into one state. Its outputs are that state
#   at every step.
# - Gradients shrink at each step back. A GRU's update gate can hold a road open for them.
#
# **What is still wrong.** The model writes more fluently, but it has nothing to say. To
# translate, it must be told *which* sentence to write, and for that it needs examples in two
# languages. [Lesson 04](04_sentence_pairs.ipynb) prepares them.
#
# **Sources.** Bengio, Simard and Frasconi, *Learning long-term dependencies with gradient
# descent is difficult* (1994). Cho and others, *Learning phrase representations using RNN
# encoder-decoder for statistical machine translation* (2014), which introduced the GRU.
