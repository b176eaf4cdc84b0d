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
# "The cats that live next door" must go on with "are" and not "is", and the word that decides it
# is five places back. A bigram model cannot see that far. Nor can we simply count longer runs of
# words: a table for two words of context would have $V^2$ rows, and one for ten words would have
# more rows than there are sentences ever written.
#
# You do not remember the exact words of a sentence as you read it, either. You keep a running
# idea of it, and each new word changes that idea a little. A **recurrent network** does the same,
# with a vector for the idea. You will be able to
#
# - write a recurrent step, and say why a plain one forgets;
# - build the gates of a GRU, and recognise those of an LSTM;
# - write a language model as a class, and train it to beat every bigram model.
#
# You need the PyTorch of [lesson 02b](02b_pytorch.ipynb). The lesson runs in about two minutes.

# %% tags=["settings"]
from wordbyword.teaching import Lesson

lesson = Lesson(corpus="brown", seed=0, device="auto")  # or corpus="phrasebook"

# %%
import math

import torch
from torch import nn
from torch.nn import functional as F
from torch.utils.data import DataLoader, TensorDataset

from wordbyword.models.counts import count_bigrams, kneser_ney, perplexity
from wordbyword.special_tokens import EOS, SOS
from wordbyword.teaching import check, diagrams, hint, plots, progress, solution, table, yours
from wordbyword.text.monolingual import bigrams, prepare_text

torch.manual_seed(lesson.seed)
torch.set_printoptions(precision=2, sci_mode=False)
device = lesson.torch_device

# %% [markdown]
# ## A state that is carried along
#
# The running idea is called the **hidden state**, $h_t$. It is a vector of $D$ numbers, which
# start as zeros. At step $t$ a small network, the **cell**, takes the old state $h_{t-1}$ and the
# embedding $x_t$ of the token being read, and makes the new state. The next token is then
# predicted from $h_t$, just as lesson 02 predicted it from its hidden layer.

# %%
diagrams.recurrent_network()

# %% [markdown]
# Follow the horizontal arrows. By the time that the network predicts "sleep", something of "the"
# and "cats" has reached it through the state. The four boxes are not four networks. They are
# **one cell, with one set of weights, used four times**, which is why the same model can read a
# sentence of any length.
#
# The simplest cell is lesson 02's hidden layer with one more term:
#
# $$
# h_t = \tanh(x_t W + h_{t-1} U)
# $$
#
# The matrix $W$ says how the new token should affect the state, and $U$ says how the old state
# should. A network with this cell is a plain recurrent neural network, or **RNN**.
#
# Try it with a state of one number, $W = 1$ and $U = 0.5$. The input is 1 at the first step and 0
# after that, so whatever remains in the state is the memory of that first input.

# %%
h = 0.0
for t, x in enumerate([1, 0, 0, 0, 0, 0], start=1):
    h = math.tanh(x * 1.0 + h * 0.5)
    print(f"h_{t} = {h:.3f}")


# %% [markdown]
# The first input is still there five steps later, but it has been roughly halved at each of them.
# We shall come back to that.
#
# ### Exercise: one recurrent step
#
# As always, we work on a batch. Each of the $B$ rows is a different sentence, with a state of its
# own.


# %% tags=["exercise"]
def rnn_step(x, h, W, U):
    """The next states (B, D), from inputs x (B, I), states h (B, D), W (I, D) and U (D, D)."""
    raise NotImplementedError


check(rnn_step)

# %% [markdown]
# A recurrent **layer** is that step in a loop. Its input has three axes, $(B, T, D)$: for each of
# $B$ sentences, for each of $T$ steps, a vector. `x[:, t]` is step $t$ of every sentence.
# `torch.stack(states, dim=1)` takes a list of $T$ tensors of shape $(B, D)$, and joins them along
# a new axis 1.
#
# PyTorch has this layer ready made, as `nn.RNN`. Let us borrow its weights, and see whether your
# step gives its numbers.

# %%
rnn_step = yours(rnn_step)
rnn = nn.RNN(4, 4, batch_first=True, bias=False)
x = torch.randn(2, 5, 4)  # 2 sentences of 5 tokens, with 4 numbers for each token

h, states = torch.zeros(2, 4), []
for t in range(5):
    h = rnn_step(x[:, t], h, rnn.weight_ih_l0.T, rnn.weight_hh_l0.T)
    states.append(h)

lesson.conclude(
    torch.allclose(torch.stack(states, dim=1), rnn(x)[0], atol=1e-5),
    "The step in a loop gives the same numbers as nn.RNN.",
    "The loop and nn.RNN differ.",
)

# %% [markdown]
# The two 4s are the sizes of the input and of the state. Do not leave out `batch_first=True`.
# Without it, PyTorch's recurrent layers take axis 0 for the steps and axis 1 for the sentences.
# There is no error: the layer just reads *across* your sentences and not along them.
#
# ## Why it forgets
#
# Training needs nothing new. The loop is a long chain of operations, and autograd goes back
# through it from the last step to the first. This is known as **backpropagation through time**.
#
# But think about what the chain rule does on that journey. Each step back multiplies the gradient
# by $U$ and by the slope of tanh, which is never above 1. In our example that makes a factor of a
# half at most, and twenty factors of a half leave a millionth. The gradient **vanishes**. The
# network gets almost no hint that an early word mattered, so it cannot learn to remember it.
#
# Making $U$ larger is no cure. Twenty factors of 2 make a million, the gradient **explodes**, and
# one step throws the weights far away. Explosions have a blunt remedy, called **clipping**: take
# the whole gradient as one vector, and if its norm is above some limit, scale it down to that
# limit. We shall use it in every loop from now on. Vanishing needs a better cell.
#
# ## Gates
#
# The trouble is that the plain cell *rewrites* its whole state at every step. We would like it to
# be able to leave a number alone. The **gated recurrent unit** (GRU) chooses, at each step and
# for each number of the state, how much to keep and how much to replace.
#
# A **gate** is a vector of numbers between 0 and 1, which multiplies another vector entry by
# entry. Where it is 1 it lets the value through, and where it is 0 it shuts it out. Gates are
# made by the **sigmoid** function, $\sigma(a) = 1 / (1 + e^{-a})$, which is shaped like tanh but
# runs from 0 to 1.
#
# Here is a state of three numbers, a **candidate** that might replace it, and an **update gate**
# that decides between them.

# %%
old = torch.tensor([0.8, 0.8, 0.8])
candidate = torch.tensor([-0.5, -0.5, -0.5])
update = torch.sigmoid(torch.tensor([5.0, 0.0, -5.0]))

print("gate:     ", update)
print("new state:", update * old + (1 - update) * candidate)

# %% [markdown]
# The first number is kept almost exactly, the last is replaced, and the middle one is a blend. A
# network could keep "the subject was plural" in the first for as long as it likes, while the last
# changes with every word.
#
# Who sets the gate? The network does. Each gate is a small layer that looks at the new token and
# the old state, and its weights are learned like any others. The GRU has two gates.

# %%
diagrams.gru_cell()


# %% [markdown]
# Start with the thick road along the top. The old state travels along it, is multiplied by the
# update gate $u$, and has a share $1 - u$ of the candidate added to it. The candidate is made
# much as the plain cell made its state, from the token and the old state. On the way, the **reset
# gate** $r$ can hide the old state from it, which is useful for starting afresh, as at a new
# sentence. In symbols, with the biases left out:
#
# $$
# \begin{aligned}
# r &= \sigma(x_t W_r + h_{t-1} U_r) && \text{reset: how much of the past to consult} \\
# u &= \sigma(x_t W_u + h_{t-1} U_u) && \text{update: how much of the past to keep} \\
# n &= \tanh(x_t W_n + r \odot (h_{t-1} U_n)) && \text{the candidate} \\
# h_t &= u \odot h_{t-1} + (1 - u) \odot n
# \end{aligned}
# $$
#
# As in lesson 02, $\odot$ multiplies entry by entry, and is `*` in code. The last line is the
# important one. Where $u$ is near 1 the state is *copied*, through no matrix and no tanh, and the
# gradient comes back along the same road multiplied by nearly 1.
#
# These are the equations of PyTorch's `nn.GRU`. In the paper by Cho and others that introduced
# the GRU, the reset gate acts on the state before the product with $U_n$. PyTorch applies it
# afterwards, so that all three products with the state can be done in one go.
#
# ### Exercise: the GRU cell
#
# To do them in one go, the three $U$ matrices stand side by side in one, and so do the three $W$.
# You are given both products. `chunk(3, dim=-1)` cuts each into its three parts again, so that
# `x_r` is $x_t W_r$ and `h_n` is $h_{t-1} U_n$. The four equations are left for you.


# %% tags=["exercise"]
def gru_step(from_x, from_h, h):
    """The next state (B, D). from_x is x @ W and from_h is h @ U, each (B, 3D)."""
    x_r, x_u, x_n = from_x.chunk(3, dim=-1)
    h_r, h_u, h_n = from_h.chunk(3, dim=-1)
    raise NotImplementedError


check(gru_step)

# %%
gru_step = yours(gru_step)
gru = nn.GRU(4, 4, batch_first=True, bias=False)

h, states = torch.zeros(2, 4), []
for t in range(5):
    h = gru_step(x[:, t] @ gru.weight_ih_l0.T, h @ gru.weight_hh_l0.T, h)
    states.append(h)

lesson.conclude(
    torch.allclose(torch.stack(states, dim=1), gru(x)[0], atol=1e-5),
    "The cell from the equations gives the same numbers as nn.GRU.",
    "The cell and nn.GRU differ.",
)

# %% [markdown]
# So `nn.GRU` holds no secrets, and from here on we use it in place of our own loop.
#
# ### The LSTM
#
# The GRU is a simplified form of an older cell, the **long short-term memory** (LSTM), which you
# will meet in many papers. It carries two vectors. One is the state $h$, which the rest of the
# network sees. The other, $c$, is a private memory, which is confusingly also called the cell.

# %%
diagrams.lstm_cell()

# %% [markdown]
# The same thick road runs along the top, and now it carries $c$. Where the GRU has $u$ and
# $1 - u$, the LSTM has two separate gates: a **forget gate** $f$ for how much to keep, and an
# **input gate** $i$ for how much to add. A third, the **output gate** $o$, chooses how much of
# the memory to show. The gates and the candidate are each a layer on $x_t$ and $h_{t-1}$, as
# before, and then
#
# $$
# c_t = f \odot c_{t-1} + i \odot n \qquad\qquad h_t = o \odot \tanh(c_t)
# $$
#
# | Layer | Gates | Weights, relative to the RNN | Its state |
# |---|---|---|---|
# | `nn.RNN` | none | 1 | `h` |
# | `nn.GRU` | reset, update | 3 | `h` |
# | `nn.LSTM` | forget, input, output | 4 | the pair `(h, c)` |
#
# All three are made and called in the same way.
#
# ## Outputs and state
#
# A recurrent layer returns two things: its `outputs`, which are the hidden states after every
# token, and the `state` that it ended in. Mixing them up is the usual first mistake.
#
# **Predict, then run.** `outputs, state = gru(x)` reads 2 sentences of 5 tokens, with a width
# of 4. What is the shape of `outputs`? Where in it would you find the numbers of `state`?
#
# <details>
# <summary>Answer</summary>
#
# `outputs` is (2, 5, 4). `state` is the hidden state after the *last* token, so it holds the same
# numbers as `outputs[:, -1]`. Its shape has a surprise in it.
#
# </details>

# %%
outputs, state = gru(x)
print(outputs.shape, state.shape)
print(outputs[0, -1], state[0, 0], sep="\n")

# %% [markdown]
# The extra axis at the front of `state` counts layers, because `nn.GRU` can stack several. We
# have one. `batch_first` does not apply to it, so the sentences are its *second* axis. To go from
# a plain $(B, D)$ tensor `h` to this form, write `h[None]`, and to go back, write `state[0]`.
#
# Use the outputs to make predictions. Use the state to carry on reading later, by handing it back
# as a second argument. If that argument is missing or `None`, the layer starts from zeros.

# %%
_, halfway = gru(x[:, :3])  # read three tokens,
rest, _ = gru(x[:, 3:], halfway)  # and later the other two
print(torch.allclose(rest, outputs[:, 3:], atol=1e-6))


# %% [markdown]
# Reading in two parts gives what reading in one did. That is how a model will write a sentence:
# it reads one token, chooses the next, and carries on from its state.
#
# ### Exercise: where does each sentence end?
#
# Sentences differ in length, but the rows of a tensor cannot. So short sentences are filled out
# at the end, and a GRU reads the filling like anything else. For a short sentence, `state` is
# then the state after the filling, which is not what we want. The right one is somewhere in
# `outputs`. Lesson 05's translator depends on this function, and lesson 00's `pick` shows the
# way.


# %% tags=["exercise"]
def last_states(outputs, lengths):
    """From outputs (B, T, D), each sentence's state after its own last token: (B, D).

    lengths (B,) holds the number of real tokens in each sentence.
    """
    raise NotImplementedError


check(last_states)


# %% [markdown]
# ## A language model with a memory
#
# We have all the parts. The model is lesson 02b's, with a recurrent layer in place of tanh.
#
# | Step | Layer | Shape |
# |---|---|---|
# | the tokens | | $(B, T)$ |
# | a vector for each token | `nn.Embedding` | $(B, T, D)$ |
# | a state after each token | the recurrent layer | $(B, T, D)$ |
# | logits for the next token, at each step | `nn.Linear` | $(B, T, V)$ |
#
# One pass over a sentence makes $T$ predictions, each from everything before it, so every token
# is a training example.
#
# ### Exercise: the language model
#
# In Python a class can be passed as an argument like anything else. Here `layer` will be
# `nn.RNN`, `nn.GRU` or `nn.LSTM`, and you make your layer by calling it. Pass the state in and
# out without looking inside it, and the same code will serve for all three.


# %% tags=["exercise"]
class RecurrentLanguageModel(nn.Module):
    def __init__(self, size, width, layer=nn.GRU):
        """size is V. width is D, for both the embedding and the state."""
        super().__init__()
        raise NotImplementedError

    def forward(self, tokens, state=None):
        """Read tokens (B, T), going on from `state`. Return logits (B, T, V) and the new state."""
        raise NotImplementedError


check(RecurrentLanguageModel)

# %% [markdown]
# The training loop is the one that you wrote in lesson 02b, with two changes. `clip_grad_norm_`
# does the clipping, between `backward` and `step`. And `F.cross_entropy` wants one row for each
# example, so `flatten(0, 1)` merges the first two axes, turning $(B, T, V)$ into
# $(B \cdot T, V)$.
#
# If a batch has fewer targets than tokens, we score only its last steps. The next experiment
# needs that.

# %%
RecurrentLanguageModel = yours(RecurrentLanguageModel)


def loss_on(model, tokens, targets):
    logits, _ = model(tokens.to(device))
    logits = logits[:, -targets.shape[1] :]
    return F.cross_entropy(logits.flatten(0, 1), targets.to(device).flatten())


def train(model, batches, rate):
    optimizer = torch.optim.Adam(model.parameters(), lr=rate)
    model.train()
    losses = []
    for tokens, targets in batches:
        optimizer.zero_grad()
        loss = loss_on(model, tokens, targets)
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        losses.append(loss.item())
    return losses


# %% [markdown]
# ## Do gates really help?
#
# We have an argument that they should. Let us test it on a task that needs memory and nothing
# else. The first token of each row is one of 0, 1, 2 and 3. Then comes a gap, filled with random
# tokens from 4 to 7. At the end the model must say what the first token was.


# %%
def recall_batch(rows, gap):
    first = torch.randint(0, 4, (rows, 1))
    filling = torch.randint(4, 8, (rows, gap))
    return torch.cat([first, filling], dim=1), first


print(*recall_batch(3, gap=10), sep="\n")


# %% [markdown]
# `torch.cat` joins tensors along an axis that they already have, here putting the filling after
# the first token. The second tensor holds the three right answers.
#
# A comparison is worth something only if it is fair. It would be easy to take trouble over the
# layer that we hope will win, and none over the others. So all three get the same width, the same
# number of steps, and PyTorch's own first weights. Each tries the same three learning rates and
# keeps its best, which is then scored on fresh rows.
#
# **Predict, then run.** What share would a model with no memory get right? And which layer will
# fail first as the gap grows?
#
# <details>
# <summary>Answer</summary>
#
# A quarter, by guessing. The plain RNN should fail first, since its gradient has no open road
# back to the first token.
#
# </details>


# %%
def accuracy(model, gap):
    tokens, first = recall_batch(500, gap)
    with torch.no_grad():
        logits, _ = model.eval()(tokens.to(device))
    return (logits[:, -1].argmax(dim=-1) == first[:, 0].to(device)).float().mean().item()


def best_accuracy(layer, gap):
    models = []
    for rate in (0.003, 0.01, 0.03):
        torch.manual_seed(lesson.seed)
        models.append(RecurrentLanguageModel(8, 32, layer).to(device))
        train(models[-1], [recall_batch(32, gap) for _ in range(200)], rate)
    return accuracy(max(models, key=lambda model: accuracy(model, gap)), gap)


gaps, layers = [2, 5, 10, 20], {"RNN": nn.RNN, "GRU": nn.GRU, "LSTM": nn.LSTM}
recalled = {name: [best_accuracy(layers[name], gap) for gap in gaps] for name in progress(layers)}
plots.lines(
    {name: (gaps, shares) for name, shares in recalled.items()},
    xlabel="tokens in the gap",
    ylabel="share recalled",
    xticks=gaps,
    ylim=(0, 1.05),
    title="Remembering one token, after 200 steps of training",
)

plain, gated = recalled["RNN"][-1], recalled["GRU"][-1]
lesson.conclude(
    gated > plain + 0.3,
    f"Across {gaps[-1]} tokens the GRU recalls {gated:.0%}, and the plain RNN {plain:.0%}.",
    f"Here the GRU ({gated:.0%}) is not clearly ahead of the plain RNN ({plain:.0%}).",
)

# %% [markdown]
# Across a short gap all three are perfect, and their lines lie on top of one another. As it
# grows, the plain RNN drops to guessing while the GRU holds on.
#
# The LSTM may surprise you by dropping too. Gates make a long memory *possible*, and do not make
# it certain. In both gated cells a new gate starts near 0.5, so at first the road halves the
# gradient just as the plain cell does, and the network must learn to open it. In these few steps
# the GRU managed that and the LSTM did not, and this experiment does not tell us why. People who
# use LSTMs often start the forget gate's bias high, to give it a head start. We gave no layer any
# such help, so do not read this as a verdict on LSTMs in general.
#
# ## Real text
#
# Now for Brown. To keep the batches rectangular without any filling, we lay all the sentences end
# to end, and cut that one long stream into rows of 32 tokens. `reshape(-1, 32)` does the cutting,
# where −1 means "as many rows as it takes". The inputs and the targets are lesson 01's `previous`
# and `following`, so, but for a few left over at the end, the targets are the very tokens that
# the bigram models were scored on.

# %%
corpus = lesson.sentences()
text = prepare_text(corpus)
V = len(text.vocabulary)


def rows_of(sentences):
    previous, following = (torch.tensor(ids) for ids in bigrams(sentences))
    whole = len(previous) // 32 * 32  # drop the few tokens that do not fill a row
    return previous[:whole].reshape(-1, 32), following[:whole].reshape(-1, 32)


loader = DataLoader(TensorDataset(*rows_of(text.train)), batch_size=32, shuffle=True)
torch.manual_seed(lesson.seed)
model = RecurrentLanguageModel(V, 128, nn.GRU).to(device)
losses = train(model, progress(loader), rate=0.005)
losses += train(model, progress(loader), rate=0.001)
plots.training_curves(losses, text.name)

# %% [markdown]
# That was two epochs of your model, the second at a lower learning rate. The curve steps down
# where the rate does, because smaller steps let the weights settle. Lesson 05 makes a habit of
# that. Let us see how far it has got.

# %%
with torch.no_grad():
    recurrent = math.exp(loss_on(model.eval(), *rows_of(text.test)).item())

counts = count_bigrams(*bigrams(text.train), V)
bigram = perplexity(kneser_ney(counts), *bigrams(text.test))
lesson.conclude(
    recurrent < 0.9 * bigram,
    f"Test perplexity on {text.name} falls from {bigram:.1f} (Kneser-Ney) to "
    f"{recurrent:.1f}: far more than lesson 02's network gained.",
    f"The GRU ({recurrent:.1f}) is not clearly ahead of Kneser-Ney ({bigram:.1f}).",
)


# %% [markdown]
# **Predict, then run.** "He does not" and "they are not" end in the same word. Can a bigram model
# continue them differently? Can this one?
#
# <details>
# <summary>Answer</summary>
#
# A bigram model cannot: it sees only "not". The GRU's state still holds "does" or "are", so it
# can ask for a bare verb after the one and something else after the other.
#
# </details>


# %%
def next_probabilities(ids, state=None):
    with torch.no_grad():
        logits, state = model(torch.tensor([ids], device=device), state)
    return logits[0, -1].softmax(dim=-1), state


def likeliest_after(beginning):
    p, _ = next_probabilities([SOS, *text.vocabulary.encode(beginning.split())])
    best = p.topk(6).indices.tolist()  # the places of the six largest
    return ", ".join(f"{text.vocabulary.tokens[w]} {p[w]:.2f}" for w in best)


table(
    ["after", "likeliest next tokens"],
    [(b, likeliest_after(b)) for b in ["he does not", "they are not"]],
)

# %% [markdown]
# The two lists differ, and the difference can only have come through the state.
#
# To make the model write, we draw a token from its probabilities, feed that token back in
# together with the state, and repeat until it draws EOS. `torch.multinomial` does the drawing.
# Read this loop closely, because in lesson 05 you will write one very like it.

# %%
torch.manual_seed(lesson.seed)
for _ in range(5):
    written, token, state = [], SOS, None
    while len(written) < 20:
        p, state = next_probabilities([token], state)
        token = torch.multinomial(p, 1).item()
        if token == EOS:
            break
        written.append(token)
    print(*text.vocabulary.decode(written))

# %% [markdown]
# Do not expect much. Here and there a run of five or six words holds together, and the whole
# still means nothing. A clear gain in perplexity can be hard to see in a handful of samples, and
# good writing takes a far larger model and far more text.
#
# ## Recap
#
# - A recurrent network folds all that it has read into one state, using the same weights at every
#   step.
# - Its outputs are that state after every token. Its final state lets it carry on later.
# - Gradients shrink or grow at each step back. Clipping deals with the growing, and a gate can
#   hold a road open against the shrinking.
# - A language model is an embedding, a recurrent layer and an output layer.
#
# **What is still wrong.** The model writes more fluently, but it has nothing to say. To
# translate, it must be told *which* sentence to write, and for that it needs examples in two
# languages. [Lesson 04](04_sentence_pairs.ipynb) prepares them.
#
# **Sources.** Bengio, Simard and Frasconi, *Learning long-term dependencies with gradient descent
# is difficult* (1994). Hochreiter and Schmidhuber, *Long short-term memory* (1997); the forget
# gate was added by Gers, Schmidhuber and Cummins (2000). Cho and others, *Learning phrase
# representations using RNN encoder-decoder for statistical machine translation* (2014).
