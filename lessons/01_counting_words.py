# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 01 · Counting words
#
# **How likely is the next word?**
#
# After "thank", you expect "you". A translator needs that same sense: it writes one word at a
# time, and at each step it must judge what can come next. A program that gives a probability to
# every possible next word is called a **language model**, and this whole course is a series of
# better ones. The last of them will also read a sentence in another language.
#
# The first needs nothing but counting. By the end of this lesson you will be able to
#
# - turn text into tokens and ids, and say why a vocabulary needs UNK;
# - build a bigram model, and repair the zeros in it;
# - measure any language model by its perplexity on text that it has not seen.
#
# You need the arrays and logarithms of [lesson 00](00_toolkit.ipynb). The lesson runs in under a
# minute.
#
# ## How notebooks work
#
# A notebook is a page of **cells**. Click on one and press **Shift+Enter** to run it. The code is
# run by a Python process called the **kernel**, which remembers every variable until it is shut
# down. The number beside a cell shows when it ran, and `[*]` means that it is still running or
# waiting its turn. The **+** in the toolbar adds a cell, for trying things out.
#
# - **Go from top to bottom.** The kernel knows only what you have run, in the order in which you
#   ran it. A `NameError` nearly always means that you skipped a cell above.
# - **To stop a cell,** press the ■ in the toolbar. Your variables are kept, but that cell's work
#   is unfinished, so run it again before you go on. The lesson will remind you.
# - **To start afresh,** choose *Kernel → Restart Kernel*. That clears the variables, and leaves
#   the page and your answers as they are. It is the cure for anything that you cannot explain.
# - **When you come back another day,** the page still shows its old outputs, but the kernel is
#   new and knows nothing. Click on the cell where you stopped, and choose *Run → Run All Above
#   Selected Cell*. Models are trained again, which takes a few minutes at most.
# - **Save** with Ctrl+S, or ⌘S on a Mac. Your answers are kept in the notebook's file.
#
# Each exercise ends with `check`, which tells you what is wrong with an answer. Further down, a
# line with `yours` hands your answer to the real run. Until your answer passes, ours stands in,
# so you may skip any exercise. After solving one, run the cells below it again, to see your own
# code at work.
#
# The next cell holds the settings, and is the only one that you need to change to try other data.

# %% tags=["settings"]
from wordbyword.teaching import Lesson

lesson = Lesson(corpus="brown", seed=0)  # or corpus="phrasebook", which needs no download

# %%
from collections import Counter

import numpy as np

from wordbyword.models.counts import count_bigrams, kneser_ney, sample
from wordbyword.teaching import check, hint, plots, show_source, solution, table, yours
from wordbyword.text.monolingual import bigrams, prepare_text
from wordbyword.text.vocabulary import Vocabulary

# %% [markdown]
# ## Tokens, and the long tail
#
# The Brown corpus is about a million words of American English, printed in 1961. It comes cut
# into sentences, and each sentence into **tokens**: words and punctuation marks. We lower-case
# them, so that "The" and "the" are counted together.

# %%
corpus = lesson.sentences()
frequency = Counter(token for sentence in corpus.sentences for token in sentence)
table(["token", "count"], frequency.most_common(6))

# %% [markdown]
# The commonest tokens are small words and punctuation, which say little about what a text is
# about.
#
# **Predict, then run.** Of all the *different* tokens in a million words of English, what share
# occur exactly once: 1%, 10% or 40%?
#
# <details>
# <summary>Answer</summary>
#
# Over 40%, in Brown. (The phrasebook is made from a few hundred words and has no such tail. That
# is one way in which it is easier than real language.)
#
# </details>

# %%
ranked = np.array([count for _, count in frequency.most_common()])
rank = np.arange(1, len(ranked) + 1)
print(f"{len(ranked):,} different tokens, of which {(ranked == 1).mean():.0%} occur once")
plots.lines(
    {corpus.name: (rank, ranked), "proportional to 1 / rank": (rank, ranked[0] / rank)},
    xscale="log",
    yscale="log",
    xlabel="rank of the token",
    ylabel="count",
    title="A few tokens are very common, and most are rare",
)

# %% [markdown]
# Both axes are logarithmic, so each labelled step is a factor of ten, and on Brown the counts run
# close to the straight line. In real text the tenth commonest word is about ten times as frequent
# as the hundredth, which is about ten times as frequent as the thousandth. This is **Zipf's
# law**, and it means that however much we read, the next page will hold a word that we have never
# met.
#
# So we fix a **vocabulary**: a list of the commonest tokens, in which a token's place is its
# **id**. Every other token becomes one special token, **UNK** (unknown). Two more mark the start
# and the end of a sentence, **SOS** and **EOS**, so that a model can learn how sentences begin
# and when to stop. A fourth, **PAD**, has no use until lesson 04. We write $V$ for the size of
# the vocabulary.
#
# Before counting anything, we also set some sentences aside:
#
# - the **training** set is what a model learns from, the vocabulary included;
# - the **validation** set is for choosing between models and settings;
# - the **test** set is for reporting a result, after all choices have been made.

# %%
text = prepare_text(corpus)
print(text)

ids = text.vocabulary.encode(["the", "doctor", "saw", "a", "zebra", "."])
print(ids, "→", text.vocabulary.decode(ids))

# %% [markdown]
# `encode` turns tokens into ids, and `decode` turns them back. "Zebra" is too rare to have an id
# of its own, so it comes back as `<unk>`.
#
# ## A model that you can check by eye
#
# Write a sentence as tokens $w_1, \dots, w_T$, where $w_T$ is EOS. Its probability is that of the
# first token, times that of the second given the first, and so on. A **bigram** model makes one
# bold simplification, that only the token just before matters:
#
# $$
# P(w_1, \dots, w_T) = \prod_{t=1}^{T} P(w_t \mid w_1, \dots, w_{t-1}) \approx \prod_{t=1}^{T}
# P(w_t \mid w_{t-1})
# $$
#
# with $w_0$ = SOS. The sign $\prod$ means "multiply for every $t$", as $\sum$ means "add".
#
# Here is a corpus of three sentences. `bigrams` lists all its pairs of neighbours as two arrays
# of ids: `following` holds every token that is to be predicted, and `previous` holds the token
# before each.

# %%
tiny = [s.split() for s in ["i like tea", "i like cats", "cats like milk"]]
tiny_vocabulary = Vocabulary.build(tiny)
previous, following = bigrams([tiny_vocabulary.encode(sentence) for sentence in tiny])
print("previous: ", *tiny_vocabulary.decode(previous))
print("following:", *tiny_vocabulary.decode(following))

tiny_counts = count_bigrams(previous, following, len(tiny_vocabulary))
names = tiny_vocabulary.tokens[2:]  # PAD and UNK do not occur here
plots.heat_map(
    tiny_counts[2:, 2:], names, names, "count", xlabel="next token", ylabel="token just read"
)


# %% [markdown]
# `<s>` is SOS and `</s>` is EOS. Read along the row of "like": it was followed once each by
# "cats", "tea" and "milk", so each gets probability 1/3. In general, with $C_{vw}$ the number of
# times that $w$ followed $v$,
#
# $$
# P(w \mid v) = \frac{C_{vw}}{\sum_{w'} C_{vw'}}
# $$
#
# So $P(\text{i like tea}) = \frac23 \cdot 1 \cdot \frac13 \cdot 1 = \frac29$. Find those four
# factors in the picture.
#
# ### Exercise: count the pairs
#
# Your function will count the whole corpus. `np.zeros((size, size))` makes an empty table to
# start from. Replace the `raise` line with your code and run the cell. If you are stuck, run
# `hint("count_pairs")` or `solution("count_pairs")` in a new cell.


# %% tags=["exercise"]
def count_pairs(previous, following, size):
    """A (size, size) array whose [v, w] is how often previous[i] == v and following[i] == w."""
    raise NotImplementedError


check(count_pairs)

# %% [markdown]
# Now the real corpus. The table has $V \times V$ entries. (The `*` hands over the two arrays from
# `bigrams` as two arguments.)

# %%
V = len(text.vocabulary)
count_pairs = yours(count_pairs)
counts = count_pairs(*bigrams(text.train), V)
print(f"{counts.sum():,.0f} bigrams fill {(counts > 0).mean():.1%} of the table")


def commonest_after(word):
    row = counts[text.vocabulary.ids[word]]
    places = np.argsort(-row)[:4]  # of the largest: argsort lists places in rising order of value
    return ", ".join(f"{text.vocabulary.tokens[w]} {row[w] / row.sum():.2f}" for w in places)


table(
    ["after", "likeliest next tokens"],
    [(w, commonest_after(w)) for w in ["<s>", "she", "will", "very"]],
)


# %% [markdown]
# Almost all of the table is zero, and yet what is there already looks like grammar. Sentences
# start with "the" or a pronoun, and "she" and "will" are followed by verbs. `<unk>` ranks high
# everywhere, because it stands for all the rare words together. (Brown writes quotation marks as
# two backticks and two apostrophes, and it doubles its `;`, `?` and `!`. You will see those in
# the samples too.)
#
# ## How good is it?
#
# A good model gives high probability to text that it has not seen. Multiplying thousands of
# probabilities gives a number too small for a computer, so we add logarithms. The **loss** is the
# mean of $-\log P$ over the $N$ tokens of the text, and the **perplexity** is its exponential:
#
# $$
# L = -\frac{1}{N} \sum_{t=1}^{N} \log P(w_t \mid w_{t-1}) \qquad\qquad \text{perplexity} =
# e^{L}
# $$
#
# Logarithms are natural ones throughout the course. A model that spreads its bet evenly over 50
# tokens has $L = \log 50$ and perplexity 50. So read a perplexity as *the number of tokens that
# the model is, in effect, still choosing between*. Lower is better. It can be compared only
# between models with the same vocabulary: a smaller one turns more words into an easy UNK.
#
# For example, if two tokens were given 1/2 and 1/8, their losses are 0.69 and 2.08. The mean is
# 1.39, and $e^{1.39} = 4$.
#
# ### Exercise: perplexity


# %% tags=["exercise"]
def perplexity_of(probabilities):
    """The perplexity of a text whose tokens were given these probabilities (an array)."""
    raise NotImplementedError


check(perplexity_of)

# %% [markdown]
# **Predict, then run.** Divide each row of `counts` by its total, and score that table on the
# validation set. What is the perplexity?
#
# <details>
# <summary>Answer</summary>
#
# Infinite. One pair that never occurred in training gets probability 0, and its loss is
# $-\log 0$. No success elsewhere can make up for that.
#
# </details>

# %%
perplexity_of = yours(perplexity_of)


def perplexity(model, previous, following):
    with np.errstate(divide="ignore"):  # do not warn about log(0)
        return perplexity_of(model[previous, following])


validation = bigrams(text.validation)
totals = counts.sum(axis=1, keepdims=True)
raw = counts / np.maximum(totals, 1)  # a total of 0 becomes 1, so that we never divide by 0
print(f"perplexity on the training set:   {perplexity(raw, *bigrams(text.train)):.1f}")
print(f"perplexity on the validation set: {perplexity(raw, *validation):.1f}")
previous, following = validation
print(f"validation bigrams never seen in training: {(counts[previous, following] == 0).mean():.2%}")


# %% [markdown]
# On the text that it counted, the model looks excellent. On new text, a small share of unseen
# pairs is enough to ruin it. This is why we never judge a model by its training set.
#
# ## Unseen is not impossible
#
# **Smoothing** moves a little probability from what we saw to what we did not. The simplest way
# is to pretend that every pair occurred $k$ more times than it did:
#
# $$
# P(w \mid v) = \frac{C_{vw} + k}{\sum_{w'} C_{vw'} + kV}
# $$
#
# With $k = 1$, a row of counts (3, 1, 0) becomes (4, 2, 1), and so gives the probabilities 4/7,
# 2/7 and 1/7.
#
# ### Exercise: add-k smoothing


# %% tags=["exercise"]
def smoothed_table(counts, k):
    """A table whose row v holds P(w | v), with k added to every count."""
    raise NotImplementedError


check(smoothed_table)

# %% [markdown]
# Too small a $k$ leaves unseen pairs almost impossible, and too large a $k$ drowns the real
# counts. The training set cannot choose, because it would always ask for $k = 0$. This is what
# the validation set is for.

# %%
smoothed_table = yours(smoothed_table)
ks = [0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1]
training = bigrams(text.train)
curves = {
    name: (ks, [perplexity(smoothed_table(counts, k), *pairs) for k in ks])
    for name, pairs in [("training", training), ("validation", validation)]
}
best_k = ks[np.argmin(curves["validation"][1])]
plots.lines(
    curves,
    xscale="log",
    xlabel="k",
    ylabel="perplexity",
    title=f"{text.name}: validation picks k = {best_k}",
)

# %% [markdown]
# The training curve only ever rises with $k$. On Brown the validation curve is a valley, and we
# take the $k$ at its bottom.
#
# Add-k treats all unseen pairs alike, and they are not alike. Suppose that we never saw what
# follows "purple". Is "car" or "york" the better guess? "York" may be the commoner word, but it
# comes after almost nothing except "new", while "car" comes after many different words.
#
# **Kneser-Ney** smoothing uses this. It takes a discount $d$ from every count that is not zero,
# and shares what it has collected, $\lambda_v$, according to how many *different* words each
# candidate has followed:
#
# $$
# P(w \mid v) = \frac{\max(C_{vw} - d,\, 0)}{\sum_{w'} C_{vw'}} + \lambda_v \,
# P_{\text{continuation}}(w)
# $$
#
# $P_{\text{continuation}}(w)$ is the number of different words that $w$ has followed, divided by
# the number of different bigrams. $\lambda_v$ is whatever makes row $v$ sum to 1, and we use
# $d = 0.75$.
#
# `show_source` displays the code that the course really runs. The comments give each array's
# shape. You need not follow every line: from now on this model is simply the mark to beat.

# %%
show_source(kneser_ney)

# %% [markdown]
# The choices are made, so we may now look at the test set. For scale we add a **unigram** model,
# which ignores the previous token altogether.

# %%
overall = np.zeros((V, 1)) + counts.sum(axis=0)  # each token's count, the same in every row
tables = {
    "unigram": smoothed_table(overall, 0.1),
    f"bigram, add-{best_k}": smoothed_table(counts, best_k),
    "bigram, Kneser-Ney": kneser_ney(counts),
}
scores = {name: perplexity(model, *bigrams(text.test)) for name, model in tables.items()}
plots.bars(scores, xlabel="test perplexity (lower is better)", title=text.name)

unigram, added, discounted = scores.values()
lesson.conclude(
    max(added, discounted) < unigram,
    f"One token of context cuts perplexity from {unigram:.1f} to {min(added, discounted):.1f}.",
    "Here the previous token did not help.",
)
lesson.conclude(
    discounted < added,
    f"Kneser-Ney ({discounted:.2f}) beats the best add-k ({added:.2f}).",
    f"Here Kneser-Ney ({discounted:.1f}) is no better than add-k ({added:.1f}): few pairs "
    "are unseen.",
    certain=not corpus.synthetic,
)

# %% [markdown]
# The large step is from no context to one token of it. The choice of smoothing is a smaller
# matter.
#
# ## Let it write
#
# A language model can also write. Start at SOS, draw a token from that row of the table, move to
# the row of the token drawn, and go on until EOS.

# %%
random = np.random.default_rng(lesson.seed)
for _ in range(6):
    print(*text.vocabulary.decode(sample(tables["bigram, Kneser-Ney"], random, limit=18)))

# %% [markdown]
# Any two neighbours look like English, and the whole does not. That is exactly what we built.
#
# ## Recap
#
# - A language model gives a probability to each next token. A bigram model looks back one token.
# - Most words are rare, so a vocabulary needs UNK, and counts need smoothing.
# - Perplexity is the exponential of the mean loss. Choose on validation data; report on test
#   data.
#
# **What is still wrong.** Each row of the table is learned alone. What we saw after "monday"
# tells us nothing about what follows "tuesday", because the table has no idea that two words can
# be alike. In [lesson 02](02_neural_bigram.ipynb), a small network finds that out for itself.
#
# **Sources.** Francis and Kučera, the Brown corpus (1964). Kneser and Ney, *Improved backing-off
# for m-gram language modeling* (1995).
