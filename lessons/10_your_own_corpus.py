# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 10 · Your own corpus
#
# **Does it work on my language?**
#
# Nothing in our models knows English or Chinese. This lesson goes the whole way from a file to a
# saved translator and an honest report, with the plain calls that you would use outside the
# course. To show that nothing was fitted to one direction, it translates from Chinese into
# English. You will be able to
#
# - read your own file, and check what was understood of it;
# - choose between words and subwords;
# - train, save, reload and report, on a CPU or a GPU.
#
# The lesson runs in under three minutes.

# %% tags=["settings"]
from wordbyword.teaching import Lesson

lesson = Lesson(
    corpus="tatoeba",  # or "phrasebook", or the path of your own file
    reverse=True,  # from the corpus's second language into its first
    seed=0,
    preset="lesson",  # or "quick", or "best"
    device="auto",
)

# %%
import tempfile
from collections import Counter
from pathlib import Path

import wordbyword
from wordbyword.teaching import check, explore, hint, plots, snapshot, solution, table, yours
from wordbyword.training.devices import choose_device, choose_precision

scratch = tempfile.TemporaryDirectory()  # deleted when the kernel stops
folder = Path(scratch.name)

# %% [markdown]
# ## Read a file
#
# A corpus is a text file with a sentence and its translation on each line, with a tab between
# them. A spreadsheet will do, as CSV or as an Excel workbook. So will JSON Lines, a zip from
# [ManyThings](https://www.manythings.org/anki/), which has dozens of languages, or two files
# whose lines correspond. Here is a small and untidy one.
#
# **Predict, then run.** How many pairs are in it?
#
# <details>
# <summary>Answer</summary>
#
# Three. The header, the empty row and the row with no translation are skipped, and each is
# reported with its line number. The quotation marks are the spreadsheet's, protecting a comma, so
# they are removed.
#
# </details>

# %%
(folder / "mine.csv").write_text(
    """English,Swedish
The kettle is hot.,Vattenkokaren är varm.
"Yes, I am 18.","Ja, jag är 18."
,
Who is there?,
We live on an island.,Vi bor på en ö.
""",
    encoding="utf-8",
)
mine = wordbyword.load_pairs(folder / "mine.csv", languages="en,sv")
table(["line", "source", "target"], [(pair.line, pair.source, pair.target) for pair in mine.pairs])
table(["skipped line", "reason"], mine.skipped)

# %% [markdown]
# The first table is what was read, and the second is what was not, with the reason. Always look
# before you train. From a terminal, `wordbyword data FILE` prints such a report. Three pairs are
# of course too few: it takes 100 to make a split, and lesson 08b shows that it takes thousands to
# make a translator. So we go on with the corpus in the settings cell, where `reverse=True` turns
# it round.

# %%
by_words = lesson.data(subwords=0)
corpus = by_words.corpus


# %% [markdown]
# The split has changed, because it goes by the source sentence. The rules for spacing, capitals
# and BLEU's tokeniser follow each language to its new side.
#
# ## Subwords
#
# English is now the language to be written, and a model cannot write a word that is not in its
# vocabulary. It is worse in Finnish or Turkish, where one verb has hundreds of forms. Characters
# would solve that, at the price of very long sequences.
#
# **Byte-pair encoding** (BPE) finds a middle way. Start from characters. Find the commonest pair
# of neighbouring pieces, merge it into one piece, and repeat. Common words end up whole, and rare
# ones are spelled from parts.
#
# Suppose that "low" occurs 5 times, "slow" 2 times and "lot" 3 times. The pair (l, o) occurs 10
# times and (o, w) 7 times, so "lo" is the first merge. Then (lo, w) has 7, and "low" is the
# second. "Slow" is now s + low.
#
# ### Exercise: count the neighbours


# %% tags=["exercise"]
def pair_counts(word_counts):
    """From {("l", "o", "w"): 5, ...} make {("l", "o"): 5, ("o", "w"): 5, ...}."""
    raise NotImplementedError


check(pair_counts)


# %% [markdown]
# ### Exercise: merge a pair
#
# Go from left to right. With the pair (a, a), the pieces a, a, a become aa, a.


# %% tags=["exercise"]
def merge(pieces, pair):
    """A new list of pieces, in which each occurrence of `pair` has become one piece."""
    raise NotImplementedError


check(merge)

# %% [markdown]
# Those two functions in a loop are the whole algorithm. Here are yours, at work on the words of
# the target side.

# %%
pair_counts, merge = yours(pair_counts, merge)
words = Counter(w for pair in by_words.pairs.train for w in by_words.target.tokens(pair.target))
spelled, learned = {tuple(word): count for word, count in words.items()}, []

while len(learned) < 30 and (counts := pair_counts(spelled)):
    commonest = max(counts, key=counts.get)
    spelled = {tuple(merge(list(pieces), commonest)): n for pieces, n in spelled.items()}
    learned.append("+".join(commonest))
print(*learned or ["Every token is a single character already."], sep="  ")

# %% [markdown]
# In English the first merges are pairs of letters such as h+e, and within thirty there are whole
# words and endings. Nobody told it what a word or an ending is.
#
# The SentencePiece library runs the same algorithm fast. It writes the space before a word as
# "▁", so that pieces can be joined again with no rules at all.
#
# **Predict, then run.** With more merges, what happens to the vocabulary, and what to the length
# of a sentence?
#
# <details>
# <summary>Answer</summary>
#
# Each merge makes one new piece, and can only shorten sentences. (The vocabulary grows a little
# more slowly than that, since some pieces are wholly swallowed by later merges.) The first few
# hundred do most of the shortening.
#
# </details>

# %%
merges = [100, 500, 2000]
by_pieces = {n: wordbyword.prepare(corpus, script=lesson.script, subwords=n) for n in merges}
held_out = {w for pair in by_words.pairs.validation for w in by_words.target.tokens(pair.target)}
example = " ".join(sorted(held_out - set(words), key=lambda word: (-len(word), word))[:3])
print("The longest validation words that training never showed:", example or "there are none")


def summary(name, data):
    length = sum(len(target) for _, target in data.train) / len(data.train)
    tokens = data.target.vocabulary.decode(data.target.encode(example))
    return name, len(data.target.vocabulary), length, " ".join(tokens)


table(
    ["target cut into", "vocabulary", "tokens a sentence", "example"],
    [summary(f"{n} merges", data) for n, data in by_pieces.items()] + [summary("words", by_words)],
)

# %% [markdown]
# In the last row those words are simply lost. With subwords they can all be spelled, from fewer
# and longer pieces as the merges go up, and the price is a few more tokens in each sentence.
#
# Subwords can spell any word whose characters were seen in training. Whether they raise the score
# is a question for lesson 08's method. Both models are scored on whole sentences against the same
# references, so the different vocabularies do not spoil the comparison, as they would for
# perplexity. (If you do not set `subwords`, `prepare` makes a rougher choice for you. It uses
# them for a language in which many validation sentences need a word that training never showed.)

# %%
run = {"seed": lesson.seed, "device": lesson.device}
candidates = {"words": by_words, "subwords": by_pieces[2000]}
trials = {
    name: wordbyword.train(data, preset="quick", **run).evaluate(by_words.pairs.validation)
    for name, data in candidates.items()
}
gain = trials["subwords"].gain_over(trials["words"])
choice = "subwords" if gain.low > 0 else "words"
finding = "That is a clear loss" if gain.high < 0 else "This validation set cannot tell them apart"
lesson.conclude(
    gain.low > 0,
    f"On {corpus.name}, subwords gain {gain} BLEU, so we use them.",
    f"On {corpus.name}, subwords change BLEU by {gain}. {finding}, so we keep whole words.",
    certain=False,
)

# %% [markdown]
# Subwords pay where unknown words are common. In everyday English they are rare, and in so short
# a run the longer sequences can cost more than the spelling gains. For Finnish or Turkish, expect
# another answer.
#
# ## Train and save
#
# With `out`, the run is saved as it goes. If you press stop, or the machine dies,
# `wordbyword.resume(path)` carries on from the last save. A folder that already holds a run is
# refused unless you say `overwrite=True`, and even then the old run stays until the new one is
# finished.

# %%
data = candidates[choice]
translator = wordbyword.train(
    data, "attention", lesson.preset, out=folder / "run", overwrite=True, **run
)
print(translator)
plots.training_curves({"attention": translator.history}, corpus.name)

# %% [markdown]
# The dots are the validation loss, and the run was saved at each of them. They level off while
# the training loss goes on falling, which is lesson 02's overfitting beginning.
#
# A **run** is a folder. Weights alone would be useless, because nobody could say which token is
# id 417. So it also holds the vocabularies, the text settings, the config and a fingerprint of
# the corpus. The file called `seen` has a hash of each training sentence, and we shall see below
# what that is for. To keep one, give `out` a folder of your own: this one is temporary.

# %%
table(
    ["file", "kB"],
    [(path.name, path.stat().st_size // 1000) for path in sorted((folder / "run").iterdir())],
)

reloaded = wordbyword.load(folder / "run", device=lesson.device)
probes = lesson.probes(data)
sources = [probe.source for probe in probes]
lesson.conclude(
    reloaded.translate(sources) == translator.translate(sources),
    "The reloaded run translates exactly as the trained one does.",
    "The reloaded run translates differently.",
)
lesson.show_translations(data, {"the model": reloaded}, beam=5)


# %% [markdown]
# For once you can judge the translations without glosses. Notice how fluent they are even where
# they are wrong.
#
# ### Bug hunt: how long may a translation be?
#
# People will give a saved model longer sentences than it was trained on. Six tokens for each
# source token, and ten more, is room enough for any language. Keep that, and find what else is
# going on.


# %% tags=["exercise"]
def output_limit(source_length, longest_in_training):
    """The most tokens to write. It is there to stop endless loops, and nothing else."""
    return min(6 * source_length + 10, longest_in_training)


check(output_limit)

# %% [markdown]
# ### On a GPU
#
# `device="auto"` uses an NVIDIA GPU if PyTorch can see one. The loop is the same. The corpus is
# moved to the GPU once, and the matrix products are done in 16-bit numbers where the hardware is
# built for them, while the weights stay in 32 bits. This is **mixed precision**. A run that was
# trained on one kind of device loads on the other.

# %%
device = choose_device(lesson.device)
print(f"This run used {device}, with products in {choose_precision('auto', device)}.")

# %% [markdown]
# ## Report
#
# A score means something only with the corpus, the test set's size, the decoding and the
# signature beside it. This is the one time that we open the test set.

# %%
result = reloaded.evaluate(data.pairs.test, beam=5)
table(["", "value"], [*result.report().items(), ("95% interval", result.interval()), ("beam", 5)])


# %% [markdown]
# BLEU over English words and BLEU over Chinese characters are different scales. Do not compare
# this number with lesson 06's.
#
# ### Bug hunt: scoring on a new file
#
# A colleague sends you a test file. It came from the same website as your training data.


# %% tags=["exercise"]
def fair_test(trained_on, new_file):
    """The sentences of new_file, in order, that are fair to score. The model ignores capitals."""
    return list(new_file)


check(fair_test)

# %% [markdown]
# `wordbyword evaluate RUN --data FILE` does this for you, by the hashes in `seen`, and says how
# many sentences it left out. The whole lesson, from a terminal, is:
#
# ```sh
# wordbyword data mine.csv
# wordbyword train --data mine.csv --languages en,sv --out runs/mine
# wordbyword evaluate runs/mine --beam 5
# wordbyword translate runs/mine "We live on an island."
# ```
#
# ## Explore
#
# Paste in a sentence from the table above, or type your own. A still picture follows, for readers
# with no kernel.

# %%
explore({"your model": reloaded}, sources[0])

# %%
snapshot({"your model": reloaded}, sources[0])

# %% [markdown]
# This is lesson 06's map with the two languages changed over. The jump for "yesterday" is now to
# the left, near the bottom.
#
# ## Recap
#
# - Look at what was read before you train on it.
# - Subwords trade a longer sequence for far fewer unknown tokens. Measure whether that pays.
# - Save everything that a model needs, and report everything that a score depends on.
#
# **What comes next.** You can now build a translator for any pair of languages, and check it. The
# last two lessons lead from here to the large models that people chat with. [Lesson
# 11](11_gpt.ipynb) begins by throwing half of the Transformer away.
#
# **Sources.** Sennrich, Haddow and Birch, *Neural machine translation of rare words with subword
# units* (2015). Kudo and Richardson, *SentencePiece* (2018).
