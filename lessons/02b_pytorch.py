# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 02b · PyTorch
#
# **What does PyTorch do for us?**
#
# In lesson 02 you did four jobs by hand. You made the weights, derived their gradients, wrote an
# optimiser, and fed in the data. **PyTorch** has a tool for each of those jobs, and leaves you
# only the interesting one, which is to say what the network computes.
#
# This lesson builds lesson 02's network again, replacing one hand-made part at a time. The model
# is not new, so that all your attention can go to the tools. Every later lesson uses them. You
# will be able to
#
# - work with tensors, and have their gradients found for you;
# - write a model as a class;
# - write the training loop that nearly every PyTorch program has, and score a model properly.
#
# The lesson runs in about a minute.

# %% tags=["settings"]
from wordbyword.teaching import Lesson

lesson = Lesson(corpus="brown", seed=0, device="auto")  # or corpus="phrasebook"

# %%
import math

import numpy as np
import torch
from torch import nn
from torch.nn import functional as F
from torch.utils.data import DataLoader, TensorDataset

from wordbyword.models.bigram import initial_weights, one_hot_gradients
from wordbyword.models.counts import count_bigrams, kneser_ney, perplexity
from wordbyword.teaching import check, diagrams, hint, plots, progress, solution, table, yours
from wordbyword.text.monolingual import bigrams, prepare_text

torch.manual_seed(lesson.seed)  # PyTorch's random numbers are now the same on every run
torch.set_printoptions(precision=2, sci_mode=False)

# %% [markdown]
# ## Tensors
#
# PyTorch calls its arrays **tensors**. Nearly everything from lesson 00 carries over: shapes,
# broadcasting, `None`, all the ways of indexing, and `@`. The main change of spelling is that an
# axis is called `dim`.

# %%
t = torch.tensor([[6.0, 3.0, 1.0], [2.0, 2.0, 16.0]])
ids = torch.tensor([1, 0, 1])

print(t.shape, t.dtype, ids.dtype)
print(t / t.sum(dim=1, keepdim=True))
print(t[ids])
print(t.max(), t.max().item(), ids.tolist())

# %% [markdown]
# Three things in that output are worth a second look.
#
# - A tensor has a type, its **dtype**. Numbers with a decimal point become `float32`, which is
#   what models compute in. Whole numbers become `int64`, which is what ids must be. PyTorch is
#   stricter than NumPy about this: a layer with `float32` weights refuses a `float64` input.
# - The maximum is printed as `tensor(16.)`. Even a single number stays a tensor, with no axes at
#   all.
# - `.item()` takes such a number out as a plain Python one, and `.tolist()` does the same for a
#   whole tensor.
#
# | NumPy | PyTorch |
# |---|---|
# | `np.array(...)`, `np.zeros`, `np.arange` | `torch.tensor(...)`, `torch.zeros`, `torch.arange` |
# | `random.standard_normal((2, 3))` | `torch.randn(2, 3)` |
# | `np.tanh(a)`, `np.log(a)` | `torch.tanh(a)` or `a.tanh()`, and so on |
# | `a.sum(axis=1, keepdims=True)` | `a.sum(dim=1, keepdim=True)` |
# | `a.max(axis=1)` | `a.max(dim=1).values`, since it gives the places too |
# | `a.astype(np.float32)` | `a.float()` |
#
# ## The loss, ready made
#
# Lesson 02 turned logits into probabilities with softmax, and then took the logarithm of one of
# them. PyTorch has `logits.softmax(dim=-1)`. But doing the two steps separately has a flaw.
#
# **Predict, then run.** The logits are (0, 200). What are the logarithms of their probabilities?
#
# <details>
# <summary>Answer</summary>
#
# They should be −200 and 0. But $e^{-200}$ underflows to 0 in `float32`, and its logarithm is
# then minus infinity, from which no gradient can be had.
#
# </details>

# %%
z = torch.tensor([0.0, 200.0])
print(z.softmax(dim=-1).log(), z.log_softmax(dim=-1))


# %% [markdown]
# `log_softmax` gets it right, because it never forms the tiny probability. It computes
# $z_w - \log \sum e^{z_{w'}}$ directly. Picking out the true word's entry and changing its sign
# then gives our loss, which PyTorch's documentation calls the **negative log-likelihood** (NLL).
#
# ### Exercise: the loss from logits
#
# From now on we take the *mean* over the examples, and not the sum, so that the size of a step
# does not depend on how many examples there are.


# %% tags=["exercise"]
def mean_nll(logits, targets):
    """The mean of -log P(target), as a tensor. logits is (N, V), and targets holds N ids."""
    raise NotImplementedError


check(mean_nll)

# %%
mean_nll = yours(mean_nll)
logits, targets = torch.randn(5, 7), torch.tensor([0, 3, 3, 6, 1])
print(mean_nll(logits, targets), F.cross_entropy(logits, targets))

# %% [markdown]
# The two numbers are the same. `F.cross_entropy` is your function under its usual name, and we
# shall use it from here on. (`F` is the customary short name for `torch.nn.functional`.) Remember
# that it takes **logits**, and applies softmax itself. If you give it probabilities it applies
# softmax a second time, raises no error, and your model learns very badly.
#
# ## Gradients for free
#
# Here is the real reason to use PyTorch. Mark a tensor with `requires_grad=True`, and PyTorch
# keeps a record of everything that is computed from it. Call `.backward()` on the final number,
# and it walks through that record in reverse, applying the chain rule at every step. This is
# called **autograd**.

# %%
w = torch.tensor(3.0, requires_grad=True)
a = 2 * w
d = a - 4
loss = d**2

loss.backward()
print(loss, w.grad)
diagrams.autograd()

# %% [markdown]
# The top row of the picture is the **forward pass**, which is what the code says. The bottom row
# is the **backward pass**, which nobody wrote. It starts from 1 at the right, and multiplies by
# each step's slope in turn. The result, 8, is left in `w.grad`. The `grad_fn` in the output is
# the last link of the record.
#
# **Predict, then run.** We compute the same loss again, and call `backward()` again. What is in
# `w.grad` now?
#
# <details>
# <summary>Answer</summary>
#
# It is 16. `backward()` does not replace the gradient: it *adds* to whatever is there. So a
# training loop must clear the gradients before each step. Forgetting to is the commonest PyTorch
# bug, and it raises no error.
#
# </details>

# %%
loss = (2 * w - 4) ** 2
loss.backward()
print(w.grad)


# %% [markdown]
# There is a second thing to know about the record. It holds only PyTorch's own operations. If a
# value leaves PyTorch by `.item()`, `.tolist()` or NumPy, or is wrapped in a new
# `torch.tensor(...)`, the chain is cut there and no gradient gets through. Between the weights
# and the loss, stay in tensors, and use `torch.tanh` where you used `np.tanh`. When you do want a
# tensor's numbers without their record, to plot them perhaps, `.detach()` gives you that.
#
# Autograd also answers a question that lesson 02 left open, which is how anyone trains a network
# of a hundred layers. Each operation need only know its own slope. The record strings those
# together, however long the chain and however it branches, and going back through it costs only
# about twice as much as going forward did. So the gradient for a million weights costs a few runs
# of the network, where nudging each weight in turn would cost two million.
#
# ### Exercise: lesson 02's gradients, without the calculus
#
# Write only the forward pass: look up the rows of `W1`, apply `torch.tanh`, multiply by `W2`, and
# take the cross-entropy. Then let autograd do the rest. Both matrices have `requires_grad` set
# already.


# %% tags=["exercise"]
def autograd_gradients(W1, W2, previous, following):
    """The gradients of the mean loss, for W1 and for W2."""
    raise NotImplementedError


check(autograd_gradients)

# %%
autograd_gradients = yours(autograd_gradients)
weights = initial_weights(6, 3, np.random.default_rng(lesson.seed))
example = np.array([2, 4, 5, 4]), np.array([4, 5, 4, 3])
by_hand = one_hot_gradients(*weights, *example)[1] / 4  # from the sum of four to their mean

W1, W2 = (torch.tensor(W, dtype=torch.float32, requires_grad=True) for W in weights)
by_autograd = autograd_gradients(W1, W2, *map(torch.tensor, example))[0]
print(by_autograd)
lesson.conclude(
    np.allclose(by_autograd.tolist(), by_hand, atol=1e-5),
    "Autograd finds the gradient that we derived in lesson 02.",
    "Autograd and lesson 02 disagree.",
)

# %% [markdown]
# That is the gradient for `W1`. Only rows 2, 4 and 5 are not zero, because only those words were
# read, and word 4's two visits have been added up for us. You will not derive another gradient in
# this course.
#
# ## Layers
#
# `torch.nn` has ready-made **layers**. A layer is an object that owns some weights, draws their
# first values for you, and is called like a function. We need two.
#
# - `nn.Embedding(size, width)` holds a (size, width) table, like `W1`. Given ids, it returns
#   their rows.
# - `nn.Linear(inputs, outputs)` holds a matrix, like `W2`, and a bias. Given `x`, it returns
#   $xW + b$.
#
# **Predict, then run.** We give ids of shape (2, 5) to `nn.Embedding(10, 4)`, and pass the result
# to `nn.Linear(4, 3)`. What are the two shapes?
#
# <details>
# <summary>Answer</summary>
#
# (2, 5, 4) and then (2, 5, 3). An embedding replaces each id by a vector, which adds an axis at
# the end. A linear layer changes the last axis, and leaves all the others alone.
#
# </details>

# %%
embedding, linear = nn.Embedding(10, 4), nn.Linear(4, 3)
vectors = embedding(torch.tensor([[1, 2, 3, 4, 5], [5, 4, 3, 2, 1]]))
print(vectors.shape, linear(vectors).shape)
print(embedding.weight.shape, linear.weight.shape, linear.bias.shape)


# %% [markdown]
# Notice that `nn.Linear` stores its matrix as (outputs, inputs), the transpose of ours, and turns
# it round when it multiplies. Its first weights shrink with the square root of the number of
# inputs, much as yours did.
#
# ## A model is a class
#
# To put layers together, write a class that inherits from `nn.Module`. It has two methods.
# `__init__` makes the layers, once. `forward` says how to use them, and runs on every call. Here
# is a small network that has nothing to do with words: it takes one number and gives one number.


# %%
class Curve(nn.Module):
    def __init__(self, width):
        super().__init__()  # always first: it sets up nn.Module's own bookkeeping
        self.first = nn.Linear(1, width)
        self.second = nn.Linear(width, 1)

    def forward(self, x):  # (N, 1)
        hidden = torch.tanh(self.first(x))  # (N, width)
        return self.second(hidden)  # (N, 1)


curve = Curve(width=16)
print(curve(torch.randn(8, 1)).shape)
table(["parameter", "shape"], [(name, tuple(p.shape)) for name, p in curve.named_parameters()])


# %% [markdown]
# You call the model itself, as `curve(x)`, and PyTorch calls `forward` for you.
#
# The table shows what `nn.Module` is for. Whenever you store a layer as an attribute of `self`,
# the module takes note of that layer's weights, which PyTorch calls **parameters**.
# `curve.parameters()` then lists them all, with `requires_grad` already set, ready to be handed
# to an optimiser. This is why layers must be made in `__init__`. One that was made in `forward`
# would get new random weights on every call, and would never learn.
#
# ### Exercise: the bigram network as a class
#
# The check cannot compare your numbers with ours directly, since your weights are random and your
# layers have names of your choosing. So it tests how the class *behaves*, and shows a list of
# what it tried.


# %% tags=["exercise"]
class BigramModel(nn.Module):
    """Lesson 02's network: an embedding, tanh, and a linear layer."""

    def __init__(self, size, width):
        """size is V, the size of the vocabulary, and width is D."""
        super().__init__()
        raise NotImplementedError

    def forward(self, previous):
        """From ids (N,) to logits (N, V) for the next token."""
        raise NotImplementedError


check(BigramModel)

# %% [markdown]
# ## Optimisers
#
# `torch.optim` has lesson 02's two optimisers, `SGD` and `Adam`, and many more. You make one
# once, giving it the parameters that it is to move and a learning rate, `lr`. After that it needs
# only two calls.
#
# - `optimizer.zero_grad()` clears every parameter's gradient.
# - `optimizer.step()` moves every parameter by the gradient that is in its `.grad`. For Adam this
#   is your `adam_step`, and the optimiser keeps $m$ and $s$ from one call to the next.
#
# With those, one step of training is always the same five moves. They are made on a **batch**,
# which is some examples taken together.

# %%
diagrams.training_loop()

# %% [markdown]
# The order matters. `backward` needs a loss, `step` needs gradients, and `zero_grad` must not
# come between those two. Notice that the optimiser never sees the loss. The only thing that
# connects them is the `.grad` of the parameters, which `backward` fills and `step` reads.
#
# Here are the five moves teaching `Curve` to imitate a sine wave, with the squared error as the
# loss.

# %%
x = torch.linspace(-3, 3, 60)[:, None]
optimizer = torch.optim.Adam(curve.parameters(), lr=0.03)
lines = {"the sine wave": (x[:, 0], x[:, 0].sin())}

for step in range(301):
    optimizer.zero_grad()
    prediction = curve(x)
    error = ((prediction - x.sin()) ** 2).mean()
    error.backward()
    optimizer.step()
    if step in (0, 20, 300):
        lines[f"after {step} steps"] = (x[:, 0], prediction[:, 0].tolist())

plots.lines(lines, xlabel="x")

# %% [markdown]
# The network starts as an arbitrary gentle slope, soon has the rough shape, and ends on top of
# the wave. Nothing in the loop knew anything about sines or about this particular network.
#
# ## Batches
#
# That loop used all its data in every step. A corpus is too large for that, and one sentence at a
# time is wasteful, because a processor multiplies one large matrix much faster than many small
# ones. So we take a step on a batch of several hundred examples.
#
# A **dataset** is anything that has a length and can be indexed to give one example.
# `TensorDataset` makes one out of tensors that have a row for each example. A `DataLoader` goes
# through a dataset, and stacks its examples into batches.

# %%
toy = TensorDataset(torch.arange(7), torch.arange(7) * 10)
toy_loader = DataLoader(toy, batch_size=3, shuffle=True)

print(len(toy), "examples in", len(toy_loader), "batches")
for epoch in range(2):
    for inputs, outputs in toy_loader:
        print(f"epoch {epoch}:", inputs, outputs)


# %% [markdown]
# Each pass through the loader is one epoch. It gives every example once, in a new order, and
# inputs stay with their outputs. The last batch holds whatever is left over, so it may be smaller
# than the rest.
#
# There is one more habit to form. Some layers behave differently in training and in use: lesson
# 08b's dropout, for one, adds noise in training only. `model.train()` and `model.eval()` switch a
# model between those two modes. They train and evaluate nothing themselves, and our present model
# behaves the same in both. Call them all the same, so that your loops are right for any model.
#
# ### Exercise: the training loop
#
# This function knows nothing about bigrams. It is given a model, a loader and an optimiser, and
# it would train a classifier of pictures just as well. The optimiser is made outside it, so that
# Adam's averages carry over from one epoch to the next.
#
# Put the model in training mode. Then, for each batch `(previous, following)` of the loader, make
# the five moves with `F.cross_entropy` as the loss, and note the loss. Keep `loss.item()` and not
# `loss` itself, since a tensor would keep its whole record alive in memory.


# %% tags=["exercise"]
def train_epoch(model, loader, optimizer):
    """Take one step for each batch. Return a list of the batches' losses."""
    raise NotImplementedError


check(train_epoch)

# %% [markdown]
# ## Scoring
#
# When we only want to measure a model, no gradients are needed, and keeping the record is a waste
# of time and memory. Inside a `with torch.no_grad():` block, PyTorch keeps none.

# %%
print(curve(x).requires_grad)
with torch.no_grad():
    print(curve(x).requires_grad)


# %% [markdown]
# `model.eval()` and `torch.no_grad()` are easily confused. The first changes how some layers
# behave, and the second stops the recording. Scoring needs both.
#
# One trap is left. Suppose that a batch of 9 examples has a mean loss of 1, and the last batch,
# of 1 example, has a loss of 11. The mean of the two means is 6. But the mean over the ten
# examples is $(9 \times 1 + 1 \times 11) / 10 = 2$. So weight each batch's mean by its number of
# examples.
#
# ### Exercise: the validation loss


# %% tags=["exercise"]
def validation_loss(model, loader):
    """The mean loss over all the loader's examples, as a plain number. Nothing is trained."""
    raise NotImplementedError


check(validation_loss)

# %% [markdown]
# ## Devices
#
# A tensor lives on a **device**: the ordinary processor, `"cpu"`, or a graphics card (GPU),
# `"cuda"`, which multiplies large matrices many times faster. The rule is that tensors which meet
# in one operation must be on the same device. `model.to(device)` moves a model's parameters, and
# `tensor.to(device)` returns a copy of a tensor there. `tensor.device` says where one is, and
# `next(model.parameters()).device` says where a model is.
#
# `lesson.torch_device` is a GPU if you have one that works, and otherwise the CPU, which is
# enough for the whole course. This corpus is small, so we move all of it at the start.
#
# ## The real run
#
# Everything in the next two cells is yours: the model, the loop and the scoring.

# %%
corpus = lesson.sentences()
text = prepare_text(corpus)
V, device = len(text.vocabulary), lesson.torch_device


def loader_of(sentences, shuffle=False):
    previous, following = (torch.tensor(ids).to(device) for ids in bigrams(sentences))
    return DataLoader(TensorDataset(previous, following), batch_size=1024, shuffle=shuffle)


training, validation = loader_of(text.train, shuffle=True), loader_of(text.validation)
print(f"{len(training.dataset):,} examples in {len(training):,} batches, on {device}")

# %%
BigramModel, train_epoch, validation_loss = yours(BigramModel, train_epoch, validation_loss)

torch.manual_seed(lesson.seed)
model = BigramModel(V, 100).to(device)
optimizer = torch.optim.Adam(model.parameters(), lr=0.005)

before = validation_loss(model, validation)
losses = train_epoch(model, progress(training), optimizer)
after = validation_loss(model, validation)

print(f"validation loss {before:.2f} before (log V is {math.log(V):.2f}), and {after:.2f} after")
plots.training_curves(losses, text.name)

# %% [markdown]
# The untrained model's loss is close to $\log V$, as it should be. The curve, smoothed by lesson
# 02's moving average, falls fast while the model learns which words are common, and then slowly
# while it learns what follows what. Perplexity is the exponential of the loss, so we can set the
# result beside lesson 01's.

# %%
counts = count_bigrams(*bigrams(text.train), V)
counted = perplexity(kneser_ney(counts), *bigrams(text.test))
learned = math.exp(validation_loss(model, loader_of(text.test)))
lesson.conclude(
    learned < 1.15 * counted,
    f"After one epoch the test perplexity is {learned:.1f}, close to Kneser-Ney's {counted:.1f}.",
    f"After one epoch the test perplexity is {learned:.1f}, well above Kneser-Ney's {counted:.1f}.",
)

# %% [markdown]
# But for a bias, it is the same network as in lesson 02, and it reaches much the same place. What
# has changed is the cost of trying something else. To add a layer, you would add one line to
# `__init__` and one to `forward`, and nothing else would need to know.
#
# Try it. Add a second hidden layer, or change the width, the batch size or the learning rate, and
# run the two cells again. (`check` will tell you that the result is no longer lesson 02's
# network, so give your experiment another name, and build `model` from that.) You will find that
# a rate ten times as high ends at a higher loss, and that one ten times as low is still far from
# finished when the epoch ends. Do not hope for much from any change. A model that sees one word
# cannot do a great deal better than counting does.
#
# ## Keeping a model
#
# A model's `state_dict()` is a dictionary of all its weights, by name.
# `torch.save(model.state_dict(), "bigram.pt")` writes that to a file, which is called a
# **checkpoint**. To get the model back, build it again from its class, and pour the weights in
# with `model.load_state_dict(torch.load("bigram.pt"))`. Here is the same thing without the file.

# %%
twin = BigramModel(V, 100).to(device)
print(f"a new model:      {validation_loss(twin, validation):.2f}")
twin.load_state_dict(model.state_dict())
print(f"with the weights: {validation_loss(twin, validation):.2f}")

# %% [markdown]
# The new model knows nothing until it is given the weights, and then it scores exactly as the
# trained one does.
#
# ## When it goes wrong
#
# - **"mat1 and mat2 shapes cannot be multiplied".** A linear layer's input has the wrong last
#   axis. Print the shapes.
# - **"index out of range in self".** An id is too large for its embedding table.
# - **"does not require grad".** The record was cut, by `.item()`, NumPy or `no_grad`.
# - **A complaint about Long, Float or Double.** Ids must be `int64`, and everything else
#   `float32`.
# - **The loss does not fall.** `step()` is missing, or softmax is applied twice.
# - **The loss falls, and then jumps about or becomes `nan`.** `zero_grad()` is missing, or the
#   learning rate is too high.
#
# ## Recap
#
# | In lesson 02 | In PyTorch |
# |---|---|
# | `W1[previous]` and `h @ W2` | `nn.Embedding` and `nn.Linear`, in an `nn.Module` |
# | `softmax_rows`, and minus the logarithm | `F.cross_entropy`, on logits |
# | `gradients` | `loss.backward()` |
# | `adam_step` | `torch.optim.Adam` |
# | a shuffled list of sentences | `DataLoader` |
#
# A step of training is `zero_grad`, predict, loss, `backward`, `step`. Scoring goes in `eval`
# mode, under `no_grad`.
#
# **What is still wrong.** The model still sees only one word. After "the cats that live next
# door", it cannot know that the verb must be plural. [Lesson 03](03_recurrent_networks.ipynb)
# gives it a memory.
#
# **Sources.** Paszke and others, *PyTorch: an imperative style, high-performance deep learning
# library* (2019).
