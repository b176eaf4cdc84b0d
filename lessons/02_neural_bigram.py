# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 02 · A neural bigram
#
# **Can a network learn that table?**
#
# Lesson 01 filled a $V \times V$ table by counting, each row alone. Here we ask a network to
# produce the same table from a tenth as many numbers. It cannot store every row, so it must
# find what rows have in common: that is how it discovers that some words are alike.
#
# We use NumPy and work out every gradient by hand, once, so that nothing PyTorch does later is
# magic. You will be able to
#
# - derive backpropagation for a two-layer network, and check it numerically;
# - explain why an embedding is a matrix product in disguise;
# - train the same network far faster by thinking about what its loss depends on.
#
# You need the chain rule and matrix products. The lesson runs in about a minute.

# %% tags=["settings"]
from wordbyword.teaching import Lesson

lesson = Lesson(corpus="brown", seed=0)  # or corpus="phrasebook"

# %%
import time

import numpy as np

from wordbyword.models.bigram import BigramNetwork, softmax
from wordbyword.models.counts import add_k, count_bigrams, kneser_ney, perplexity
from wordbyword.teaching import check, diagrams, hint, plots, show_source, solution, table, yours
from wordbyword.text.monolingual import bigrams, prepare_text
from wordbyword.training.bigram import (
    numerical_gradient,
    smooth,
    train_on_counts,
    train_per_sentence,
)

np.set_printoptions(precision=2, suppress=True)
corpus = lesson.sentences()
text = prepare_text(corpus)
V = len(text.vocabulary)
print(text)

# %% [markdown]
# ## The network
#
# A word goes in as a **one-hot** vector $x$: $V$ numbers, all 0 but for a 1 at the word's id.
# It is squeezed down to $D = 100$ numbers, then spread out again into a score for each possible
# next word. These scores are called **logits**.

# %%
diagrams.bigram_network()

# %% [markdown]
# Vectors are rows in this course, so that a matrix holds one example in each row, as it does in
# the code.
#
# $$
# a = x W_1 \qquad h = \tanh(a) \qquad z = h W_2 \qquad p_w = \frac{e^{z_w}}{\sum_{w'}
# e^{z_{w'}}}
# $$
#
# $W_1$ is $V \times D$ and $W_2$ is $D \times V$. These are the **weights**, the numbers to be
# learned. The last step, **softmax**, makes any scores positive and makes them sum to 1. Here
# is the whole network with $V = 4$ and $D = 2$, reading word 1.

# %%
W1 = np.array([[0.1, 0.3], [1.0, -0.5], [-0.7, 0.2], [0.0, 0.9]])
W2 = np.array([[0.0, -1.0, 2.0, 0.5], [1.0, 0.0, -1.0, 1.0]])

x = np.array([0, 1, 0, 0])
h = np.tanh(x @ W1)
z = h @ W2
p = np.exp(z) / np.exp(z).sum()
print(f"a = {x @ W1}\nh = {h}\nz = {z}\np = {p}")

# %% [markdown]
# **Predict, then run.** Add 100 to every logit. What happens to $p$? And if you add 1000?
#
# <details>
# <summary>Answer</summary>
#
# In mathematics, nothing: the factor $e^{100}$ cancels above and below. In a computer
# $e^{1000}$ overflows, and we get infinity over infinity. The first fact cures the second:
# subtract each row's largest logit before taking exponentials.
#
# </details>

# %%
with np.errstate(all="ignore"):
    for added in (100, 1000):
        print(added, np.exp(z + added) / np.exp(z + added).sum())

# %% [markdown]
# ### Exercise: a softmax that cannot overflow


# %% tags=["exercise"]
def softmax_rows(logits):
    """Turn each row of logits (N, V) into probabilities. Rows may differ hugely in size."""
    raise NotImplementedError


check(softmax_rows)

# %% [markdown]
# ## Learning is going downhill
#
# If the word that really came next is $w$, the loss is $L = -\log p_w$, as in lesson 01. The
# **gradient** $\partial L / \partial W$ says how fast the loss rises with each weight.
# **Gradient descent** moves every weight a small step the other way,
# $W \leftarrow W - \eta \, \partial L / \partial W$, where $\eta$ is the **learning rate**.
#
# **Backpropagation** finds the gradient by the chain rule, from the loss back towards the
# input. Write $\delta_z$ for $\partial L / \partial z$, and so on.
#
# **1. The logits.** $L = -z_w + \log \sum_{w'} e^{z_{w'}}$. Differentiate by any one logit: the
# second term gives that word's probability, and the first gives $-1$ if it is the true word.
# With $y$ the one-hot vector of the true word,
#
# $$
# \delta_z = p - y
# $$
#
# That is *what we predicted, minus what happened*.
#
# **2. Through $z = hW_2$.** The logit $z_j$ contains the term $h_i \, W_2[i, j]$, so that
# weight's gradient is $h_i$ times entry $j$ of $\delta_z$. And $h_i$ feeds every logit, so it
# collects from all of them:
#
# $$
# \frac{\partial L}{\partial W_2} = h^\top \delta_z \qquad\qquad \delta_h = \delta_z W_2^\top
# $$
#
# **3. Through tanh,** whose slope is $1 - \tanh^2$, and then through $a = xW_1$ just as in step
# 2. ($\odot$ multiplies entry by entry.)
#
# $$
# \delta_a = \delta_h \odot (1 - h^2) \qquad\qquad \frac{\partial L}{\partial W_1} = x^\top
# \delta_a
# $$
#
# Suppose that word 3 came next in our tiny example. One step should make it likelier.

# %%
y = np.array([0, 0, 0, 1])
d_z = p - y
d_a = (d_z @ W2.T) * (1 - h**2)
new_W1, new_W2 = W1 - 0.5 * np.outer(x, d_a), W2 - 0.5 * np.outer(h, d_z)
print(f"d_z      = {d_z}\np before = {p}\np after  = {softmax(np.tanh(x @ new_W1) @ new_W2)}")

# %% [markdown]
# Stack the $N$ bigrams of a sentence as rows, and the same equations give the gradient of their
# *summed* loss: the matrix products do the adding.

# %%
show_source(BigramNetwork.one_hot_gradients)

# %% [markdown]
# ### Check it
#
# A wrong gradient rarely crashes. It just learns badly, and you blame the data. So test it
# against the definition of a derivative: nudge one weight by a tiny $\varepsilon$ each way, and
# compute $\big(L(W + \varepsilon) - L(W - \varepsilon)\big) / 2\varepsilon$.

# %%
small = BigramNetwork(size=6, width=3, dtype=np.float64)
example = np.array([2, 4, 5, 4]), np.array([4, 5, 4, 3])
_, d_W1, d_W2 = small.one_hot_gradients(*example)

error = max(
    np.abs(
        by_hand - numerical_gradient(lambda: small.one_hot_gradients(*example)[0], weights)
    ).max()
    for by_hand, weights in [(d_W1, small.W1), (d_W2, small.W2)]
)
lesson.conclude(
    error < 1e-7, f"The two gradients agree to within {error:.0e}.", f"They differ by {error:.0e}."
)

# %% [markdown]
# ## The indexing trick
#
# Look again at `a` in the tiny example: it is row 1 of `W1`. A one-hot vector times a matrix
# only picks out a row, at the cost of $V \times D$ multiplications, nearly all by zero. So
# write `W1[previous]` instead. In the same way, $x^\top \delta_a$ is zero except in that row,
# so only that row needs to move.
#
# A table of vectors that is read by id is called an **embedding**. Every model in this course
# starts with one.
#
# ### Exercise: the gradients, with no one-hot vectors
#
# Your function will train the real network below.


# %% tags=["exercise"]
def gradients(W1, W2, previous, following):
    """For N bigrams: the summed loss, d_a (N, D), and the gradient for W2 (D, V)."""
    # Start from h = np.tanh(W1[previous]) and p = softmax(h @ W2).
    # p[np.arange(len(p)), following] picks the true word's entry from each row.
    raise NotImplementedError


check(gradients)

# %% [markdown]
# ### Bug hunt: one step of descent
#
# This function runs, and its loss would even fall. It has two bugs, both common in published
# tutorials. Try it in your head on a sentence that has "the" twice.


# %% tags=["exercise"]
def descend(W1, W2, previous, following):
    """One step of gradient descent, at rate 0.5, on the summed loss."""
    h = np.tanh(W1[previous])
    d_z = softmax(h @ W2)
    d_z[np.arange(len(previous)), following] -= 1
    W2 -= 0.5 * h.T @ d_z
    d_a = (d_z @ W2.T) * (1 - h**2)
    W1[previous] -= 0.5 * d_a
    return W1, W2


check(descend)

# %% [markdown]
# ## Train it
#
# We take one step for each sentence, in random order. This is **stochastic** gradient descent
# (SGD): each step follows a noisy estimate of the true gradient. One pass over the training set
# is an **epoch**.

# %%
chosen = yours(gradients)
by_sentence = BigramNetwork(V, seed=lesson.seed)

started = time.perf_counter()
losses = train_per_sentence(
    by_sentence,
    text.train,
    seed=lesson.seed,
    gradients=lambda net, v, w: chosen(net.W1, net.W2, v, w),
)
sgd_seconds = time.perf_counter() - started

validation = bigrams(text.validation)
sgd_perplexity = perplexity(by_sentence.table(), *validation)
print(f"one epoch in {sgd_seconds:.1f} s; validation perplexity {sgd_perplexity:.1f}")

# %% [markdown]
# Some sentences are much harder than others, so the loss jumps about. To see the trend, keep a
# moving average, $\bar L_t = \beta \bar L_{t-1} + (1 - \beta) L_t$, with $\beta = 0.99$.
#
# **Predict, then run.** The average starts from $\bar L_0 = 0$. What will its first few hundred
# steps look like?
#
# <details>
# <summary>Answer</summary>
#
# It will *rise*, although the loss is falling. After $t$ steps the real losses carry a total
# weight of only $1 - \beta^t$, and the rest is on the starting zero. Dividing by $1 - \beta^t$
# removes this bias exactly.
#
# </details>

# %%
steps = np.arange(1, 1501)
corrected = np.array(smooth(losses[:1500]))
plots.lines(
    {
        "corrected average": (steps, corrected),
        "plain average": (steps, corrected * (1 - 0.99**steps)),
        "every 25th sentence": (steps[::25], losses[:1500:25]),
    },
    xlabel="step",
    ylabel="loss per token",
    title=f"The first steps on {text.name}",
)

# %% [markdown]
# ## The whole corpus in one step
#
# The network sees one word, so every time it reads "the" it computes the very same $p$. Why
# compute it thousands of times? Group equal bigrams together, and the loss of the entire corpus
# is
#
# $$
# L = -\sum_{v, w} C_{vw} \log P(w \mid v)
# $$
#
# where $C$ is lesson 01's count matrix. The corpus matters through nothing else. Adding up
# $p - y$ over the $n_v$ bigrams that start with $v$ gives $n_v \, p - C_v$ for that row, where
# $C_v$ is row $v$ of $C$: *the counts that the model expects, minus those that were seen*.

# %%
show_source(BigramNetwork.count_gradients)

# %%
counts = count_bigrams(*bigrams(text.train), V).astype(np.float32)
probe, some = BigramNetwork(V), [bigrams([sentence]) for sentence in text.train[:300]]


def seconds(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


scale = len(text.train) / len(some)  # the first two are timed on a sample, and scaled up
timings = {
    "one-hot products": scale * seconds(lambda: [probe.one_hot_gradients(*b) for b in some]),
    "indexing trick": scale * seconds(lambda: [probe.row_gradients(*b) for b in some]),
    "count matrix": seconds(lambda: probe.count_gradients(counts)),
}
plots.bars(
    timings,
    xscale="log",
    xlabel="seconds (log scale)",
    title="Time for the gradient of the whole corpus",
)

# %% [markdown]
# Now each step is exact and cheap, but a new trouble appears: the row of "the" has a gradient
# thousands of times that of a rare word, and no one learning rate suits both. **Adam** solves
# this. It keeps two moving averages for each weight, of its gradient and of its squared
# gradient, both corrected as above, and steps by the first over the square root of the second.
# Every weight then moves at about the same pace.
#
# We keep the weights from the step that did best on the validation set, which is called **early
# stopping**.

# %%
network = BigramNetwork(V, seed=lesson.seed)
training, curve, best = bigrams(text.train), [], None
for step in train_on_counts(network, counts):
    if step % 5 == 0:
        current = network.table()
        curve.append((step, perplexity(current, *training), perplexity(current, *validation)))
        if curve[-1][2] == min(point[2] for point in curve):
            best = network.W1.copy(), network.W2.copy()
    if step == 100:
        break
network.W1, network.W2 = best

at, on_training, on_validation = np.array(curve[2:]).T
plots.lines(
    {
        "training": (at, on_training),
        "validation": (at, on_validation),
        "SGD, validation": (at, np.full_like(at, sgd_perplexity)),
    },
    xlabel="step on the count matrix",
    ylabel="perplexity",
    title=text.name,
)

# %% [markdown]
# On Brown the two curves part. Past its best step, the network goes on improving on the
# training set by learning its accidents, and gets worse on new text. This is **overfitting**.

# %%
test = bigrams(text.test)
scores = {
    "counts, add-0.1": perplexity(add_k(counts, 0.1), *test),
    "counts, Kneser-Ney": perplexity(kneser_ney(counts), *test),
    "network, one epoch of SGD": perplexity(by_sentence.table(), *test),
    "network, count matrix": perplexity(network.table(), *test),
}
table(["model", f"test perplexity on {text.name}"], scores.items())
added, discounted, _, learned = scores.values()
lesson.conclude(
    learned < min(added, discounted),
    f"The network ({learned:.1f}) beats add-0.1 ({added:.1f}) and Kneser-Ney ({discounted:.1f}).",
    f"The network ({learned:.1f}) does not beat the best counts "
    f"({min(added, discounted):.1f}) here.",
    certain=not corpus.synthetic,
)

# %% [markdown]
# ## What did it learn?
#
# ### Bug hunt: what to compare with the counts
#
# We want to plot the network's $\log P(w \mid v)$ against the counted one.


# %% tags=["exercise"]
def learned_log_probabilities(W1, W2):
    """log P(w | v) for every v and w, as a (V, V) array."""
    return np.tanh(W1) @ W2


check(learned_log_probabilities)

# %%
v, w = np.nonzero(counts >= 5)
counted = np.log(counts[v, w] / counts.sum(axis=1)[v])
modelled = np.log(network.table()[v, w])
plots.against(
    counted,
    modelled,
    xlabel="log-probability, counted",
    ylabel="log-probability, learned",
    title=f"Bigrams seen 5 times or more in {text.name}",
)
agreement = np.corrcoef(counted, modelled)[0, 1]
lesson.conclude(
    agreement > 0.9,
    f"Where the counts are reliable, the network has learned them: correlation {agreement:.2f}.",
    f"The network has not learned the counts well: correlation {agreement:.2f}.",
)

# %% [markdown]
# The second layer sees only $h$, so similar hidden vectors give similar predictions. With only
# $D$ numbers to use, words that are followed by the same things tend to end up close together.
# Nobody told the network what a pronoun or a number is. Here are some words, with those whose
# $h$ points most nearly the same way.

# %%
hidden = np.tanh(network.W1)
hidden /= np.linalg.norm(hidden, axis=1, keepdims=True)


def neighbours(word):
    order = np.argsort(-hidden @ hidden[text.vocabulary.ids[word]])
    return ", ".join(text.vocabulary.decode(order[1:6]))


words = [
    word for word in ["she", "three", "will", "monday", "father", "in"] if word in text.vocabulary
]
table(["word", "nearest words"], [(word, neighbours(word)) for word in words])

# %% [markdown]
# ## Recap
#
# - With softmax and this loss, the gradient of the logits is $p - y$. The chain rule carries it
#   back, and a numerical check catches slips.
# - An embedding is a one-hot product, done by indexing.
# - Squeezing the table through $D$ numbers makes similar words share what is known of them.
# - The largest speed-up came from asking what the loss depends on.
#
# **What is still wrong.** The network is at best a little better than good counting, because it
# too sees only one word. After "the cats that live next door", it cannot know that the verb
# must be plural. [Lesson 03](03_recurrent_networks.ipynb) gives it a memory.
#
# **Sources.** Bengio, Ducharme, Vincent and Jauvin, *A neural probabilistic language model*
# (2003). Kingma and Ba, *Adam: a method for stochastic optimization* (2014).
