# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 07 · Decoding and scoring
#
# **Which output, and how good?**
#
# A model gives probabilities, and not a translation. Something must still *choose* a sentence,
# and something must judge it. Neither step involves any learning, and each can move a reported
# score while the model stays the same. You will be able to
#
# - run beam search on paper and in code, and say why it needs a length penalty;
# - compute BLEU from scratch, and get the standard tool's number;
# - put an interval on a score, and find out what the score hides.
#
# We need a model to search and to score, and here it does not matter what is inside it. So we use
# the course's own, which you met in lesson 06's explorer, and `lesson.train` trains it. In the
# settings, a **preset** fixes its size and how long it trains: `quick` takes seconds, `lesson`
# about a minute, and `best` many minutes. The whole lesson runs in about two minutes.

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
from collections import Counter

import numpy as np
import sacrebleu
import torch

from wordbyword.teaching import (
    annotated,
    check,
    diagrams,
    explore,
    hint,
    plots,
    show_source,
    snapshot,
    solution,
    table,
    yours,
)
from wordbyword.teaching.from_scratch import bleu, next_tokens_of, plain_beam_search
from wordbyword.text.batches import pad, shift
from wordbyword.translation.scoring import Evaluation, bleu_metric
from wordbyword.translation.search import beam_search, greedy_search

data = lesson.data()
translator = lesson.train(data, "attention")

# %% [markdown]
# ## The best first word is not always the best start
#
# We want the sentence with the highest probability, and there are about $V^T$ to choose from.
# Greedy decoding looks at one. Here is a toy model, in English so that we can read it: for each
# beginning, the probability of each next token.

# %%
toy = {
    (): {"a": 0.5, "the": 0.4, "one": 0.1},
    ("a",): {"cat": 0.4, "dog": 0.35, "bird": 0.25},
    ("the",): {"cat": 0.9, "dog": 0.1},
}


def toy_model(path):
    return toy.get(path, {"</s>": 1.0})


# %% [markdown]
# **Predict, then run.** What does greedy decoding write? Which sentence is the likeliest?
#
# <details>
# <summary>Answer</summary>
#
# Greedy takes "a" (0.5) and then "cat", for $0.5 \times 0.4 = 0.20$. But "the cat" has
# $0.4 \times 0.9 = 0.36$. It was lost at the first step.
#
# </details>
#
# **Beam search** keeps the $K$ likeliest beginnings, called **beams**. At each step it extends
# every beam by every token, and keeps the best $K$ of all those. A beam that writes EOS is set
# aside as finished and keeps its place, so one fewer goes on; the search ends when all $K$ have
# finished. With $K = 1$ it is greedy decoding. Here is $K = 2$; each box shows the probability of
# the whole path to it.

# %%
finished, tree = plain_beam_search(toy_model, width=2)
diagrams.search_tree(tree)
print("greedy:", *plain_beam_search(toy_model, width=1)[0][0])
print("beam 2:", *finished[0])

# %% [markdown]
# The filled boxes are the ones that were kept. After the first step, "the" is only second, and
# greedy decoding would have dropped it. At the second step, five extensions compete for two
# places, and "the cat" comes top. The search is still not sure to find the best sentence, since
# "one" was never followed up, but it looks a good deal harder.
#
# Here is the code. A path is a tuple of tokens, and `tree` is kept only for drawing the picture.

# %%
show_source(plain_beam_search)


# %% [markdown]
# The course's real search does the same for hundreds of sentences at once, and adds
# log-probabilities where this one multiplies probabilities. Its heart is one step.
#
# ### Exercise: one step of the beam
#
# Suppose that $K = 2$ and $V = 3$. The two beams have totals of −1 and −2, and their next tokens
# have the log-probabilities (−3, −1, −2) and (−0.5, −4, −1.5). Adding each beam's total to its
# own row gives (−4, −2, −3) and (−2.5, −6, −3.5).
#
# All six must compete, so we lay them out in one row. `tensor.topk(k)` gives the $k$ largest
# entries along the last axis, and their places: here −2 at place 1, and −2.5 at place 3. With
# three tokens to a beam, place 1 is token 1 of beam 0, and place 3 is token 0 of beam 1. Your
# function does this for $B$ sentences at once, each with beams of its own.


# %% tags=["exercise"]
def extend(totals, log_probabilities):
    """Extend K beams with totals (B, K) by every token (B, K, V), and keep the best K.

    Return three (B, K) tensors, best first: the new totals, the beam each came from, its token.
    """
    raise NotImplementedError


check(extend)

# %% [markdown]
# Now that step drives the real search on the real model. (`pad` makes a batch out of lists of
# ids, with EOS after each and then PAD.) The plain version should find the same translations.

# %%
probes = lesson.probes(data)
sentence = probes[0].source
source = pad([data.source.encode(sentence)], translator.device)
found = beam_search(translator.model, source, width=4, extend=yours(extend))[0]
print(sentence)
table(
    ["translation", "log-probability", "per token"],
    [
        (annotated(data.target.decode(h.ids), data.target.language), h.log_probability, h.score)
        for h in found
    ],
)

plain, _ = plain_beam_search(next_tokens_of(translator, sentence, most=4), width=4)
lesson.conclude(
    {path[:-1] for path in plain} == {tuple(data.target.vocabulary.decode(h.ids)) for h in found},
    "The plain search and the batched one find the same four translations.",
    "The plain search and the batched one differ on this sentence.",
)

# %% [markdown]
# The alternatives mostly share their beginning, and differ in a word or two. Check the glosses
# for "red" and "hat": a likelier translation may leave one out while a less likely one has both,
# and no search can mend a model that prefers the wrong sentence. They are ranked by the last
# column, and not by the log-probability itself, for the following reason.
#
# ### The length penalty
#
# Every token multiplies the probability by a number below 1, so the likeliest sentence tends to
# be one that stops too soon. Four tokens at 0.5 each give 0.06, and beat eight better ones at 0.7
# each, which give 0.058. So finished sentences are ranked by
#
# $$
# \text{score} = \frac{\log P(\text{target} \mid \text{source})}{T^{\,a}}
# $$
#
# where $T$ counts the tokens and EOS, and the **length penalty** $a$ is 0 for the raw
# probability, and 1, our default, for the mean per token. $K$ and $a$ are settings, so we try
# them on the validation set.

# %%
held_out, widths = data.pairs.validation, [1, 2, 5, 10]
tried = {
    (a, k): translator.evaluate(held_out, beam=k, length_penalty=a) for a in (0, 1) for k in widths
}
plots.lines(
    {f"length penalty {a}": (widths, [tried[a, k].bleu for k in widths]) for a in (0, 1)},
    xlabel="beam width K",
    ylabel="validation BLEU",
    xticks=widths,
    title=data.corpus.name,
)


def relative_length(result):
    return sum(map(len, result.hypotheses)) / sum(map(len, result.references))


raw, penalised = relative_length(tried[0, 10]), relative_length(tried[1, 10])
lesson.conclude(
    raw < penalised,
    f"With no penalty a wide beam writes {raw:.0%} of the references' length; with it, "
    f"{penalised:.0%}.",
    "Here the penalty does not make the output longer.",
    certain=not data.corpus.synthetic,
)

# %% [markdown]
# A width of 1 is greedy decoding, so both lines start from the same point. On Tatoeba they then
# part. With the penalty, most of the gain comes from the first few beams. Without it, a wide beam
# throws that gain away again, because a better search only finds the short sentences that the raw
# probability prefers. The search costs about $K$ times as much, which is why a width of 4 or 5 is
# the usual choice.
#
# ### Living with its own mistakes
#
# Teacher forcing showed the decoder only true beginnings. In use it reads its own, and one slip
# leads it where it has never been. This is **exposure bias**. Compare how often token $t$ equals
# the reference's, when the model has read the true tokens before it and when it has read its own.
# We follow the first eight tokens of every validation target that is longer than that. Each point
# then rests on the same sentences, and none of them includes the closing full stop or EOS, which
# are easy. (In the code, `shift` makes `target_in` out of `target_out`, and `greedy_search` is
# your greedy decoder for a whole batch.)

# %%
T = 8
sources, targets = zip(*[(s, t) for s, t in data.validation if len(t) > T] or data.validation)
source, wanted = pad(sources, translator.device), pad([t[:T] for t in targets], translator.device)
with torch.no_grad():
    forced = translator.model(source, shift(wanted)).argmax(dim=-1)
free = pad([ids + [0] * T for ids in greedy_search(translator.model, source)], translator.device)


def agreement(written):
    shares = (written[:, : wanted.shape[1]] == wanted).float().mean(dim=0)[:-1]  # pad added EOS
    return np.arange(1, len(shares) + 1), shares.tolist()


plots.lines(
    {"reading the true tokens": agreement(forced), "reading its own": agreement(free)},
    xlabel="position t",
    ylabel="share equal to the reference",
    ylim=(0, 1.02),
    title=f"{len(sources):,} sentences of {data.corpus.name}",
)


# %% [markdown]
# The curves start together, since both have read only SOS. Given the true beginning, the model's
# accuracy sinks a little and levels off. Left to itself, it agrees less and less. Do not put all
# of that gap down to exposure bias: a *right* translation in other words also disagrees with the
# reference from its first difference onwards. Matching by position is plainly a poor way to mark
# a translation. We need a better one.
#
# ## BLEU
#
# An **n-gram** is a run of $n$ tokens. BLEU asks what share of the n-grams in the **hypothesis**
# (the model's translation) occur *anywhere* in the reference. That share is the **precision**
# $p_n$. Unigrams test the choice of words, and longer n-grams test their order.
#
# Take the reference "the cat sat on the mat by the door".
#
# | hypothesis | $p_1$ | $p_2$ | $p_3$ | $p_4$ |
# |---|---|---|---|---|
# | the cat sat on a mat by the door | 8/9 | 6/8 | 4/7 | 2/6 |
# | the the the the the the the the the | 3/9 | 0/8 | 0/7 | 0/6 |
# | the cat sat on | 4/4 | 3/3 | 2/2 | 1/1 |
#
# The first row is an honest attempt. Its one wrong word spoils one unigram, two bigrams, three
# trigrams and four 4-grams. The last two rows are cheats, and BLEU has a defence against each. An
# n-gram's matches are **clipped** to the number of times that the reference has it, so nine
# "the"s earn only three. And a hypothesis of length $\ell$ that is shorter than the reference's
# $r$ pays a **brevity penalty**:
#
# $$
# \text{BLEU} = 100 \cdot \min\big(1,\, e^{1 - r/\ell}\big) \cdot (p_1 \, p_2 \, p_3 \,
# p_4)^{1/4}
# $$
#
# The last row, with its perfect precisions, thus gets $100 \cdot e^{1 - 9/4} = 29$, which is
# about half of what the honest attempt gets.
#
# ### Exercise: clipped matches
#
# A `Counter` can count tuples, though not lists, and gives 0 for anything that it has not seen.


# %% tags=["exercise"]
def clipped_matches(hypothesis, reference, n):
    """How many n-grams of one token list are in the other, each at most as often as it is there."""
    raise NotImplementedError


check(clipped_matches)

# %% [markdown]
# For a test set, the matches, totals and lengths are added up over all the sentences *before*
# dividing. BLEU is not a mean of sentence scores. The rest of it is built on your function, and
# takes the fourth root by way of logarithms.

# %%
show_source(bleu)

# %% [markdown]
# **Predict, then run.** The hypothesis is "thank you ." and so is the reference. What is the BLEU
# of that one sentence?
#
# <details>
# <summary>Answer</summary>
#
# Zero. Three tokens hold no 4-gram, so there are no 4-gram matches, and the product is 0. BLEU is
# made for whole test sets.
#
# </details>

# %%
clipped_matches = yours(clipped_matches)
reference = "the cat sat on the mat by the door"
trials = [
    (h, reference) for h in ["the cat sat on a mat by the door", "the " * 9, "the cat sat on"]
]
for hypothesis, truth in [*trials, ("thank you .", "thank you .")]:
    print(f"{bleu([hypothesis.split()], [truth.split()], clipped_matches):5.1f}  {hypothesis}")

# %% [markdown]
# The honest attempt beats both cheats, and the perfect short sentence gets nothing.
#
# BLEU depends on how text is cut into tokens, so scores compare only if they were cut alike.
# **sacreBLEU** is the standard tool because it does the cutting itself, and gives a **signature**
# that says how. Given the same tokens, our function should give its number.

# %%
result = translator.evaluate(data.pairs.test)
report = result.report()
cut = bleu_metric(data.target.language).tokenizer
written, expected = result.compared  # both with one spelling of accents and quotation marks
ours = bleu([cut(h).split() for h in written], [cut(r).split() for r in expected], clipped_matches)

print(report["bleu_signature"])
lesson.conclude(
    abs(ours - report["bleu"]) < 1e-6,
    f"Our BLEU on {data.corpus.name}, {ours:.4f}, equals sacreBLEU's, {report['bleu']:.4f}.",
    f"Ours is {ours:.4f} and sacreBLEU's is {report['bleu']:.4f}: it smooths an order "
    "that has no matches.",
)


# %% [markdown]
# The signature says that there was one reference for each sentence, that capitals count, and
# which tokeniser was used. `smooth:exp` is sacreBLEU's way of avoiding a score of zero when no
# 4-gram matches, which never happens on a test set of this size.
#
# ### Bug hunt: calling sacreBLEU
#
# `corpus_bleu` takes the hypotheses, then a list of reference *sets*, each with one string for
# every hypothesis. Its `tokenize` argument defaults to rules for languages with spaces; `"zh"`
# cuts Chinese into characters. This call makes two mistakes, and neither raises an error.


# %% tags=["exercise"]
def chinese_bleu(hypotheses, references):
    """Corpus BLEU, given one reference string for each hypothesis string."""
    return sacrebleu.corpus_bleu(hypotheses, references).score


check(chinese_bleu)

# %% [markdown]
# ### What BLEU cannot see
#
# **chrF** matches n-grams of *characters*, and also asks how much of the reference was covered.
# It gives part marks for a nearly right word, which matters where words have many forms. Neither
# score knows what anything means.

# %%
truth = "She did not buy the red hat yesterday."
attempts = {
    "the opposite meaning": "She did buy the red hat yesterday.",
    "right, in other words": "Yesterday she didn't purchase that red hat.",
}
scored = {
    kind: Evaluation("example", "en", [""], [attempt], [truth])
    for kind, attempt in attempts.items()
}
print("reference:", truth)
table(
    ["", "hypothesis", "BLEU", "chrF"],
    [(kind, attempts[kind], s.bleu, s.chrf) for kind, s in scored.items()],
)

# %% [markdown]
# Both scores much prefer the sentence that says the opposite, because it shares more of the
# reference's words. They are useful for comparing systems over many sentences, and worthless as a
# judge of one.
#
# ## Is the difference real?
#
# A test set is a sample, and another would give another score. The bootstrap imitates taking
# other samples by drawing from the one we have, with repeats. To compare two systems, it scores
# *both on the same draw*. A draw with many hard sentences then lowers both scores, and cancels
# out of their difference. This is the **paired** bootstrap.

# %%
with_beam = translator.evaluate(data.pairs.test, beam=5)
gain = with_beam.gain_over(result)
table(
    ["", f"test BLEU on {data.corpus.name}, with 95% interval"],
    [("greedy", result.interval()), ("beam 5", with_beam.interval()), ("difference, paired", gain)],
)
lesson.conclude(
    gain.low > 0,
    f"Beam search gains {gain} BLEU. The interval of the difference is above zero, so the "
    "gain is real.",
    f"Beam search changes BLEU by {gain}. This test set cannot show that it helps.",
    certain=not data.corpus.synthetic,
)

# %% [markdown]
# The two separate intervals may overlap while the paired one is clear of zero. It is the paired
# one that answers the question.
#
# ## Read the errors
#
# A score tells you how much is wrong, and never what. So form a guess, and split the validation
# set to test it.

# %%
checked = tried[1, 5]


def repeats(text):
    tokens = data.target.tokens(text)
    return any(count > 1 for count in Counter(zip(tokens, tokens[1:])).values())


guesses = {
    "all sentences": lambda i: True,
    "the source has an unknown word": lambda i: translator.unknown_words(checked.sources[i]),
    "the output repeats a bigram": lambda i: repeats(checked.hypotheses[i]),
    "the output is under 70% of the length": lambda i: (
        len(checked.hypotheses[i]) < 0.7 * len(checked.references[i])
    ),
    "the output equals the reference": lambda i: checked.hypotheses[i] == checked.references[i],
}
rows = {name: [i for i in range(len(held_out)) if holds(i)] for name, holds in guesses.items()}
table(
    ["group", "sentences", "BLEU"],
    [(name, len(r), checked.subset(r).bleu if r else "") for name, r in rows.items()],
)

# %% [markdown]
# Compare each group with the first row. On Tatoeba, an unknown word, a repeat and an early stop
# each go with a much lower score, which suggests where to look for improvements. (The last of
# those is partly circular, since the brevity penalty sees to it.) Only a small share of the
# outputs equal their reference, and yet many of the others are right.
#
# So read some. Run the next cell, and mark each line yourself: wrong, or right in other words?

# %% tags=["corpus-rows"]
language = data.target.language
table(
    ["source", "reference", "model"],
    [
        (
            checked.sources[i],
            annotated(checked.references[i], language),
            annotated(checked.hypotheses[i], language),
        )
        for i in range(0, len(held_out), len(held_out) // 8 + 1)
    ],
)

# %% [markdown]
# ## Explore
#
# Move the beam's slider, and watch which alternatives come and go. Below it is a still picture,
# for readers with no kernel.

# %%
explore({"attention": translator}, probes[0].source)

# %%
snapshot({"attention": translator}, probes[len(probes) // 2].source)

# %% [markdown]
# Several of the alternatives are right, in slightly different words. Even the best has a low
# probability, far lower than your own model gave in lesson 06b. This model was trained to hold
# some probability back at every token, by the label smoothing of lesson 08, so compare its
# probabilities only with one another.
#
# ## Recap
#
# - Beam search keeps $K$ beginnings alive, and needs a length penalty. A wider beam soon stops
#   helping.
# - BLEU is clipped n-gram precision with a brevity penalty, over a whole test set. Report its
#   signature.
# - Trust a difference only if its paired interval is clear of zero, and read the output in any
#   case.
#
# **What is still wrong.** Search can only find what the model already believes. To do better we
# need a better model, and there is no shortage of advice on how to get one. Now that we can
# measure, [lesson 08](08_better_translators.ipynb) puts that advice to the test.
#
# **Sources.** Papineni, Roukos, Ward and Zhu, *BLEU: a method for automatic evaluation of machine
# translation* (2002). Koehn, *Statistical significance tests for machine translation evaluation*
# (2004). Popović, *chrF* (2015). Post, *A call for clarity in reporting BLEU scores* (2018).
