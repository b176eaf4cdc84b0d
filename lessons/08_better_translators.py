# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 08 · Better translators
#
# **What helps, really?**
#
# Your attention model of lesson 06 scored a little over 20. The course's own, in lesson 07,
# scored about 35, from the same sentences and in about the same time. There is no one secret
# behind that. It is a handful of small changes, each from a research paper, and you will meet
# every one of them again in other people's code. We shall make them one at a time, and measure
# each. You will be able to
#
# - write a learning-rate schedule, a bidirectional encoder, a residual connection and label
#   smoothing;
# - say what tied weights, weight decay, Muon and an ensemble are for;
# - design a comparison that can tell an effect from luck, and read a null result for what it is;
# - find a serious fault that BLEU cannot see, and mend it.
#
# You need lessons [06](06_attention.ipynb) and [07](07_decoding_and_scoring.ipynb). The lesson
# trains a dozen models, and runs in under three minutes.

# %% tags=["settings"]
from wordbyword.teaching import Lesson

lesson = Lesson(
    corpus="tatoeba",  # or "phrasebook", or the path of your own file
    reverse=False,  # True translates the other way
    seed=0,
    preset="lesson",  # of the last model; or "quick"
    device="auto",
)
epochs = 1  # for each rung of the climb; 4 is lesson 06's length, and takes three times as long

# %%
import re
from functools import partial

import torch
from torch import nn
from torch.optim.lr_scheduler import LambdaLR

from wordbyword import Background, fit
from wordbyword.models.classic import ClassicDotAttention, last_states
from wordbyword.models.ensemble import Ensemble
from wordbyword.special_tokens import PAD
from wordbyword.teaching import annotated, check, hint, plots, show_source, solution, table, yours
from wordbyword.teaching.number_probes import number_probes
from wordbyword.text.numbers import share_kept
from wordbyword.training.muon import Muon, orthogonalise, parameter_groups
from wordbyword.translation.scoring import Evaluation

torch.set_printoptions(precision=2, sci_mode=False)
data = lesson.data()
sizes = len(data.source.vocabulary), len(data.target.vocabulary)

# %% [markdown]
# ## The rules
#
# 1. **One change at a time.** Each model is the one before it with one idea added. It sees the
#    same batches, in the same order, for the same number of steps. We call each such model a
#    **rung**.
# 2. **Validation only.** We are making choices, so the test set stays shut.
# 3. **An interval on every difference,** from lesson 07's paired bootstrap.
#
# The dictionary `recipe` holds everything that we are going to change, and starts as lesson 06
# left it. The function `trained` follows a recipe. In it, `fit` is your training loop of lesson
# 05 in a faster form. `**` hands it a dictionary's entries as keyword arguments. The recipe's
# `loss` is such a dictionary. `fit` would use label smoothing unless told otherwise, so we turn
# it off until we have met it.
#
# `fit` has one trick that you should know of. Most of a step's work is to make a logit for every
# token of the vocabulary, and nearly all of those tokens are so unlikely that they matter only as
# a sum, at the bottom of the softmax. So `fit` makes logits for the target tokens that are in the
# batch, and estimates the sum of the rest from a random sample of them, as an opinion poll would.
# That is called **sampled softmax**. It makes each step a little noisier and about twice as fast.
# Translating always uses the whole vocabulary.

# %%
recipe = {
    "model": ClassicDotAttention,
    "optimizer": lambda model: torch.optim.Adam(model.parameters(), lr=0.01),
    "schedule": lambda step, steps: 1 - step / steps,
    "loss": {"label_smoothing": 0},
}
one_epoch = len(data.loader("train", batch_tokens=1000))
one_epoch = 20 if data.corpus.synthetic else one_epoch  # the phrasebook is learned far sooner


def trained(recipe, epochs, seed=lesson.seed):
    torch.manual_seed(seed)
    model, steps = recipe["model"](*sizes).to(lesson.torch_device), epochs * one_epoch
    optimizer = recipe["optimizer"](model)
    scheduler = LambdaLR(optimizer, lambda step: recipe["schedule"](step, steps))
    settings = {"steps": steps, "batch_tokens": 1000, "seed": seed, "validations": 1}
    fit(model, data, optimizer, scheduler, **settings, **recipe["loss"])
    return lesson.translator(model, data)


# %% [markdown]
# `record` scores a model and keeps the result, and `climb` does a whole rung: it changes the
# recipe, trains, and reports the gain over the rung before.

# %%
models, results = {}, {}


def record(name, translator):
    models[name], results[name] = translator, translator.evaluate(data.pairs.validation)
    print(f"{name}: BLEU {results[name].bleu:.1f}, with {translator.size:,} parameters")


def climb(name, **change):
    before = list(results.values())[-1]
    recipe.update(change)
    record(name, trained(recipe, epochs))
    print("gain:", results[name].gain_over(before))


# %% [markdown]
# The two ends of our road are lesson 06's model, trained again by `fit` for its four epochs, and
# the course's own. They are slow, and we do not need them until the end, so we start them now and
# let them train while we work. `partial(f, x)` is a function that will call `f(x)` later.
# `Background` hands each such job to another **process**, which is a second Python running beside
# this one. It sends a copy of the arguments as they are now, so our later changes to the recipe
# will not reach the job. (`short` only shortens the run on the phrasebook, and `validations=1`
# measures the validation loss just once, at the end.)

# %%
short = {"steps": 2 * one_epoch} if data.corpus.synthetic else {}
ends = Background(
    [partial(trained, recipe, 4), partial(lesson.train, data, validations=1, **short)]
)

# %% [markdown]
# Ten more runs of that length would try your patience, so each rung gets only one epoch. That
# costs a great deal of BLEU, which we shall have to win back.
#
# Write down now which of these you expect to help most: a schedule, reading both ways,
# normalisation, larger steps for the embeddings, tied weights, label smoothing, weight decay, a
# new optimiser, or an ensemble.
#
# ## The schedule
#
# Lesson 05 told you that the learning rate should fall, and offered no evidence. So for the
# bottom rung we take that away too, and hold the rate constant.

# %%
recipe["schedule"] = lambda step, steps: 1
record(f"cut to {epochs} epoch, at a constant rate", trained(recipe, epochs))


# %% [markdown]
# The usual schedule has two parts. You know the **decay**: a falling rate lets the weights
# settle. Before it comes a short **warm-up**, in which the rate rises from nearly zero. Adam
# sizes each weight's step by an average of its past gradients, and in the first few steps that
# average rests on almost nothing. Full-sized steps on such poor evidence can throw a model
# somewhere from which it is slow to recover.
#
# With 10 steps, of which 2 are the warm-up, the rate is multiplied by these numbers:
#
# | step | 0 | 1 | 2 | 3 | 4 | ... | 9 |
# |---|---|---|---|---|---|---|---|
# | factor | 1/2 | 2/2 | 8/8 | 7/8 | 6/8 | ... | 1/8 |
#
# ### Exercise: rise and fall


# %% tags=["exercise"]
def rise_and_fall(step, steps, warm_up):
    """The factor for a step, counted from 0, as in the table."""
    raise NotImplementedError


check(rise_and_fall)

# %%
rise_and_fall = yours(rise_and_fall)
climb("a schedule", schedule=lambda step, steps: rise_and_fall(step, steps, steps // 50 + 1))


# %% [markdown]
# This change costs nothing, in weights or in time. Its gain varies a good deal from seed to seed,
# because a constant rate leaves a model wherever its last few batches, and their samples of the
# vocabulary, happened to throw it. If the interval includes zero, this one run has not shown a
# gain. We keep every change whatever its verdict, since the course's own model has them all.
#
# ## Reading both ways
#
# Our encoder reads from the left, so its vector for a word knows only the words before it. At
# "bank" in "the bank of the river", it cannot yet know which kind of bank this is. A
# **bidirectional** encoder has a second GRU, which reads from the right. Each GRU fills half of
# the vector, so that every vector of the memory describes one word in the light of the whole
# sentence.
#
# There is a trap. The GRU that reads from the left meets the padding only after the real words,
# where it can do no harm. The other must be made to do the same.
#
# ### Bug hunt: reading backwards
#
# `tensor.flip(axis)` reverses the order along one axis.


# %% tags=["exercise"]
def reverse_sentences(ids):
    """Reverse each sentence of a padded batch (B, S), for the GRU that reads from the right."""
    return ids.flip(1)


check(reverse_sentences)

# %%
reverse_sentences = yours(reverse_sentences)


# %% [markdown]
# ### Exercise: a bidirectional encoder
#
# This class inherits the decoder from lesson 06's model, and needs a new `encode`. Follow the
# sentence "a b c" through it.
#
# | | position 0 | position 1 | position 2 |
# |---|---|---|---|
# | `self.encoder` has read | a | a b | a b c |
# | `self.backwards` has read | c | c b | c b a |
# | the same, after `put_back` | c b a | c b | c |
#
# The **memory** joins the first row and the third, so that both halves of position 0 are about
# "a". The decoder's first **hidden** state should sum up the sentence. Each GRU has read all of
# it at its own last step, so for that, join the first row and the *second*, and take
# `last_states(states, lengths)`.
#
# Both GRUs use the one `self.source_embedding`. `self.backwards` reads
# `reverse_sentences(source)`.
#
# `put_back` is written for you. `cumsum` makes running totals, so a mask of (1, 1, 1, 0) gives
# the numbers (1, 2, 3, 0). They start from 1 because your function takes 0 for padding. It turns
# them into (3, 2, 1, 0), and taking 1 away leaves the positions from which to pick the states: 2,
# 1 and 0. What is picked for the padding does not matter.


# %% tags=["exercise"]
class BothWays(ClassicDotAttention):
    def __init__(self, source_size, target_size, width=128):
        super().__init__(source_size, target_size, width)
        self.encoder = nn.GRU(width, width // 2, batch_first=True)
        self.backwards = nn.GRU(width, width // 2, batch_first=True)

    def put_back(self, states, mask):
        places = reverse_sentences(mask.cumsum(dim=1) * mask) - 1
        return states[torch.arange(len(mask), device=mask.device)[:, None], places]

    def encode(self, source):
        """Return the state: hidden (B, D), the memory (B, S, D), and the mask (B, S)."""
        raise NotImplementedError


check(BothWays)

# %%
BothWays = yours(BothWays)
climb("both directions", model=BothWays)

# %% [markdown]
# Two GRUs of half the width have fewer weights than one of the whole width, so any gain here is
# not from size.
#
# ## Residuals and normalisation
#
# To translate "hat", the decoder mostly needs to know that the word *is* "hat". At present that
# fact must find its way through a GRU's gates, which have yet to learn to let it through. So we
# add the word's embedding to its vector in the memory:
#
# $$
# m_s = x_s + \text{GRU}(x)_s
# $$
#
# A shortcut that goes round a layer, and is added to the layer's result, is a **residual
# connection**. The layer then only has to learn what to add, and the gradient has a direct road
# back.
#
# Its usual companion is **layer normalisation**. It shifts and scales each vector so that its
# numbers have mean 0 and standard deviation 1, and then applies a learned scale and shift.
# Whatever comes next then always gets inputs of the same size, however the layers before it
# change in training.

# %%
with torch.no_grad():
    print(nn.LayerNorm(4)(torch.tensor([[1.0, 2.0, 3.0, 6.0], [10.0, 20.0, 30.0, 60.0]])))


# %% [markdown]
# The second vector was ten times the first, and they come out the same. We put this in front of
# the output layer. Our features are the decoder's state and the context side by side, $2D$
# numbers in all. A new linear layer, `mix`, first brings them down to $D$, which also halves the
# output layer, the largest in the model. That layer loses its bias, since the LayerNorm's shift
# can do much the same job. So this rung is really a small bundle of changes, and its gain belongs
# to the bundle.
#
# ### Exercise: add and normalise


# %% tags=["exercise"]
class Normalised(BothWays):
    def __init__(self, source_size, target_size, width=128):
        super().__init__(source_size, target_size, width)
        self.mix, self.norm = nn.Linear(2 * width, width), nn.LayerNorm(width)
        self.output = nn.Linear(width, target_size, bias=False)

    def encode(self, source):
        """What super().encode(source) returns, with the embeddings added to the memory."""
        raise NotImplementedError

    def project(self, features):
        """Mix, normalise, and then make the logits."""
        raise NotImplementedError


check(Normalised)

# %%
Normalised = yours(Normalised)
climb("residual and normalisation", model=Normalised)


# %% [markdown]
# Any gain here is modest, though we have shed a fifth of the weights. So far the shortcut carries
# little that is worth having, for the following reason.
#
# ## Larger steps for the embeddings
#
# `nn.Embedding` starts with random numbers of about size 1. Adam moves a weight by about the
# learning rate, 0.01, in a step, and a word's vector gets a gradient only when that word is in
# the batch. In ten such batches it moves by a tenth or two, so it ends up nearly where it began,
# and most words are rarer than that. After a short training, *the table is still mostly noise*.
#
# The cure is to store small numbers, and multiply them by $\sqrt{D}$ on the way out. With
# $D = 128$, a step of 0.01 in the table is then a step of 0.11 in what the layers above see. We
# also start with half as much noise: numbers of about size 0.5, once they are multiplied.


# %%
class ScaledEmbedding(nn.Embedding):
    def __init__(self, size, width):
        super().__init__(size, width)
        nn.init.normal_(self.weight, std=0.5 / width**0.5)  # draws the table afresh

    def forward(self, ids):
        return super().forward(ids) * self.embedding_dim**0.5


class Scaled(Normalised):
    def __init__(self, source_size, target_size, width=128):
        super().__init__(source_size, target_size, width)
        self.source_embedding = ScaledEmbedding(source_size, width)
        self.target_embedding = ScaledEmbedding(target_size, width)


climb("scaled embeddings", model=Scaled)


# %% [markdown]
# On Tatoeba this is one of the largest gains in the lesson, and it comes from a detail that gets
# one sentence in the paper that made it popular. The model can compute nothing that it could not
# compute before. It only learns faster.
#
# ## Tied weights
#
# The model has two tables with a row of $D$ numbers for every target token. The embedding has the
# vector by which a token is *read*. The output layer has the vector with which the features are
# compared, by a dot product, when it is to be *written*. Tokens that are alike should have like
# rows in both. With **tied weights**, the two are one table, and it takes one line.


# %%
class Tied(Scaled):
    def __init__(self, source_size, target_size, width=128):
        super().__init__(source_size, target_size, width)
        self.output.weight = self.target_embedding.weight  # the same tensor, and not a copy


climb("tied weights", model=Tied)


# %% [markdown]
# Do not be surprised if the score goes *down*. We have taken away a quarter of the weights, and
# made one table do two jobs. That leaves less room to learn the training set by heart, which is a
# virtue only in a long run, and it makes a smaller file. That is the last change to the network.
# The rest are changes to its training.
#
# ## Label smoothing
#
# Our loss asks for a probability of 1 on the reference's token. That is asking for too much,
# since a sentence has several right translations, and the only way to get near 1 is to push the
# logits ever further apart. **Label smoothing** keeps back a share $\epsilon$ of the aim, and
# spreads it evenly over the vocabulary. With $\epsilon = 0.2$ and four tokens, the aim changes
# from (1, 0, 0, 0) to (0.85, 0.05, 0.05, 0.05). The loss for one position becomes
#
# $$
# L = -(1 - \epsilon) \log p_{\text{true}} \;-\; \epsilon \cdot \frac{1}{V} \sum_{v} \log p_v
# $$
#
# The first term is the usual loss. The second punishes the model for being so sure that it gives
# any token almost no probability at all.
#
# ### Exercise: the smoothed loss
#
# Start from `logits.log_softmax(dim=-1)`. Indexing by the mask `targets != PAD` keeps the real
# positions, as in lesson 05. Remember to leave the padding out of *both* terms.


# %% tags=["exercise"]
def smoothed_loss(logits, targets, smoothing):
    """The mean of L over the targets (B, T) that are not PAD. logits is (B, T, V)."""
    raise NotImplementedError


check(smoothed_loss)

# %% [markdown]
# **Predict, then run.** Smoothing is a cure for overconfidence. How overconfident is a model that
# has seen each sentence once?
#
# <details>
# <summary>Answer</summary>
#
# Hardly at all. In its first epoch, every batch is new to the model, so it cannot have learned
# anything by heart. Expect little from this rung, or from the next.
#
# </details>

# %%
smoothed_loss = yours(smoothed_loss)
climb("label smoothing", loss={"label_smoothing": 0.2})

with_yours = recipe | {"loss": {"loss": lambda z, targets: smoothed_loss(z, targets, 0.2)}}
print("with your function:", trained(with_yours, epochs).evaluate(data.pairs.validation))

# %% [markdown]
# We trained that rung twice. The first two lines are the rung itself, with `fit`'s own label
# smoothing. The last line is the same recipe with your function as the loss: `recipe | {...}` is
# a copy of the dictionary with one entry replaced, and `z` stands for the logits.
#
# Why is yours not the rung? Your function needs the logits of the whole vocabulary, so `fit` has
# to give up its sampled softmax, and that would be two changes at once. The second run therefore
# tells us something else. It takes much longer, and the gap between the two scores is what the
# sampling costs, give or take some luck.
#
# ## Weight decay
#
# **Weight decay** shrinks every weight a little at every step. With a learning rate $\eta$ and a
# decay $\lambda$,
#
# $$
# w \leftarrow (1 - \eta \lambda)\, w - \eta \cdot (\text{Adam's step})
# $$
#
# With our 0.01 and 0.2, a weight loses a five-hundredth of itself in a step. One that the data
# keeps pushing stays large, and one that was set by a few odd sentences fades away. Adam with
# this line added is called **AdamW**.

# %%
climb(
    "weight decay",
    optimizer=lambda model: torch.optim.AdamW(model.parameters(), lr=0.01, weight_decay=0.2),
    loss={"label_smoothing": 0.2},
)

# %% [markdown]
# Label smoothing and weight decay are both **regularisers**: they make it harder to fit the
# training set's accidents. They are insurance for a long training, and after one epoch there is
# little to insure against.
#
# ## Muon
#
# Adam looks at each weight alone. But a layer's weights form a matrix, and so does their
# gradient, and a matrix has a structure that no single entry shows.
#
# Any matrix can be written as a sum of simple **patterns**, each of which is one column times one
# row, like a times table. The **singular value decomposition**, or SVD, finds them. It gives a
# matrix `left` of the columns, a matrix `right` of the rows, and a **strength** for each pattern.
# (The books call those the singular values.) Every such column and row has a norm of 1, so a
# pattern's size is all in its strength.
#
# To put the matrix together again, `left * strengths` scales each column by its strength. Then
# `@ right` multiplies each column by its row, and adds up the results.

# %%
example = torch.tensor([[3.0, 3.0], [0.1, -0.1]])
left, strengths, right = torch.linalg.svd(example, full_matrices=False)
print("strengths:", strengths)
print("the strong pattern:", strengths[0] * left[:, :1] @ right[:1], sep="\n")
print("all the patterns together:", left * strengths @ right, sep="\n")


# %% [markdown]
# This matrix is one strong pattern, its top row, and one that is thirty times weaker. If it were
# a gradient, a step along it would do much for the first and next to nothing for the second. Real
# gradients are like that. **Muon** is an optimiser that keeps the patterns, and gives them all
# the same strength.
#
# ### Exercise: equal strengths


# %% tags=["exercise"]
def equalised(gradient):
    """The matrix with the same patterns as `gradient`, each at a strength of 1."""
    raise NotImplementedError


check(equalised)

# %% [markdown]
# Here is a real gradient, that of our latest model's `mix` layer on one batch.
# (`torch.autograd.grad` is `backward` for one chosen weight, and `svdvals` gives the strengths
# alone.) An SVD at every step would be slow, so Muon uses a few matrix products that do roughly
# the same, in the function `orthogonalise`.

# %%
equalised = yours(equalised)
model, batch = models["weight decay"].model, next(iter(data.loader())).to(lesson.torch_device)
loss = smoothed_loss(model.train()(batch.source, batch.target_in), batch.target_out, 0.2)
gradient = torch.autograd.grad(loss, model.mix.weight)[0].cpu()
versions = {
    "the gradient": gradient,
    "Muon's shortcut": orthogonalise(gradient),
    "equalised": equalised(gradient),
}
strengths = {name: torch.linalg.svdvals(matrix) for name, matrix in versions.items()}
plots.lines(
    {name: (range(1, len(s) + 1), s / s[0]) for name, s in strengths.items()},
    xlabel="pattern, strongest first",
    ylabel="strength, as a share of the largest",
    ylim=(0, 1.4),
)

# %% [markdown]
# The gradient's line drops steeply: a few patterns hold most of it, and the rest would be learned
# very slowly. Your function makes the line flat. The shortcut lies between the two, and lifts the
# weak patterns several times over, which is enough.
#
# Muon is for a layer's matrices. `parameter_groups` sets the embeddings and the biases apart, and
# they go on moving by AdamW. Muon's steps are on another scale, so it has a learning rate of its
# own, which we chose on the validation set.

# %%
climb("Muon", optimizer=lambda model: Muon(parameter_groups(model), lr=0.035, weight_decay=0.2))

# %% [markdown]
# ## An ensemble, and a measure of luck
#
# Now we change nothing at all, and train the same recipe from another seed.
#
# **Predict, then run.** Will the interval for its "gain" contain zero?
#
# <details>
# <summary>Answer</summary>
#
# Often, but there is no promise. The bootstrap covers the luck of the *validation sentences*. It
# knows nothing of the luck of *training*: the first weights, and the order of the batches.
#
# </details>

# %%
twin = trained(recipe, epochs, seed=lesson.seed + 1)
members = [results["Muon"], twin.evaluate(data.pairs.validation)]
luck = members[1].gain_over(members[0])
print("another seed:", luck)

# %% [markdown]
# Keep that figure in mind as a rough yardstick: a gain of about that size could be luck alone.
# Lesson 08b measures it properly.
#
# The two models are about equally good, but they make different mistakes. So we let them vote. An
# **ensemble** runs all its members side by side, and averages their logits at every step. Where
# one member has a quirk, the others outvote it.

# %%
record("ensemble of two", lesson.translator(Ensemble([models["Muon"].model, twin.model]), data))
over_both = results["ensemble of two"].gain_over(max(members, key=lambda result: result.bleu))
print("gain over the better member:", over_both)

# %% [markdown]
# Its fair baseline is the better of its members, since having trained both we could just keep
# that one. And this gain is much the dearest: it takes twice the training, and twice the time to
# translate.
#
# ## The whole climb
#
# The course's own model is, near enough, your Muon rung. The `lesson` preset widens it from 128
# to 192, and trains it for 4.6 epochs. It is a single model. (The `best` preset, which trains for
# many minutes, is an ensemble of two, and two further models give a second opinion on which of
# the translations in its beam is the best.) `ends.results()` collects the two jobs that we
# started at the top, and waits if they are still running.

# %%
start, end = "lesson 06's model, 4 epochs", "the course's own: wider, 4.6 epochs"
rungs = [name for name in results if name not in (start, end)]
plain, course = ends.results()
record(start, plain)
record(end, course)
plots.climb(
    {name: results[name] for name in [start, *rungs, end]},
    apart=[start, end],
    title=f"From lesson 06's model to the course's, on {data.corpus.name}",
)

# %% [markdown]
# The two long, light grey bars are the full-length runs, with the start of our road at the top
# and its end at the bottom. Between them are the short runs. The tip of each bar is the change
# from the bar above: blue for a gain whose interval is clear of zero, orange for such a loss, and
# dark grey where the interval includes zero.
#
# For the verdicts we are stricter than the chart. An effect must also be larger than the gap
# between our two seeds, and the ensemble must beat its better member.

# %%
gains = {name: results[name].gain_over(results[before]) for before, name in zip(rungs, rungs[1:])}
gains["ensemble of two"] = over_both
clear = {name: gain for name, gain in gains.items() if abs(gain.value) > abs(luck.value)}
helped = [name for name, gain in clear.items() if gain.low > 0]
hurt = [name for name, gain in clear.items() if gain.high < 0]
unclear = [name for name in gains if name not in helped + hurt]
verdicts = {"helps": helped, "hurts": hurt, "no effect shown": unclear}
table(["verdict", "changes"], [(verdict, ", ".join(names)) for verdict, names in verdicts.items()])

whole = results[end].gain_over(results[start])
lesson.conclude(
    whole.low > 5,
    f"The whole road is worth {whole} BLEU.",
    f"Here the whole road changes BLEU by only {whole}.",
    certain=not data.corpus.synthetic,
)

# %% [markdown]
# On Tatoeba, one epoch with all the changes already passes four epochs without them. The largest
# gains came from the changes that make learning *faster*, and the three that guard against
# overfitting, from tied weights to weight decay, gave next to nothing between them. Read such a
# chart with three cautions.
#
# - "No effect shown" does not mean "no effect". It means that any effect is too small for this
#   many sentences and one seed to reveal.
# - Each verdict holds *at this budget*. We should expect a change that speeds up learning to
#   matter less in a long run, and a regulariser to matter more. Set `epochs = 4` in the first
#   cell, and see which verdicts change.
# - Each also holds *in this order*. Changes can need each other: better embeddings are worth more
#   if a residual connection carries them to the decoder. Whichever of the two comes second gets
#   the credit for that.
#
# ## A fault that BLEU hides
#
# Here is our best short run, the ensemble, on some sentences that have numbers in them. (If you
# have changed the corpus, and its source is not English, they will mean nothing to it.)

# %%
numbered = ["It costs 1,250 dollars.", "I have 37 books.", "She was born in 1987."]


def show_numbers(translator):
    written = translator.translate(numbered)
    table(
        ["source", "translation"],
        [(s, annotated(t, data.target.language)) for s, t in zip(numbered, written)],
    )


show_numbers(models["ensemble of two"])

# %% [markdown]
# You need no Chinese to see that the numbers have changed, or gone. A wrong price is about the
# worst mistake that a translator can make, and the sentence reads perfectly well. Why did our
# score not warn us? Let us mark a translator that is perfect, except that it gets every digit
# wrong.

# %%
sources, references = results[end].sources, results[end].references
spoiled = [re.sub(r"\d", lambda digit: str(9 - int(digit[0])), text) for text in references]
with_digits = [text for text in sources if re.search(r"\d", text)]
print(f"{len(with_digits)} of {len(sources)} sources have a digit")
print(Evaluation(data.corpus.name, data.target.language, sources, spoiled, references))


# %% [markdown]
# BLEU barely notices. Numbers are rare in this corpus, and BLEU thinks a wrong number no worse
# than any other wrong token. Their rarity is also the cause of the fault. The model has seen too
# few numbers to learn the rule "copy the digits", so it writes one that it remembers.
#
# We know the rule, so the model need not learn it. Before translating, we swap each number for a
# **stand-in**: ① for the first, ② for the second. "It costs ① dollars" is then the same sentence
# whatever the price, and ① is an ordinary word whose translation is ①. Afterwards we swap the
# numbers back.
#
# ### Exercise: stand-ins
#
# The regular expression `\d+(?:[.,]\d+)*` matches digits, with any further groups of digits after
# a comma or a point. If you put one more pair of round brackets round a whole pattern, `re.split`
# keeps what it splits at: `re.split(r"(\d+)", "a 12 b")` is `["a ", "12", " b"]`.


# %% tags=["exercise"]
def with_stand_ins(sentence):
    """For "2 or 1,250", return ("① or ②", ["2", "1,250"]). There are at most six: ①②③④⑤⑥."""
    raise NotImplementedError


check(with_stand_ins)

# %% [markdown]
# The model must have met the stand-ins in training. So `lesson.train` adds copies of the training
# pairs that have a number, with stand-ins on both sides. The course's own model has had those
# already, and we can put your function round it.

# %%
with_stand_ins = yours(with_stand_ins)
hidden, numbers = with_stand_ins(numbered[0])
written = course.translate(hidden)
print(hidden, "→", written, "→", written.replace("①", numbers[0]))
show_numbers(course)

# %% [markdown]
# The table needed no help from us, because `translate` does the swapping by itself. It does one
# more thing. A model drops words, as you have seen, and it may drop a stand-in. Then `translate`
# searches again, with a growing bonus on that token's logit, until it is written.
#
# A test set that is blind to a fault needs a test of its own. These probes are twenty
# model-written patterns, which played no part in designing the cure, each filled in with ten sets
# of random numbers.

# %%
probes = number_probes()
kept = {name: share_kept(probes, models[name].translate(probes)) for name in (start, end)}
table(["translator", "numbers kept"], [(name, f"{share:.0%}") for name, share in kept.items()])
lesson.conclude(
    kept[end] >= 0.9 > kept[start],
    f"With stand-ins {kept[end]:.0%} are kept, against {kept[start]:.0%} in lesson 06.",
    f"With stand-ins, {kept[end]:.0%} of the numbers are kept.",
)

# %% [markdown]
# (A warning above the table counts the probes on which a model went round in a loop.) That test
# has a blind spot too. It asks whether a number is there, and not whether it is in the right
# place, and our search sees to it that it is there. Try a sentence with three numbers in it, and
# read the result.
#
# ## Recap
#
# - Change one thing, hold the steps equal, and put an interval on the difference.
# - In a short run, what helps most is whatever makes learning faster, such as embeddings that can
#   move and a better optimiser. A short run cannot show what a regulariser is worth.
# - An ensemble trades computing for a small gain.
# - A score measures only what its test set is full of. Write tests for the things that you care
#   about.
#
# **What is still wrong.** We improved the model and its training, and took the twenty thousand
# pairs for granted. For most pairs of languages nobody has so many. [Lesson
# 08b](08b_scarce_data.ipynb) asks what can be done with fewer.
#
# **Sources.** The warm-up, and embeddings scaled by $\sqrt{D}$: Vaswani and others, *Attention is
# all you need* (2017). Schuster and Paliwal, *Bidirectional recurrent neural networks* (1997).
# Residuals: He, Zhang, Ren and Sun, *Deep residual learning for image recognition* (2015). Ba,
# Kiros and Hinton, *Layer normalization* (2016). Tied weights: Press and Wolf, *Using the output
# embedding to improve language models* (2017). Label smoothing: Szegedy and others, *Rethinking
# the Inception architecture for computer vision* (2016). Loshchilov and Hutter, *Decoupled weight
# decay regularization* (2019). Jordan and others, *Muon: an optimizer for hidden layers in neural
# networks* (2024). Ensembles of translators: Sutskever, Vinyals and Le, *Sequence to sequence
# learning with neural networks* (2014). Stand-ins: Crego and others, *SYSTRAN's pure neural
# machine translation systems* (2016).
