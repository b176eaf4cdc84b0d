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
# produce the same table from a tenth as many numbers. It cannot store every row, so it must find
# what rows have in common: that is how it discovers that some words are alike.
#
# We use NumPy and work out every gradient by hand, once, so that nothing PyTorch does later is
# magic. You will be able to
#
# - derive backpropagation for a two-layer network, and check it numerically;
# - write the loop that trains it, and the optimiser called Adam;
# - explain why an embedding is a matrix product in disguise;
# - train the same network far faster by thinking about what its loss depends on.
#
# You need the chain rule and matrix products, from [lesson 00](00_toolkit.ipynb). The lesson runs
# in about a minute.

# %% tags=["settings"]
from wordbyword.teaching import Lesson

lesson = Lesson(corpus="brown", seed=0)  # or corpus="phrasebook"

# %%
import time

import numpy as np

from wordbyword.models.bigram import count_gradients, one_hot_gradients
from wordbyword.models.counts import add_k, count_bigrams, kneser_ney, perplexity
from wordbyword.teaching import (
    check,
    diagrams,
    hint,
    plots,
    progress,
    show_source,
    solution,
    table,
    yours,
)
from wordbyword.text.monolingual import bigrams, prepare_text
from wordbyword.training.bigram import numerical_gradient, one_thread, train_on_counts

np.set_printoptions(precision=2, suppress=True)
corpus = lesson.sentences()
text = prepare_text(corpus)
V = len(text.vocabulary)
print(text)

# %% [markdown]
# ## The network
#
# A word goes in as a **one-hot** vector $x$: $V$ numbers, all 0 but for a 1 at the word's id. It
# is squeezed down to $D = 100$ numbers, then spread out again into a score for each possible next
# word. These scores are called **logits**.

# %%
diagrams.bigram_network()

# %% [markdown]
# Read the picture from left to right. Its narrow middle, $h$, is called the **hidden layer**,
# because it is neither the input nor the output. Vectors are rows in this course, so that a
# matrix holds one example in each row, as it does in the code.
#
# $$
# a = x W_1 \qquad h = \tanh(a) \qquad z = h W_2 \qquad p_w = \frac{e^{z_w}}{\sum_{w'}
# e^{z_{w'}}}
# $$
#
# $W_1$ is $V \times D$ and $W_2$ is $D \times V$. These are the **weights**, the numbers to be
# learned. The last step, **softmax**, turns scores into probabilities: the exponential makes each
# one positive, and dividing by the total makes them sum to 1. Here is the whole network with
# $V = 4$ and $D = 2$, reading word 1.

# %%
W1 = np.array([[0.1, 0.3], [1.0, -0.5], [-0.7, 0.2], [0.0, 0.9]])
W2 = np.array([[0.0, -1.0, 2.0, 0.5], [1.0, 0.0, -1.0, 1.0]])

x = np.array([0, 1, 0, 0])
h = np.tanh(x @ W1)
z = h @ W2
p = np.exp(z) / np.exp(z).sum()
print(f"a = {x @ W1}\nh = {h}\nz = {z}\np = {p}")

# %% [markdown]
# Word 2 has the largest logit, and so it gets the largest probability. Only the *differences*
# between logits matter: a lead of 1 makes a word $e \approx 2.7$ times as likely.
#
# **Predict, then run.** Add 100 to every logit. What happens to $p$? And if you add 1000?
#
# <details>
# <summary>Answer</summary>
#
# In mathematics, nothing: the factor $e^{100}$ cancels above and below. In a computer $e^{1000}$
# overflows, and we get infinity over infinity. The first fact cures the second: subtract each
# row's largest logit before taking exponentials.
#
# </details>

# %%
with np.errstate(all="ignore"):
    for added in (100, 1000):
        print(added, np.exp(z + added) / np.exp(z + added).sum())


# %% [markdown]
# `nan` means "not a number". Once one appears, it spreads to everything that is computed from it.
#
# ### Exercise: a softmax that cannot overflow


# %% tags=["exercise"]
def softmax_rows(logits):
    """Turn each row of logits (N, V) into probabilities. Rows may differ hugely in size."""
    raise NotImplementedError


check(softmax_rows)

# %% [markdown]
# ## Where to start
#
# Before it can learn, the network needs some weights to begin with. Zero seems the natural
# choice, and it fails completely: if all the hidden numbers start alike, they all get the same
# correction and stay alike for ever. So we start from random numbers. How large should they be?
#
# `random.standard_normal(shape)` draws numbers around 0 with a **standard deviation**, or typical
# size, of 1. Each logit adds up $D$ terms, and a sum of $D$ random terms is typically $\sqrt{D}$
# times as large as one of them. Here is what that does to the first predictions, with $D = 100$.

# %%
softmax_rows = yours(softmax_rows)
random = np.random.default_rng(lesson.seed)
hidden, drawn = np.tanh(random.standard_normal((200, 100))), random.standard_normal((100, V))

rows = []
for name, weights in [("as drawn", drawn), ("divided by √100", drawn / 10)]:
    logits = hidden @ weights
    guesses = softmax_rows(logits)
    rows.append((name, logits.std(), f"{guesses.max(axis=1).mean():.1%}", -np.log(guesses).mean()))
table(["second layer's weights", "typical logit", "favourite word gets", "mean loss"], rows)
print(f"An even guess would have a loss of log V = {np.log(V):.2f}")


# %% [markdown]
# With the weights as drawn, the network bets heavily on some random word, and its loss is far
# worse than an even guess. Its first steps would all be spent on unlearning that. With smaller
# weights it starts out knowing that it knows nothing. The usual rule is to **divide each matrix
# by the square root of its number of rows**. (For $W_1$, of which only one row is read at a time,
# that is smaller than it need be. We keep to the one rule, and the price is a slow first hundred
# steps.) It also gives you a useful test for any model in this course: the first loss should be
# close to $\log V$.
#
# ### Exercise: the first weights


# %% tags=["exercise"]
def initial_weights(size, width, random):
    """W1 (size, width) and W2 (width, size), drawn with the generator `random` and scaled."""
    raise NotImplementedError


check(initial_weights)

# %% [markdown]
# ## Learning is going downhill
#
# If the word that really came next is $w$, the loss is $L = -\log p_w$, as in lesson 01. The
# **gradient** $\partial L / \partial W$ says how fast the loss rises with each weight. **Gradient
# descent** moves every weight a small step the other way,
# $W \leftarrow W - \eta \, \partial L / \partial W$, where $\eta$ is the **learning rate**.
#
# **Backpropagation** finds the gradient by the chain rule, from the loss back towards the input.
# Write $\delta_z$ for $\partial L / \partial z$, and so on.
#
# **1. The logits.** Taking the logarithm of softmax gives $L = -z_w + \log \sum_{w'} e^{z_{w'}}$.
# Now differentiate by any one logit, $z_j$. The first term gives $-1$ if $j$ is the true word,
# and otherwise 0. For the second, use the chain rule. The slope of $\log u$ is $1/u$, and only
# one term of the sum has $z_j$ in it:
#
# $$
# \frac{\partial}{\partial z_j} \log \sum_{w'} e^{z_{w'}} =
# \frac{e^{z_j}}{\sum_{w'} e^{z_{w'}}} = p_j
# $$
#
# With $y$ the one-hot vector of the true word,
#
# $$
# \delta_z = p - y
# $$
#
# That is *what we predicted, minus what happened*. If $p = (0.2, 0.7, 0.1)$ and the first word
# came, then $\delta_z = (-0.8, 0.7, 0.1)$. Stepping against that raises the first logit, and
# lowers most the one that was most wrongly believed.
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
# If you lose track of the transposes, let the shapes guide you: a matrix's gradient has the shape
# of that matrix.
#
# Suppose that word 3 came next in our tiny example. One step should make it likelier. (For two
# vectors, $h^\top \delta_z$ is lesson 00's times table, which NumPy calls `np.outer`.)

# %%
y = np.array([0, 0, 0, 1])
d_z = p - y
d_a = (d_z @ W2.T) * (1 - h**2)
new_W1, new_W2 = W1 - 0.5 * np.outer(x, d_a), W2 - 0.5 * np.outer(h, d_z)
after = softmax_rows(np.tanh(x[None] @ new_W1) @ new_W2)[0]
print(f"d_z      = {d_z}\np before = {p}\np after  = {after}")

# %% [markdown]
# The last probability has risen, mostly at the cost of the former favourite.
#
# Stack the $N$ bigrams of a sentence as rows, and the same equations give the gradient of their
# *summed* loss: the matrix products do the adding. Here they are as a function, line for line.

# %%
show_source(one_hot_gradients)

# %% [markdown]
# ### Check it
#
# A wrong gradient rarely crashes. It just learns badly, and you blame the data. So test it
# against the definition of a derivative: nudge one weight by a tiny $\varepsilon$ each way, and
# compute $\big(L(W + \varepsilon) - L(W - \varepsilon)\big) / 2\varepsilon$.

# %%
initial_weights = yours(initial_weights)
small = initial_weights(6, 3, random)
example = np.array([2, 4, 5, 4]), np.array([4, 5, 4, 3])


def example_loss():
    return one_hot_gradients(*small, *example)[0]


by_hand = one_hot_gradients(*small, *example)[1:]
by_nudging = [numerical_gradient(example_loss, weights) for weights in small]
error = max(np.abs(a - b).max() for a, b in zip(by_hand, by_nudging))
lesson.conclude(
    error < 1e-7, f"The two gradients agree to within {error:.0e}.", f"They differ by {error:.0e}."
)


# %% [markdown]
# Nudging needs two runs of the network for every single weight, so it is only a test.
# Backpropagation finds all the slopes in one run.
#
# ## The indexing trick
#
# Look again at `a` in the tiny example: it is row 1 of `W1`. A one-hot vector times a matrix only
# picks out a row, at the cost of $V \times D$ multiplications, nearly all by zero. So write
# `W1[previous]` instead. In the same way, $x^\top \delta_a$ is zero except in that row, so only
# that row needs to move.
#
# A table of vectors that is read by id is called an **embedding**. Every model in this course
# starts with one.
#
# ### Exercise: the gradients, with no one-hot vectors
#
# Rewrite `one_hot_gradients` so that it builds neither `x` nor `y`. Return `d_a` in place of the
# gradient for `W1`: its row $i$ is the gradient for row `previous[i]` of `W1`. Your function will
# train the real network below.


# %% tags=["exercise"]
def gradients(W1, W2, previous, following):
    """For N bigrams: the summed loss, d_a (N, D), and the gradient for W2 (D, V)."""
    # Start from h = np.tanh(W1[previous]) and p = softmax_rows(h @ W2).
    # p[np.arange(len(p)), following] picks the true word's entry from each row.
    raise NotImplementedError


check(gradients)

# %% [markdown]
# ## Train it
#
# We could add up the gradient over the whole corpus before moving at all, but that is a great
# deal of work for one small step. Instead we take a step for each sentence, in random order. This
# is **stochastic gradient descent** (SGD): each step follows a noisy estimate of the true
# gradient, and the noise averages out. One pass over the training set is an **epoch**.
#
# There is one trap in moving the rows of `W1`. A sentence may hold the same word twice, and then
# its row should move twice.

# %%
ids, amounts = np.array([1, 2, 1]), np.array([10, 20, 30])

plain = np.zeros(3)
plain[ids] -= amounts

careful = np.zeros(3)
np.subtract.at(careful, ids, amounts)
print(plain, careful)

# %% [markdown]
# With `-=`, place 1 kept only the last of its two amounts.
# `np.subtract.at(array, indices, amounts)` changes the array in place and counts every one. It
# works on whole rows in the same way.
#
# ### Exercise: the training loop
#
# For each sentence in turn:
#
# 1. get its pairs, with `previous, following = bigrams([sentence])`;
# 2. get the loss and the gradients from your `gradients`;
# 3. move the rows of `W1`, and all of `W2`, by `rate` times their gradients, downhill;
# 4. note the loss *per token*, which is the summed loss divided by the number of pairs.
#
# The sentences come shuffled already.

# %%
gradients = yours(gradients)


# %% tags=["exercise"]
def sgd_epoch(W1, W2, sentences, rate):
    """One step for each sentence, in order. Return W1, W2, and a list of the steps' losses."""
    raise NotImplementedError


check(sgd_epoch)


# %% [markdown]
# Now your loop trains the real network. We keep the weights as `float32`, which has about seven
# digits and is twice as fast as NumPy's usual `float64`. `progress` wraps a list so that going
# through it shows a bar.


# %%
def new_weights():
    drawn = initial_weights(V, 100, np.random.default_rng(lesson.seed))
    return [W.astype(np.float32) for W in drawn]


def probabilities(W1, W2):
    """The network's whole table: row v holds P(w | v)."""
    return softmax_rows(np.tanh(W1) @ W2)


sgd_epoch = yours(sgd_epoch)
shuffled = [text.train[i] for i in random.permutation(len(text.train))]

started = time.perf_counter()
with one_thread():  # for products as small as these, one core is best
    W1, W2, losses = sgd_epoch(*new_weights(), progress(shuffled), 0.01)
sgd_seconds = time.perf_counter() - started

by_sgd, validation = probabilities(W1, W2), bigrams(text.validation)
sgd_perplexity = perplexity(by_sgd, *validation)
print(f"first loss {losses[0]:.2f}; one epoch in {sgd_seconds:.1f} s")
print(f"validation perplexity {sgd_perplexity:.1f}")

# %% [markdown]
# The first loss is $\log V$, as promised. One epoch brings the perplexity down from $V$ to the
# neighbourhood of lesson 01's tables.
#
# ### Seeing the trend
#
# Some sentences are much harder than others, so the loss jumps about. To see the trend we keep a
# **moving average**. At each step it keeps a share $\beta$ of its old value, and takes the rest
# from the newest loss:
#
# $$
# \bar L_t = \beta \bar L_{t-1} + (1 - \beta) L_t
# $$
#
# With $\beta = 0.99$, it is roughly the mean of the last hundred steps.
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
print("five losses of 8, averaged with β = 0.5:", [8 * (1 - 0.5**t) for t in range(1, 6)])


# %% [markdown]
# Every one of those losses was 8, and the average only creeps up towards it. Divide the first by
# $1 - 0.5$, the second by $1 - 0.25$, and so on, and each becomes 8.
#
# ### Exercise: a corrected moving average


# %% tags=["exercise"]
def moving_average(values, beta):
    """A list: after each value t = 1, 2, ..., the average so far divided by 1 - beta**t."""
    raise NotImplementedError


check(moving_average)

# %%
moving_average = yours(moving_average)
steps = np.arange(1, 1501)
corrected = np.array(moving_average(losses[:1500], 0.99))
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
# The single sentences are too noisy to read. The corrected average starts at $\log V$, waits
# while the small first weights grow, falls, and begins to level off. The plain average climbs up
# from zero and joins it after a few hundred steps.
#
# ### Bug hunt: somebody else's step
#
# A bug hunt gives you code that runs, and is wrong. This function's loss would even fall. It has
# two bugs, both common in published tutorials.


# %% tags=["exercise"]
def descend(W1, W2, previous, following, rate):
    """One step of gradient descent on the summed loss."""
    h = np.tanh(W1[previous])
    d_z = softmax_rows(h @ W2)
    d_z[np.arange(len(previous)), following] -= 1
    W2 -= rate * h.T @ d_z
    d_a = (d_z @ W2.T) * (1 - h**2)
    W1[previous] -= rate * d_a
    return W1, W2


check(descend)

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
show_source(count_gradients)

# %%
counts = count_bigrams(*bigrams(text.train), V).astype(np.float32)

with one_thread():
    started = time.perf_counter()
    count_gradients(W1, W2, counts)
    count_seconds = time.perf_counter() - started

plots.bars(
    {"your epoch of SGD": sgd_seconds, "one gradient from the counts": count_seconds},
    xlabel="seconds",
    title=f"Time to go once through {text.name}",
)


# %% [markdown]
# The upper bar is the run that you made above. The lower one takes in every bigram of the corpus
# too, and is so short that you can hardly see it. It buys only one step, where SGD took one for
# each sentence, so we need each step to go a long way.
#
# ### Adam
#
# There is an obstacle. The row of "the" now has a gradient thousands of times that of a rare
# word. A learning rate that is safe for the one leaves the other standing still.
#
# **Adam** gives every weight a step of its own size. For each weight it keeps two moving
# averages: $m$, of the gradient $g$, which says which way the weight has been pushed lately; and
# $s$, of the squared gradient, whose square root says how hard.
#
# $$
# m \leftarrow \beta_1 m + (1 - \beta_1) \, g \qquad\qquad
# s \leftarrow \beta_2 s + (1 - \beta_2) \, g^2
# $$
#
# Both start at zero, so at step $t$ we correct them just as you did the loss:
# $\hat m = m / (1 - \beta_1^t)$ and $\hat s = s / (1 - \beta_2^t)$. Then
#
# $$
# w \leftarrow w - \eta \, \frac{\hat m}{\sqrt{\hat s} + 10^{-8}}
# $$
#
# Suppose that one weight's gradient is always 1000. Then $\hat m = 1000$ and
# $\sqrt{\hat s} = 1000$, so it moves by $\eta$. Another, whose gradient is always 0.001, moves by
# $\eta$ as well: the size has cancelled. A third, whose gradient keeps changing sign, has
# $\hat m$ near 0 and hardly moves. The $10^{-8}$ only prevents a division by zero.
#
# A rule like this, for turning gradients into steps, is called an **optimiser**.
#
# ### Exercise: one step of Adam


# %% tags=["exercise"]
def adam_step(w, g, m, s, t, rate, beta1, beta2):
    """The new w, m and s (the last two uncorrected). Those and g are arrays of one shape."""
    raise NotImplementedError


check(adam_step)

# %% [markdown]
# `train_on_counts` calls `count_gradients`, and then your step for each of the two matrices,
# again and again with a slowly falling rate. We look at the validation set every five steps, and
# in the end keep the weights that did best there. This is called **early stopping**.

# %%
adam_step = yours(adam_step)
training, curve = bigrams(text.train), []
for step, weights in zip(range(1, 101), train_on_counts(*new_weights(), counts, adam_step)):
    if step % 5 == 0:
        current = probabilities(*weights)
        curve.append((step, perplexity(current, *training), perplexity(current, *validation)))
        if curve[-1][2] == min(point[2] for point in curve):
            (W1, W2), by_adam = weights, current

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
# The flat line is where a whole epoch of SGD ended. Adam is already below it when the plot
# begins, at step 15. On Brown its two curves then part. Past its best step, the network goes on
# improving on the training set by learning its accidents, and gets worse on new text. This is
# **overfitting**.
#
# Now the test set, with lesson 01's two models beside ours. As there, the validation set chooses
# $k$.

# %%
ks = [0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1]
best_k = min(ks, key=lambda k: perplexity(add_k(counts, k), *validation))

test = bigrams(text.test)
scores = {
    f"counts, add-{best_k}": perplexity(add_k(counts, best_k), *test),
    "counts, Kneser-Ney": perplexity(kneser_ney(counts), *test),
    "network, one epoch of SGD": perplexity(by_sgd, *test),
    "network, Adam on the counts": perplexity(by_adam, *test),
}
table(["model", f"test perplexity on {text.name}"], scores.items())
added, discounted, _, learned = scores.values()
lesson.conclude(
    learned < min(added, discounted),
    f"The network ({learned:.1f}) beats add-k ({added:.1f}) and Kneser-Ney ({discounted:.1f}).",
    f"The network ({learned:.1f}) does not beat the best counts "
    f"({min(added, discounted):.1f}) here.",
    certain=not corpus.synthetic,
)

# %% [markdown]
# One epoch of SGD is not enough to catch up with counting. Trained to its best, the network comes
# out level with the cleverest smoothing or a little ahead, although nobody told it anything about
# unseen pairs.
#
# ## What did it learn?
#
# Here is one corner of the table, twice: as counted, and as the network computes it.

# %%
before = [w for w in ["he", "she", "they", "will", "to", "in", "at", "on"] if w in text.vocabulary]
after = [
    w for w in ["is", "was", "are", "had", "be", "not", "go", "the", "a"] if w in text.vocabulary
]
corner = np.ix_(text.vocabulary.encode(before), text.vocabulary.encode(after))
plots.heat_maps(
    {"counted": add_k(counts, 1e-9)[corner], "learned": by_adam[corner]},
    before,
    after,
    "probability",
    xlabel="next token",
    ylabel="token just read",
)


# %% [markdown]
# The two are hard to tell apart. Notice also how alike the rows of "he" and "she" are, and those
# of "in", "at" and "on". Rows that repeat one another are what lets the network manage with so
# few numbers.
#
# ### Bug hunt: what to compare with the counts
#
# We want to plot the network's $\log P(w \mid v)$ against the counted one, for all the common
# pairs. A published tutorial does it like this.


# %% tags=["exercise"]
def learned_log_probabilities(W1, W2):
    """log P(w | v) for every v and w, as a (V, V) array."""
    return np.tanh(W1) @ W2


check(learned_log_probabilities)

# %%
v, w = np.nonzero(counts >= 5)
counted = np.log(counts[v, w] / counts.sum(axis=1)[v])
modelled = yours(learned_log_probabilities)(W1, W2)[v, w]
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
# Each dot is one pair of tokens, and on the line the two models agree. (A **correlation** of 1
# would mean that all the dots lay on one straight line.) The likeliest pairs, at the top right,
# lie right on it. Among the rarer ones more dots fall below the line than above, because the
# network has kept back some probability for pairs that it never saw.
#
# The second layer sees only $h$, so similar hidden vectors give similar predictions. With only
# $D$ numbers to use, words that are followed by the same things tend to end up close together.
# Nobody told the network what a pronoun or a number is. Here are some words, with those whose $h$
# points most nearly the same way. We find those by dividing each $h$ by its norm, and then taking
# dot products.

# %%
hidden = np.tanh(W1)
hidden /= np.linalg.norm(hidden, axis=1, keepdims=True)


def neighbours(word):
    order = np.argsort(-hidden @ hidden[text.vocabulary.ids[word]])
    return ", ".join(text.vocabulary.decode(order[1:6]))


words = [
    word for word in ["she", "three", "will", "monday", "father", "in"] if word in text.vocabulary
]
table(["word", "nearest words"], [(word, neighbours(word)) for word in words])

# %% [markdown]
# Pronouns have found pronouns, and numbers have found numbers. What the network learns about one
# of them, it now half knows about the others, and that is its kind of smoothing.
#
# ## Recap
#
# - With softmax and this loss, the gradient of the logits is $p - y$. The chain rule carries it
#   back, and a numerical check catches slips.
# - Training is a loop: compute the loss, find its gradient, and step against it. Adam gives each
#   weight a step of its own size.
# - An embedding is a one-hot product, done by indexing.
# - Squeezing the table through $D$ numbers makes similar words share what is known of them.
# - The largest speed-up came from asking what the loss depends on.
#
# **What is still wrong.** The network sees only one word, and anything better will have more
# layers, whose gradients we would not care to derive by hand. [Lesson 02b](02b_pytorch.ipynb) has
# PyTorch derive them for us.
#
# **Sources.** Bengio, Ducharme, Vincent and Jauvin, *A neural probabilistic language model*
# (2003). Kingma and Ba, *Adam: a method for stochastic optimization* (2014).
