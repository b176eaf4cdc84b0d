# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 12 · Pretrained models
#
# **What does a head start buy?**
#
# Every translator so far began from random numbers, and had to learn English from the same few
# sentences that taught it to translate. Today hardly anyone works that way. They begin from a
# model that has already read a great deal, and teach it only their own task. You will be able to
#
# - give a translator a pretrained encoder, frozen or fine-tuned, and measure what that is worth;
# - adapt a trained model to new material, and measure what it forgets;
# - score translations by their meaning, and say where that score and BLEU each go wrong;
# - compare two systems as a final project should.
#
# You need lessons [08b](08b_scarce_data.ipynb), [09](09_transformer.ipynb) and
# [10](10_your_own_corpus.ipynb). The lesson runs in under five minutes. It downloads two models
# from Hugging Face, 570 MB together. Without them it says so, and runs the parts that need
# neither.

# %% tags=["settings"]
from wordbyword.teaching import Lesson

lesson = Lesson(
    corpus="tatoeba",  # or "phrasebook", or the path of your own file; the source must be English
    seed=0,
    preset="quick",
    device="auto",
)
steps = 140  # of each run; those on all the pairs get twice as many

# %%
import random

import numpy as np
import torch

import wordbyword
from wordbyword.pretrained.hub import MINILM, MULTILINGUAL
from wordbyword.teaching import annotated, check, diagrams, hint, plots, solution, table, yours
from wordbyword.training.encoder import in_word_pieces
from wordbyword.translation.meaning import token_states
from wordbyword.translation.scoring import Evaluation

data = lesson.data()
steps = min(steps, 24) if data.corpus.synthetic else steps  # the phrasebook is learned sooner
has_encoder, has_metric = lesson.has(MINILM), lesson.has(MULTILINGUAL)


# %% [markdown]
# ## An encoder that has read widely
#
# Lesson 11 kept the Transformer's decoder and dropped its encoder. **BERT** does the opposite.
# With no causal mask every token sees the whole sentence, so it cannot be trained to predict the
# next token, which would be in plain view. Instead some words are blanked out, and it must fill
# them in: "She poured the ___ into a cup". Unlike lesson 08b's autoencoder, that cannot be done
# by remembering the input. It takes some knowledge of what words mean, and any text at all will
# serve to train it.
#
# We use **all-MiniLM-L6-v2**, or MiniLM for short. It is a small model of six layers and
# width 384. It was trained to imitate a large BERT, and then on a billion pairs of related
# English sentences. It was never taught to translate.
#
# A pretrained model must be given the very tokens that it was trained on. MiniLM's are 30,522
# **word pieces**, which are much like lesson 10's subwords. To cut a word, take the longest piece
# that it begins with, then the longest that the rest begins with, and so on. Every piece but the
# first is marked with `##`. If the known pieces are `un`, `play`, `##play`, `##er` and `##ers`,
# then "players" is cut into `play` and `##ers`, and "unplay" into `un` and `##play`.
#
# ### Exercise: word pieces


# %% tags=["exercise"]
def word_pieces(word, known):
    """Cut a word into pieces from the set `known`. If at any point none fits, return ["<unk>"]."""
    raise NotImplementedError


check(word_pieces)

# %%
word_pieces = yours(word_pieces)
if has_encoder:
    pieces = in_word_pieces(data).source
    rare = ["umbrella", "physician", "adores", "kumquats", "unputdownable"]
    known = set(pieces.vocabulary.tokens)
    table(
        ["word", "our vocabulary has it", "by your function", "by MiniLM's tokeniser"],
        [
            (
                w,
                w in data.source.vocabulary,
                " ".join(word_pieces(w, known)),
                " ".join(pieces.tokens(w)),
            )
            for w in rare
        ],
    )

# %% [markdown]
# The last two columns should agree. Words that our own vocabulary turns into UNK are either whole
# pieces here, or can be spelled.
#
# ## Frozen, and fine-tuned
#
# MiniLM gives a vector for each piece, seen in its context. We pass those through one linear
# layer, to bring them to the translator's width, and add them to its own source embedding. That
# embedding now has a row for each of MiniLM's pieces, and starts at zero. The rest of the
# translator is as it was.

# %%
diagrams.pretrained_encoder()

# %% [markdown]
# The green box starts from MiniLM's weights, and all the others start from nothing. There are two
# ways to treat it.
#
# - **Frozen.** Its weights stay as they are. In PyTorch that is `module.requires_grad_(False)`.
#   This is cheap: no gradient goes back through it, and since it always says the same about a
#   sentence, it need only be asked once.
# - **Fine-tuned.** Its weights are trained along with the rest. They are good already, and large
#   steps would wreck them, so they get a learning rate of their own, here thirty times smaller
#   than the embeddings'.
#
# The setting `encoder="minilm"` does the first, and adding an `encoder_rate` does the second. To
# save time we use only MiniLM's first two layers, and leave out fine-tuning at the largest size.
#
# **Predict, then run.** We train on 500 pairs, on 2,500, and on all of them. Where will the head
# start help most?
#
# <details>
# <summary>Answer</summary>
#
# It is tempting to say "where the data is scarcest". But MiniLM knows only English. With 500
# pairs, the model has met only a small part of the *Chinese* that it needs, and no amount of
# English can supply them. The head start needs enough pairs to connect what it knows to the other
# language.
#
# </details>

# %%
frozen = {"encoder": "minilm", "encoder_layers": 2}
starts = {"from nothing": {}}
if has_encoder:
    starts |= {"frozen": frozen, "fine-tuned": frozen | {"encoder_rate": 3e-4}}

shuffled = random.Random(0).sample(data.pairs.train, len(data.pairs.train))
sizes = [size for size in (500, 2500) if size < len(shuffled)] + [len(shuffled)]
models, results = {}, {}
for size in sizes:
    part, length = data.with_training(shuffled[:size]), steps if size < sizes[-1] else 2 * steps
    for name, start in starts.items():
        if name != "fine-tuned" or size < sizes[-1]:
            models[name, size] = lesson.train(part, steps=length, validations=1, **start)
            results[name, size] = models[name, size].evaluate(data.pairs.validation)

# %%
table(
    ["pairs", "start", "seconds", "validation BLEU"],
    [
        (f"{n:,}", name, round(models[name, n].history.seconds), r.bleu)
        for (name, n), r in results.items()
    ],
)
if has_encoder:
    gains = {
        f"{size:,} pairs, {name}": result.gain_over(results["from nothing", size])
        for (name, size), result in results.items()
        if name != "from nothing"
    }
    plots.gains(gains, title="Against training from nothing, on the same pairs")
    best = max(gains, key=lambda name: gains[name].low)
    lesson.conclude(
        gains[best].low > 0,
        f"The head start helps. The clearest gain is with {best}: {gains[best]} BLEU.",
        "Here no gain from the head start is clear of zero.",
        certain=not data.corpus.synthetic,
    )

# %% [markdown]
# Each line of the plot compares two models that had the same pairs and the same steps. On
# Tatoeba, the gain is smallest with 500 pairs, and is three or four points with more. That is a
# little more than back-translation gave in lesson 08b, and far more than that lesson's own
# pre-training did. Fine-tuning adds little to freezing here, for several times the seconds, so
# try freezing first.
#
# These are single runs, so allow a point or so for the seed. And the comparison is equal in
# steps, and in nothing else: the pretrained model is slower and far larger, and somebody else
# paid for its reading. It also reads pieces where the other reads words, and we have not
# separated that from the rest. (Most of its parameters are in MiniLM's embedding table and its
# own, which have a row for every piece.)
#
# ### Words that it has never been taught
#
# Here are sentences with a word that is not in our source vocabulary. To the plain model they are
# all the same word, UNK. The pretrained one was not shown their translations either. But its
# vector for each is near that of some word that it *was* taught.

# %%
unusual = [
    "My father is a physician.",
    "He purchased a car.",
    "That house is enormous.",
    "I love my hound.",
    "She is my spouse.",
    "The task is arduous.",
]
plain, language = models["from nothing", sizes[-1]], data.target.language
compared = {name: model for (name, size), model in models.items() if size == sizes[-1]}
table(
    ["source", "UNK to the plain model", *compared],
    [
        [sentence, ", ".join(plain.unknown_words(sentence))]
        + [annotated(model.translate(sentence), language) for model in compared.values()]
        for sentence in unusual
    ],
)

# %% [markdown]
# Go by the glosses. The plain model can only guess, or leave a hole. The pretrained one often
# finds a plainer word that means the same, such as "doctor" for "physician". It also fails, as
# with "enormous", "spouse" and "arduous" in the stored run. But we chose these sentences after
# seeing what such models do, and you know what six examples are worth. So here are *all* the
# validation sentences that have an unknown word.

# %%
rows = [i for i, pair in enumerate(data.pairs.validation) if plain.unknown_words(pair.source)]
for name in compared if rows else ():
    print(f"{name}: {results[name, sizes[-1]].subset(rows)}")

# %% [markdown]
# Both scores are far below those in the table of all the sentences, and the pretrained model's is
# only a little the better. A head start softens the problem of rare words, and does not solve it.
#
# Such a run is saved with its encoder inside it, and is loaded and used like any other. From a
# terminal it is `wordbyword train --encoder minilm --out RUN`.
#
# ## Adapting a run, and forgetting
#
# A model of your own can be a head start too. Suppose that you have a general translator, and a
# few hundred pairs from one **domain**, such as a firm's manuals, with its own words and style.
# `init=` goes on training a copy of a run on new pairs, and keeps its vocabularies.
#
# Our new domain is lesson 06's phrasebook, whose sentences are longer and more formulaic than
# Tatoeba's. (If your corpus is not Tatoeba, its longest sentences stand in.) We score every model
# twice: on the new domain, and on the old.

# %%
if data.corpus.name == "tatoeba":
    domain = wordbyword.prepare(wordbyword.load_pairs("phrasebook"))
    new, held_out = domain.pairs.train[:400], domain.pairs.validation[:400]
else:
    longest = (sorted(part, key=lambda pair: -len(pair.source)) for part in data.pairs)
    new, held_out = next(longest)[:400], next(longest)[:100]
both = {}


def on_both(name, model):
    both[name] = model.evaluate(held_out), model.evaluate(data.pairs.validation)


on_both("the general model", plain)
on_both("the new pairs alone", lesson.train(data.with_training(new), steps=steps // 2))
on_both("adapted", lesson.train(data.with_training(new), init=plain, steps=steps // 2))
print(
    *(f"{name}: {a.bleu:.1f} on the new, {b.bleu:.1f} on the old" for name, (a, b) in both.items()),
    sep="\n",
)


# %% [markdown]
# The adapted model is far better on the new domain than the general one, and better than a model
# that had only the new pairs. But look at its score on the old. Nothing in its training told it
# to keep what it knew, so the same weights were simply put to a new use. This is called
# **catastrophic forgetting**.
#
# The plainest cure is **replay**: mix some of the old pairs in with the new.
#
# ### Exercise: replay
#
# Tatoeba's file is sorted by length, so its first pairs would be a poor sample. Spread your
# choice through the list. If you want 3 of 10 old pairs, the gap is `10 // 3`, and you take those
# at 0, 3 and 6.


# %% tags=["exercise"]
def with_replay(new, old, every):
    """The list of new pairs, followed by len(new) // every old ones, at equal gaps."""
    raise NotImplementedError


check(with_replay)

# %% [markdown]
# We repeat the new pairs four times, and match that with as many different old ones. The batches
# are then half old, and the old half is varied.

# %%
with_replay = yours(with_replay)
mixed = data.with_training(with_replay(4 * new, data.pairs.train, every=1))
on_both("adapted, with replay", lesson.train(mixed, init=plain, steps=steps // 2))
table(
    ["BLEU", "on the new domain", "on the old"],
    [(name, a.bleu, b.bleu) for name, (a, b) in both.items()],
)

on_old = {name: old for name, (_, old) in both.items()}
lost = on_old["the general model"].gain_over(on_old["adapted"])
still_lost = on_old["the general model"].gain_over(on_old["adapted, with replay"])
lesson.conclude(
    lost.low > 0 and still_lost.value < lost.value,
    f"Adapting forgets {lost} BLEU of the old domain. With replay it forgets {still_lost}.",
    f"Here adapting costs {lost} BLEU on the old domain, and with replay {still_lost}.",
    certain=data.corpus.name == "tatoeba",
)


# %% [markdown]
# Compare the last two rows. Replay gives back most of the old score. It may cost something on the
# new domain, which now gets only half of each batch. Whenever you adapt a model, score it on what
# it could do before, because the new domain's score will never show you the loss.
#
# ## Scoring by meaning
#
# In lesson 07, BLEU and chrF both preferred a sentence that said the opposite to one that said
# the same in other words. A pretrained model can do the marking instead. We turn the translation
# and the reference into one vector each, and take lesson 08b's cosine between them. For this we
# need a model that reads the *target* language, so we use a multilingual relative of MiniLM. A
# sentence's vector is the mean of its tokens' vectors.
#
# ### Exercise: a vector for a sentence


# %% tags=["exercise"]
def mean_vectors(states, real):
    """From states (B, S, D), each sentence's mean (B, D). `real` (B, S) is False on padding."""
    raise NotImplementedError


check(mean_vectors)

# %% [markdown]
# `token_states` runs the model, your function makes the two vectors, and the **similarity** is
# 100 times their cosine. We try it first in English, so that you can judge the judges.
#
# **Predict, then run.** Which of these will fool it?
#
# <details>
# <summary>Answer</summary>
#
# The ones that keep the topic and change a detail. The model was trained to tell whether two
# sentences are *about the same thing*, and a mean of vectors says little about who did what to
# whom.
#
# </details>

# %%
truth = "Tom did not give Mary the red hat yesterday."
attempts = {
    "right, in other words": "Yesterday, that red hat wasn't handed to Mary by Tom.",
    "the opposite": "Tom did give Mary the red hat yesterday.",
    "the people swapped": "Mary did not give Tom the red hat yesterday.",
    "a wrong noun": "Tom did not give Mary the red car yesterday.",
    "unrelated": "The train to London leaves at noon.",
}
mean_vectors = yours(mean_vectors)


def similarity(one, other):
    vectors = mean_vectors(*token_states([one, other], lesson.device))
    return 100 * torch.cosine_similarity(vectors[0], vectors[1], dim=0).item()


rows = []
for kind, attempt in attempts.items():
    one = Evaluation("example", "en", [""], [attempt], [truth])
    meaning = similarity(attempt, truth) if has_metric else "not run"
    rows.append((kind, attempt, one.bleu, one.chrf, meaning))
print("reference:", truth)
table(["", "translation", "BLEU", "chrF", "similarity"], rows)

# %% [markdown]
# BLEU and chrF put the opposite meaning first, and the right translation nearly last. The learned
# score does better there: it ranks the right one above the opposite. But it gives almost full
# marks to the sentence in which Tom and Mary have changed places, and it prefers a car for a hat
# to the right translation. Its scale is its own, too, so 70 does not mean "70% right".
#
# Now for real translations, which `wordbyword.similarities` scores all at once. Each dot is one
# validation sentence, as our best model translated it.

# %%
result = max(results.values(), key=lambda result: result.bleu)
if has_metric:
    sample = result.subset(range(0, len(result.sources), 2))
    by_meaning, by_characters = wordbyword.similarities(sample, lesson.device), sample.sentence_chrf
    axes = plots.new_axes(xlabel="chrF", ylabel="similarity", title="Two scores for each sentence")
    axes.scatter(by_characters, by_meaning, s=8, alpha=0.4)
    axes.figure.set_label("A cloud of dots, one for each translation")  # for a screen reader
    print(f"{sample}, and a mean similarity of {by_meaning.mean():.1f}")

# %% [markdown]
# The dot in the top right corner is all the translations that equal their references. The bottom
# right is empty, so a high chrF nearly always means a fair similarity. But on the left the cloud
# is tall: at one and the same low chrF, the similarity runs from nothing to nearly 100. Run the
# next cell to read those on which the two scores' rankings disagree most, and decide for yourself
# which was right. (`argsort` twice gives each sentence's rank.)

# %% tags=["corpus-rows"]
if has_metric:
    lead = by_meaning.argsort().argsort() - by_characters.argsort().argsort()
    table(
        ["source", "reference", "translation", "chrF", "similarity"],
        [
            (
                sample.sources[i],
                annotated(sample.references[i], language),
                annotated(sample.hypotheses[i], language),
                float(by_characters[i]),
                float(by_meaning[i]),
            )
            for i in [*np.argsort(-lead)[:4], *np.argsort(lead)[:4]]
        ],
    )

# %% [markdown]
# The first four rows are those that similarity liked and chrF did not, and the last four are the
# reverse. Expect some right translations in other words among the first, and among the last,
# sentences that match all but the one word that matters.
#
# A learned score has faults of its own. This model learned from translated text, which may
# include these very sentences. It is also a plain member of its family: the metrics used in
# research, such as COMET, are larger, and are trained on people's marks. Report such a score
# beside BLEU, and not in its place.
#
# ## Your own project
#
# You now have all that a small piece of research needs. Choose one change, and test it as lessons
# 08 and 08b did. `wordbyword.compare` takes one evaluation for each seed of each system, and
# makes the table for your report. Here we have only one seed of each, and it says so.

# %%
report = wordbyword.compare({name: results[name, sizes[-1]] for name in compared})
table(*report)

# %% [markdown]
# `report.save("results.tex")` would write that as LaTeX, and `.md` and `.csv` work too. The same
# from a terminal, with three seeds of each system and another tool's output beside them, is:
#
# ```sh
# wordbyword train --seed 0 1 2 --out runs/plain
# wordbyword train --seed 0 1 2 --encoder minilm --out runs/minilm
# wordbyword split --out split    # the other tool trains on this, and translates split/test.en
# wordbyword compare --system plain runs/plain/* --system minilm runs/minilm/* \
#   --system other other.txt --out results.tex
# wordbyword worst runs/minilm/seed-0
# wordbyword differences runs/plain/seed-0 runs/minilm/seed-0
# ```
#
# The last two list the sentences to read. While you are still making choices, add
# `--part validation`.
#
# ## Recap
#
# - A pretrained encoder brings knowledge of one language. It needs its own tokens, and enough
#   pairs to connect that knowledge to the task.
# - Freezing is cheap. Fine-tuning needs a small learning rate, and costs several times as much.
# - A model that is adapted forgets, unless some of the old data is replayed.
# - A score by meaning forgives other words, and also forgives some real mistakes. No score
#   replaces reading.
#
# **Where this leaves us.** We began by asking how likely the next word is, and hardly asked
# anything else. Counting answered from one word of context, the GRU from all the words so far,
# attention from another sentence too, and a pretrained model from all that it had read before.
# Our translators still know only short, everyday sentences, and they are as fluent when they are
# wrong as when they are right. The large models share that last fault. You now know how to build
# one, and how to check it.
#
# **Sources.** Devlin, Chang, Lee and Toutanova, *BERT* (2019). Wang and others, *MiniLM* (2020).
# Reimers and Gurevych, *Sentence-BERT* (2019), and *Making monolingual sentence embeddings
# multilingual using knowledge distillation* (2020); both of their models here are under the
# Apache 2.0 licence. McCloskey and Cohen, *Catastrophic interference in connectionist networks*
# (1989). Chu, Dabre and Kurohashi, *An empirical comparison of domain adaptation methods for
# neural machine translation* (2017). Rei, Stewart, Farinha and Lavie, *COMET* (2020).
