# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 08b · Scarce data
#
# **What can be done with too few pairs?**
#
# Most pairs of languages have far less translated text than English and Chinese, and your own
# project may have only a few thousand sentences. There is a standard list of remedies: more
# layers, dropout, more data, pretrained word vectors, pre-training, and back-translation. Each is
# a cure for one particular disease, and does nothing for a patient who has not got it. You will
# be able to
#
# - tell from the loss curves whether a model is short of size, of time or of data;
# - measure the luck of the seed, and put it into an interval;
# - use each of those remedies, and test it against the right baseline;
# - read a null result for what it is.
#
# You need [lesson 08](08_better_translators.ipynb). The lesson trains a dozen small models, and
# runs in under three minutes.

# %% tags=["settings"]
from wordbyword.teaching import Lesson

lesson = Lesson(
    corpus="tatoeba",  # or "phrasebook", or the path of your own file
    reverse=False,  # True translates the other way
    seed=0,
    device="auto",
)
size, steps = "quick", 250  # the preset, and the length of a run; or try "lesson", 800

# %%
import random
from functools import partial

import numpy as np
import torch

from wordbyword import prepare, side_by_side
from wordbyword.teaching import annotated, check, hint, plots, solution, table, yours
from wordbyword.training.vectors import file_vectors, language_model_vectors, minilm_vectors
from wordbyword.translation.comparison import over_seeds

data = lesson.data(subwords=0)  # whole words, so that each can have a word vector
steps = min(steps, 20) if data.corpus.synthetic else steps  # the phrasebook is learned sooner

# %% [markdown]
# ## More data
#
# We use the course's own model at its `quick` size, and make the scarcity ourselves, by keeping
# only a part of the training set. `data.with_training(pairs)` swaps the training pairs and keeps
# everything else. In particular it keeps the vocabularies. If we made those afresh from fewer
# sentences, the embedding tables would shrink, and we should be changing the model as well as the
# data.
#
# The steps are held equal too, so a smaller set is simply gone through more often.

# %%
shuffled = random.Random(0).sample(data.pairs.train, len(data.pairs.train))
eighth = data.with_training(shuffled[: len(shuffled) // 8])
histories, results = {}, {}


def run(name, data, **change):
    model = lesson.train(data, **{"preset": size, "steps": steps} | change)
    histories[name], results[name] = model.history, model.evaluate(data.pairs.validation)
    print(f"{name}: BLEU {results[name].bleu:.1f}")
    return results[name]


everything = run("all the pairs", data)
scarce = run("an eighth", eighth)
plots.training_curves(histories, data.corpus.name)


# %% [markdown]
# Learn to read these two shapes, because they are the diagnosis.
#
# With **all the pairs**, the validation dots stay close to the training line, and both are still
# falling at the end. The model does as well on new sentences as on old ones, and is simply not
# good enough at either. It is **underfitting**: it needs more time, or more weights.
#
# With **an eighth**, the training loss goes far lower, and the validation loss stays high. The
# model has learned its few sentences by heart. It is **overfitting**, and more of the same
# training would not help it.
#
# The two differ by many points of BLEU. So the first remedy for scarce data, and the best, is to
# go and get more. The rest of this lesson is for when you cannot.
#
# ## How much is luck?
#
# The remedies will have far smaller effects than that, so we must first know what a difference of
# nothing looks like. You have used the paired bootstrap in the last few lessons. Here it is for a
# simpler score, a mean of marks. If system `a` gets (2, 9, 4) on three sentences and `b` gets (3,
# 10, 5), each mean varies widely from draw to draw, and yet the difference is 1 in every draw.
#
# ### Exercise: the paired bootstrap


# %% tags=["exercise"]
def paired_differences(a, b, draws):
    """NumPy arrays a and b hold each sentence's mark. A row of draws has one resample's indices.

    Return b's mean minus a's mean, for each resample.
    """
    raise NotImplementedError


check(paired_differences)

# %% [markdown]
# We train the scarce model twice more, changing only the seed. The two runs do not depend on each
# other, so `side_by_side` gives each a process of its own, as `Background` did in lesson 08, and
# waits for their results. Your function then compares the best of the three with the worst, on
# each sentence's chrF.

# %%
paired_differences = yours(paired_differences)
jobs = [partial(run, f"an eighth, seed +{i}", eighth, seed=lesson.seed + i) for i in (1, 2)]
seeds = [scarce, *side_by_side(jobs)]

worst, _, best = sorted((result.sentence_chrf for result in seeds), key=np.mean)
draws = np.random.default_rng(0).integers(len(best), size=(1000, len(best)))
low, high = np.percentile(paired_differences(worst, best, draws), [2.5, 97.5])
print(f"the best seed's gain over the worst, in mean chrF: from {low:.1f} to {high:.1f}")
print("BLEU of one seed, over sentences:      ", scarce.interval())
print("mean BLEU, over sentences and the seeds:", over_seeds(seeds))

# %% [markdown]
# These three models are the same system. Their scores may happen to be close, or they may be a
# point or more apart. The interval for the best against the worst can even be clear of zero. It
# would not be wrong: that run really would be the better *run*. It would just tell you nothing
# about the *recipe*, since the bootstrap covers only the choice of sentences.
#
# `over_seeds` gives an interval for the *mean* of several runs, and adds to it however much the
# seeds disagree. Where they agree closely, it is about as wide as one run's. A proper comparison
# trains every system from three seeds or more. We have not the time, so we try each remedy once.
# Where these three runs are its baseline, we compare it with their mean. And we believe a gain
# only if it is also larger than the gap between our best seed and our worst. Three seeds can
# agree by luck too, so that is the least that we should ask.

# %%
luck = max(result.bleu for result in seeds) - min(result.bleu for result in seeds)
gains = {}


def judge(name, result, baseline):
    gains[name] = over_seeds([result], baseline)
    print(f"{name}: {gains[name]} BLEU, where the seeds alone span {luck:.1f}")


# %% [markdown]
# ## More layers
#
# **The disease: a model too small for its data.** A second layer reads the first one's outputs as
# its inputs, in both the encoder and the decoder. In the course's model, each layer of the
# decoder is a GRU with an attention of its own. So it now looks at the source twice for each
# token, and the second GRU can remember what the first look found.
#
# It would be no use to our scarce model, which can already learn all its sentences by heart. So
# we give it to the one that underfits, and that one is its baseline.

# %%
judge("two layers, on all the pairs", run("two layers", data, layers=2), [everything])


# %% [markdown]
# On Tatoeba, expect little, and it takes longer. Underfitting has two causes, and this model's is
# the other one: it has seen each pair only once or twice, and is short of *time*. Depth pays in a
# long run, which is why the `best` preset has two layers.
#
# ## Dropout
#
# **The disease: overfitting.** In training, **dropout** sets each number of a layer's input to
# zero with probability $p$, so that no feature can rely on another. It scales the rest by
# $1 / (1 - p)$, to keep their expected sum. With $p = 0.5$, the vector $(1, 2, 3, 4)$ might
# become $(2, 0, 0, 8)$. A sentence never looks the same twice, so it is harder to learn by heart.
# In scoring, dropout does nothing.
#
# ### Bug hunt: dropout


# %% tags=["exercise"]
def dropout(x, noise, p, training):
    """Drop the entries of x whose noise, uniform from 0 to 1, is below p."""
    return x * (noise >= p) / (1 - p)


check(dropout)

# %% [markdown]
# PyTorch's `nn.Dropout` is that function as a layer, and it learns whether it is training from
# `model.train()` and `model.eval()`. The baseline here is the model with *the same* eighth of the
# data. Against the model with all of it, any remedy would look like a failure.

# %%
judge("dropout, on an eighth", run("with dropout", eighth, dropout=0.1), seeds)
curves = {name: histories[name] for name in ("an eighth", "with dropout")}
plots.training_curves(curves, data.corpus.name)

without, with_it = (history.validation[-1][1] for history in curves.values())
lesson.conclude(
    with_it < without,
    f"Dropout lowers the validation loss from {without:.2f} to {with_it:.2f}.",
    f"Here dropout raises the validation loss, from {without:.2f} to {with_it:.2f}.",
    certain=not data.corpus.synthetic,
)

# %% [markdown]
# The gap has narrowed from both sides: the training loss is higher, and the validation loss
# lower. So dropout does what it says. BLEU need not follow. The loss punishes a model for being
# *sure* and wrong, and dropout makes it less sure. Greedy decoding asks only which token comes
# top. And no amount of noise can teach the model a word that its few sentences do not contain.
#
# ## Pretrained word vectors
#
# **The disease: rare words.** Translated text is scarce, and plain text is not. A language model
# learns from plain text which words are alike, as we saw in lesson 02. So we can train lesson
# 03's model on Brown, and start the translator's source embedding from its table in place of
# random numbers. (The comments in the next cell show two other sources: a file of published
# vectors, such as GloVe's, and the table of lesson 12's model.)
#
# Brown is English. If you have changed the source language, this experiment and the next have
# little to work with. On the phrasebook, the "separate" text is its own English side, which
# brings nothing new.

# %%
english = lesson.sentences("brown")
vectors = language_model_vectors(
    english, data.source, steps=steps, seed=lesson.seed, device=lesson.device, validations=1
)
# Or: vectors = file_vectors("glove.6B.100d.txt", data.source.vocabulary)
# Or: vectors = minilm_vectors(data.source.vocabulary), after pip install ".[vectors]"
print(f"vectors for {len(vectors):,} of {len(data.source.vocabulary):,} source tokens")


# %% [markdown]
# Likeness of vectors is measured by the **cosine** of the angle between them,
# $a \cdot b \,/\, (\lVert a \rVert \, \lVert b \rVert)$, where $\lVert a \rVert$ is the norm of
# $a$, `np.linalg.norm(a)`. It is 1 for the same direction and 0 for a right angle.
#
# ### Exercise: the nearest word


# %% tags=["exercise"]
def nearest(vectors, word):
    """Which other row has the largest cosine with row `word`? `vectors` is a NumPy array (V, D)."""
    raise NotImplementedError


check(nearest)

# %%
nearest = yours(nearest)
known, rows = list(vectors), np.stack(list(vectors.values()))
shown = [word for word in ["she", "three", "father", "good", "could", "big"] if word in vectors]
table(["word", "its nearest"], [(word, known[nearest(rows, known.index(word))]) for word in shown])
judge("word vectors, on an eighth", run("word vectors", eighth, vectors=vectors), seeds)

# %% [markdown]
# Look at those neighbours with a translator's eye. A language model puts together words that fit
# the same *slot*, such as two numbers, or two pronouns. That helps with the shape of a sentence.
# But those are just the words that a translator must keep apart, and the vectors say nothing
# about which Chinese word is which. So the gain, if there is one, is small.
#
# ## Pre-training the encoder
#
# **The disease: an encoder that has read too little.** Why stop at the embedding? An
# **autoencoder** is an encoder-decoder that is trained to write out its own input. It needs no
# translations, and to succeed, its encoder must learn to pack English into vectors. With
# `pretrain_on`, we train one on Brown, throw its decoder away, and give the encoder to the
# translator. That decoder has no attention, or it would simply copy.

# %%
judge("autoencoder, on an eighth", run("autoencoder", eighth, pretrain_on=english), seeds)


# %% [markdown]
# With the pre-training, whose time is not printed, this run had twice the computing of its
# baseline, and has little to show for it. To write a sentence out again, an encoder must remember
# *which* words it saw, and need not learn what they mean. Brown is also the wrong English for us:
# newspapers and books from 1961, where our pairs are short and spoken. The idea is sound, but it
# needs a harder task and a thousand times the text, and lesson 12 gives it both.
#
# ## Back-translation
#
# **The disease: a decoder that has seen too little of its language.** Both of the last two
# remedies worked on the source side. But the harder half of the job is to *write*, and plain text
# in the target language is as easy to find.
#
# To make pairs out of it, we first train a translator that goes *backwards*, from Chinese to
# English, on the pairs that we have. It gives each plain Chinese sentence an English source.
# Those sources are poor, but every target is real Chinese, written by a person, and it is the
# targets that the model learns to imitate. This is **back-translation**.
#
# ### Bug hunt: making the pairs


# %% tags=["exercise"]
def back_translated(targets, translate_back):
    """New (source, target) pairs. translate_back turns a list of targets into a list of sources."""
    return list(zip(targets, translate_back(targets)))


check(back_translated)

# %% [markdown]
# The backward model gets only our eighth. For the plain text we take the targets of the other
# seven eighths, and throw their sources away.

# %%
back_translated = yours(back_translated)
real = [(pair.source, pair.target) for pair in eighth.pairs.train]
plain_text = [pair.target for pair in shuffled[len(real) :]]
plain_text = plain_text[:500] if data.corpus.synthetic else plain_text

turned = prepare(data.corpus.reverse(), script=lesson.script, subwords=0)
turned = turned.with_training((target, source) for source, target in real)
backward = lesson.train(turned, preset=size, steps=steps, batch_tokens=1000)
made = back_translated(plain_text, backward.translate)
print(f"{len(real):,} real pairs, and {len(made):,} with a made-up source")

probes = [probe.target for probe in lesson.probes(data)[:3] if probe.target]
table(
    ["real target", "made-up source"],
    [
        (annotated(t, data.target.language), s)
        for s, t in back_translated(probes, backward.translate)
    ],
)

# %% [markdown]
# The table shows what it makes of three of our own sentences. The English is often wrong, and we
# are about to train on thousands like it. (The warnings above count a few odd ones, such as those
# on which the backward model went round in a loop.)
#
# So we train in two stages. First comes the mixture of real and made-up pairs. Then `init=`
# carries that model on for a short while on the real pairs alone, so that the last English it
# sees is real. There is more to learn now, so the two stages together get twice our usual steps,
# shared four to one, and therefore *so must their baseline*.

# %%
baseline = run("an eighth, for twice the steps", eighth, steps=2 * steps)
first = lesson.train(data.with_training(real + made), preset=size, steps=8 * steps // 5)
finished = run("back-translation", eighth, init=first, steps=2 * steps // 5)
judge("back-translation, on an eighth", finished, [baseline])

# %% [markdown]
# On Tatoeba this is the largest gain of any remedy, and it took no new translations. One thing
# flatters it. Our plain text came from the same collection as the validation set, so it is just
# the right kind of Chinese. With text from elsewhere, expect less.
#
# ## The verdicts

# %%
gains["eight times the data"] = over_seeds([everything], seeds)
plots.gains(gains, title=f"Each against its own baseline, on {data.corpus.name}")


def verdict(gain):
    if gain.low <= 0 <= gain.high or abs(gain.value) <= luck:
        return "no effect shown"
    return "helps" if gain.value > 0 else "hurts"


table(["remedy", "BLEU", "verdict"], [(name, gain, verdict(gain)) for name, gain in gains.items()])
*remedies, more = gains
best = max(remedies, key=lambda name: gains[name].value)
lesson.conclude(
    gains[more].value > gains[best].value,
    f"Nothing matches more data, at {gains[more]} BLEU. The best of the rest was {best}, at "
    f"{gains[best]}.",
    f"Here {best} did as well as more data: {gains[best]} BLEU, against {gains[more]}.",
    certain=not data.corpus.synthetic,
)

# %% [markdown]
# Each line is an interval, and one that crosses zero is grey. The table applies our stricter
# rule, under which a gain must also beat the luck of the seeds.
#
# On Tatoeba, several famous remedies lean the right way and yet cannot be told from zero. That is
# a result, and worth reporting as one: not "dropout does not work", but "at this size, on this
# data, we could not show a gain in BLEU". The opposite mistake is as easy to make. Try twenty
# useless changes, and one will probably clear a 95% interval. So confirm a winner with new seeds,
# and then once on the test set.
#
# ## Recap
#
# - Diagnose first. Training and validation losses that fall together call for time or size, and a
#   gap between them calls for data.
# - Give every remedy a baseline with the same data and the same steps.
# - An interval over sentences says nothing about seeds.
# - New text helps most if it is the right text. Brown's English did little, the target language's
#   own sentences did more, and real pairs did most of all.
#
# **What is still wrong.** Whatever we add, a GRU reads one token after another, so it cannot use
# a machine that could work on them all at once. Attention has no such limit. [Lesson
# 09](09_transformer.ipynb) asks whether we need the GRU at all.
#
# **Sources.** Srivastava, Hinton, Krizhevsky, Sutskever and Salakhutdinov, *Dropout* (2014). Qi
# and others, *When and why are pre-trained word embeddings useful for neural machine
# translation?* (2018). Dai and Le, *Semi-supervised sequence learning* (2015). Sennrich, Haddow
# and Birch, *Improving neural machine translation models with monolingual data* (2016). Seeds:
# Clark, Dyer, Lavie and Smith, *Better hypothesis testing for statistical machine translation*
# (2011).
