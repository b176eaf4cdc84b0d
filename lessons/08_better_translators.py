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
# Tutorials end with a list of things to try: more layers, more data, pretrained vectors,
# pre-training, dropout. We shall try them, one at a time, and report whatever happens. You will
# be able to
#
# - say how the course's own model differs from yours;
# - design a comparison that can tell an effect from luck;
# - use each of those five, and say what it is meant to do;
# - read a null result for what it is.
#
# The lesson trains a dozen small models, and runs in under four minutes.

# %% tags=["settings"]
from wordbyword.teaching import Lesson

lesson = Lesson(
    corpus="tatoeba",  # or "phrasebook", or the path of your own file
    reverse=False,  # True translates the other way
    seed=0,
    device="auto",
)
size, steps = "quick", 200  # the preset and the length of every run here; or try "lesson", 800

# %%
import numpy as np
import torch

from wordbyword.special_tokens import PAD
from wordbyword.teaching import check, hint, plots, show_source, solution, table
from wordbyword.text.dataset import prepare
from wordbyword.training.pretraining import pretrain_encoder
from wordbyword.training.vectors import file_vectors, language_model_vectors, minilm_vectors

data = lesson.data(subwords=0)  # whole words in every run, however little data it gets


# %% [markdown]
# ## The course's own model
#
# Our baseline is the model that `lesson.train` makes. It is your attention model of lesson 06,
# with these refinements to the network:
#
# - The encoder is **bidirectional**. One GRU reads from the left and another from the right, and
#   each fills half of the vector, so that $m_s$ describes word $s$ in the light of the whole
#   sentence.
# - The word's own embedding is added back to $m_s$. Such a shortcut round a layer is called a
#   **residual connection**.
# - The state and the context are mixed by a linear layer, and then rescaled to a standard size by
#   **layer normalisation**.
# - The output layer has no matrix of its own. It uses the target embedding table, so each token
#   has one vector for both reading and writing. These are **tied weights**.
#
# And these to the training:
#
# - The learning rate **warms up** from zero over the first few steps, before it falls.
# - **Weight decay** pulls the weights gently towards zero, against overfitting.
# - **Label smoothing** aims at 0.8 for the true token, and spreads the rest evenly, which
#   discourages overconfidence.
# - Embeddings move by Adam, and the other matrices by **Muon**, an optimiser that rescales the
#   gradient of a whole matrix at once, so that a few strong patterns in it do not drown the rest.
#
# Together with a larger width, these are what took the score from your model's, in lesson 06, to
# that of lesson 07's. You need not master them now, and the rest of this lesson takes them as
# given.
#
# The bidirectional encoder has a trap in it. The GRU that reads from the left meets padding only
# after the real words, where it can do no harm. The other must be made to do the same.
#
# ### Bug hunt: reading backwards
#
# `tensor.flip(axis)` reverses the order along one axis.


# %% tags=["exercise"]
def reverse_sentences(ids):
    """Reverse each sentence of a padded batch (B, S), for the GRU that reads from the right."""
    return ids.flip(1)


check(reverse_sentences)

# %% [markdown]
# ## The rules
#
# 1. **One baseline, one change.** The baseline is that model at the `quick` size. Every run takes
#    the same small number of steps, so that a dozen of them fit into a few minutes.
# 2. **Validation only.** We are making choices, so the test set stays shut.
# 3. **An interval on every difference,** from lesson 07's paired bootstrap.
#
# Write down now which of the five you expect to help most.

# %%
steps = min(steps, 120) if data.corpus.synthetic else steps  # the phrasebook is learned sooner
baseline = lesson.train(data, preset=size, steps=steps)
reference = baseline.evaluate(data.pairs.validation)
print(reference)

histories, results, gains = {}, {}, {}


def experiment(name, data=data, **change):
    model = lesson.train(data, preset=size, steps=steps, **change)
    histories[name], results[name] = model.history, model.evaluate(data.pairs.validation)
    gains[name] = results[name].gain_over(reference)
    print(f"{name}: {gains[name]} BLEU against the baseline")


# %% [markdown]
# ### Exercise: the paired bootstrap
#
# Here it is for a simpler score, a mean of marks. If system `a` gets (2, 9, 4) on three sentences
# and `b` gets (3, 10, 5), each mean varies widely from draw to draw, and yet the difference is 1
# in every draw.


# %% tags=["exercise"]
def paired_differences(a, b, draws):
    """a and b hold each sentence's mark, and each row of draws holds one resample's indices.

    Return b's mean minus a's mean, for each resample.
    """
    raise NotImplementedError


check(paired_differences)

# %% [markdown]
# ## First, change nothing
#
# **Predict, then run.** We train the baseline again, with another seed. Will the interval for its
# "gain" contain zero?
#
# <details>
# <summary>Answer</summary>
#
# Often, but there is no promise. The bootstrap covers the luck of the *validation sentences*. It
# knows nothing of the luck of *training*: the first weights, and the order of the batches. This
# run gives us a rough yardstick for that.
#
# </details>

# %%
experiment("another seed", seed=lesson.seed + 1)

# %% [markdown]
# ## More layers
#
# A second layer reads the first one's outputs as its inputs, in both the encoder and the decoder.
# The decoder then attends twice for each token, and its second GRU can remember what the first
# look found. The cost is more weights to learn from the same data, and more time for each step.

# %%
experiment("two layers", layers=2)

# %% [markdown]
# ## More data
#
# We cannot conjure more pairs, but we can take some away and see which way the curve is heading.
# With the steps held equal, a smaller set is just gone through more often.

# %%
everything = len(data.train)
smaller = {
    share: prepare(data.corpus, script=lesson.script, subwords=0, max_pairs=everything // share)
    for share in (8, 4, 2)
}
for share, part in smaller.items():
    experiment(f"1/{share} of the data", part)

sizes = [len(part.train) for part in smaller.values()] + [everything]
curve = [results[f"1/{share} of the data"].bleu for share in smaller] + [reference.bleu]
plots.lines(
    {data.corpus.name: (sizes, curve)},
    xlabel="training pairs",
    ylabel="validation BLEU",
    ylim=(0, None),
    title=f"A learning curve, at {steps} steps",
)


# %% [markdown]
# The curve may flatten at the right for a reason that has nothing to do with the data's worth: in
# so few steps, the model has barely time to see the full set.
#
# ## Dropout
#
# The model with an eighth of the data goes through it many times, and overfits. **Dropout**
# fights that. In training it sets each number of a layer's input to zero with probability $p$, so
# that no feature can rely on another, and it scales the rest by $1 / (1 - p)$ to keep their
# expected sum. With $p = 0.5$, the vector $(1, 2, 3, 4)$ might become $(2, 0, 0, 8)$. In scoring
# it does nothing.
#
# ### Bug hunt: dropout


# %% tags=["exercise"]
def dropout(x, noise, p, training):
    """Drop the entries of x whose noise, uniform from 0 to 1, is below p."""
    return x * (noise >= p) / (1 - p)


check(dropout)

# %% [markdown]
# **Predict, then run.** Where will dropout do more good: with all the data, or with an eighth?
#
# <details>
# <summary>Answer</summary>
#
# With an eighth. A short run on all the data sees each pair only once or twice, so there is no
# overfitting to cure, and the noise only slows it down.
#
# </details>

# %%
without, with_it = "1/8 of the data", "1/8 of the data, with dropout"
experiment("dropout", dropout=0.15)
experiment(with_it, smaller[8], dropout=0.15)
curves = {"1/8": histories[without], "1/8, dropout": histories[with_it]}
plots.training_curves(curves, data.corpus.name)

on_little, on_all = results[with_it].gain_over(results[without]), gains["dropout"]
lesson.conclude(
    on_little.value > on_all.value,
    f"Dropout does better on an eighth of the data, {on_little} BLEU, than on all of it, {on_all}.",
    f"Here dropout does no better on an eighth of the data, {on_little} BLEU, than on all "
    f"of it, {on_all}.",
    certain=not data.corpus.synthetic,
)

# %% [markdown]
# ## Pretrained word vectors
#
# Translated text is scarce, and plain text is not. A language model learns from plain text which
# words are alike, as we saw in lesson 02. So we can train lesson 03's model on Brown, and start
# the translator's source embedding from its table in place of random numbers.
#
# Brown is English. If you have changed the source language, this experiment and the next have
# little to work with. On the phrasebook, the "separate" text is its own English side, which
# brings nothing new.

# %%
english = lesson.sentences("brown")
vectors = language_model_vectors(
    english, data.source, steps=3 * steps, seed=lesson.seed, device=lesson.device
)
# Or: vectors = file_vectors("glove.6B.100d.txt", data.source.vocabulary)
# Or: vectors = minilm_vectors(data.source.vocabulary), after pip install ".[vectors]"
print(f"vectors for {len(vectors):,} of {len(data.source.vocabulary):,} source tokens")


# %% [markdown]
# Likeness of vectors is measured by the **cosine** of the angle between them,
# $a \cdot b \,/\, (\lVert a \rVert \, \lVert b \rVert)$. It is 1 for the same direction and 0 for
# a right angle.
#
# ### Exercise: the nearest word


# %% tags=["exercise"]
def nearest(vectors, word):
    """Which other row of `vectors` (V, D) has the largest cosine with row `word`? Its number."""
    raise NotImplementedError


check(nearest)

# %%
known = list(vectors)
directions = np.stack([vector / np.linalg.norm(vector) for vector in vectors.values()])
table(
    ["word", "nearest words"],
    [
        (
            word,
            ", ".join(
                known[i] for i in np.argsort(-directions @ directions[known.index(word)])[1:6]
            ),
        )
        for word in ["she", "three", "good", "father"]
        if word in vectors
    ],
)
experiment("pretrained vectors", vectors=vectors)

# %% [markdown]
# Look at those neighbours with a translator's eye. A language model puts together words that fit
# the same *slot*, such as "three" and "four". Those are just the words that a translator must
# keep apart.
#
# ## Pre-training the encoder
#
# Why stop at the embedding? An **autoencoder** is an encoder-decoder that is trained to write out
# its own input. It needs no translations, and to succeed, its encoder must learn to pack English
# into vectors. We train one on Brown, throw its decoder away, and give the encoder to the
# translator. Note that this run gets twice the computing of the baseline.

# %%
show_source(pretrain_encoder)

# %%
experiment("autoencoder pre-training", pretrain_on=english)

# %% [markdown]
# ## Last, just train for longer
#
# This breaks rule 1 on purpose. The extra layer, the word vectors and the pre-training each cost
# extra time, so they should be measured against the plainest way of spending it.

# %%
longer = lesson.train(data, preset=size, steps=2 * steps)
gains["twice the steps"] = longer.evaluate(data.pairs.validation).gain_over(reference)

# %% [markdown]
# ## The verdicts

# %%
plots.gains(gains, title=f"{data.corpus.name}: against a baseline of BLEU {reference.bleu:.1f}")

luck = abs(gains["another seed"].value)


def verdict(gain):
    if gain.low <= 0 <= gain.high or abs(gain.value) <= luck:
        return "no effect shown"
    return "helps" if gain.value > 0 else "hurts"


table(["change", "BLEU", "verdict"], [(name, gain, verdict(gain)) for name, gain in gains.items()])

best = max(gains, key=lambda name: gains[name].value)
lesson.conclude(
    gains["1/8 of the data"].high < 0,
    f"Data matters: an eighth of it changes BLEU by {gains['1/8 of the data']}. The best "
    f"change was “{best}”, at {gains[best]}.",
    "Here an eighth of the data does about as well as all of it. The best change was "
    f"“{best}”, at {gains[best]}.",
    certain=not data.corpus.synthetic,
)

# %% [markdown]
# Read that table with three cautions.
#
# - "No effect shown" does not mean "no effect". It means that any effect is too small for this
#   many sentences and one seed to reveal.
# - Try twenty useless changes, and one will probably clear a 95% interval. Confirm a winner with
#   new seeds, and then once on the test set.
# - Each verdict holds *at this budget*, with settings that were tuned for the baseline. Depth and
#   dropout need time to pay: the `best` preset, which trains for many minutes, uses both. It also
#   averages three models, which is called an **ensemble**: try `members=3`.
#
# ## Recap
#
# - Change one thing, hold the steps equal, and measure the luck before you believe a gain.
# - A remedy works only where its disease is present. Dropout cures overfitting, and nothing else.
# - Compare any clever use of time with simply training for longer.
#
# **What is still wrong.** Whatever we add, a GRU reads one token after another, so it cannot use
# a machine that could work on them all at once. Attention has no such limit. [Lesson
# 09](09_transformer.ipynb) asks whether we need the GRU at all.
#
# **Sources.** Srivastava, Hinton, Krizhevsky, Sutskever and Salakhutdinov, *Dropout* (2014). Dai
# and Le, *Semi-supervised sequence learning* (2015). Pennington, Socher and Manning, *GloVe*
# (2014).
