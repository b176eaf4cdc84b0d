# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 04 · Sentence pairs
#
# **What does a translator learn from?**
#
# From nothing but examples: a **source** sentence and its **target** translation, many thousands
# of times over. It gets no dictionary and no grammar. Whatever we destroy or let slip while
# preparing those examples, no model can put right. You will be able to
#
# - clean and tokenise two very different languages without losing meaning;
# - write a vocabulary as a class, and split a corpus so that its test score can be believed;
# - build batches, say where SOS, EOS and PAD go and why, and serve them from a `DataLoader`.
#
# You need no Chinese. Nothing is trained, and the lesson runs in seconds.

# %% tags=["settings"]
from wordbyword.teaching import Lesson

lesson = Lesson(
    corpus="tatoeba",  # or "phrasebook", or the path of your own file
    reverse=False,  # True translates the other way
    seed=0,
)

# %%
import re
from collections import Counter

import numpy as np
import torch
from torch.utils.data import DataLoader

from wordbyword.special_tokens import EOS, PAD, SOS, UNK
from wordbyword.teaching import annotated, check, hint, plots, solution, table, yours
from wordbyword.text.normalise import convert_script, normalise
from wordbyword.text.split import sentence_hash, sentence_key, split
from wordbyword.text.tokenise import join, tokenise

data = lesson.data()

# %% [markdown]
# ## The corpus
#
# `lesson.data()` has done everything that this lesson describes, and printed a summary. We shall
# now go through the same steps ourselves. The sentences are in `data.pairs.train`,
# `data.pairs.validation` and `data.pairs.test`, and each pair has a `.source` and a `.target`.
#
# Tatoeba is a collection of everyday sentences, written and translated by volunteers. Run the
# next cell to see a few. (They belong to their authors, so the course is published without this
# output. The other examples are our own, model-written sentences.)

# %% tags=["corpus-rows"]
rows = data.pairs.train[:: len(data.pairs.train) // 5]
table(["source", "target"], [(p.source, annotated(p.target, data.target.language)) for p in rows])

# %% [markdown]
# ### Five facts about Chinese
#
# Under each Chinese sentence we show its **pinyin**, which is the pronunciation in Latin letters,
# and a rough English gloss of each word. A gloss gives a word's usual sense, which may not be its
# sense in this sentence. Those in brackets are grammatical words that English has no match for.

# %%
examples = [
    ("Tom bought a red hat yesterday.", "汤姆昨天买了一顶红色的帽子。"),
    ("The book that she bought is very expensive.", "她买的书很贵。"),
    ("Do you like tea?", "你喜欢茶吗？"),
]
table(["English", "Chinese"], [(english, annotated(chinese)) for english, chinese in examples])


# %% [markdown]
# 1. There are no spaces. A character is one syllable, and most words have one or two.
# 2. Words do not change their form. Small words do that work: 了 *le* marks something as done,
#    and 吗 *ma* makes a question.
# 3. When and where something happens usually come *before* the verb: "Tom yesterday bought".
# 4. A description comes *before* its noun, joined by 的 *de*: "she-bought-*de* book".
# 5. Counting needs a counter word, as in "two *sheets* of paper": 顶 *dǐng* is the one for hats.
#
# So translating word by word in order cannot work. Words move, appear and disappear.
#
# ## Cleaning, and what it destroys
#
# Cleaning should make equal things look equal, and do no more. Many tutorials begin with the
# function below.
#
# **Predict, then run.** What does it make of "I am 18" and "I am 80"?
#
# <details>
# <summary>Answer</summary>
#
# The same thing, "i am". The model is then asked for two different translations of one input, and
# can only guess the number.
#
# </details>


# %%
def tutorial_clean(sentence):
    return re.sub(r"[^a-z.!?]+", " ", sentence.lower()).strip()


trials = ["I am 18.", "I am 80.", "The café isn’t  open.", "我１８岁。"]
table(
    ["sentence", "the tutorial's cleaning", "ours"],
    [(s, tutorial_clean(s), normalise(s)) for s in trials],
)


# %% [markdown]
# The tutorial's version loses both numbers, breaks "café", and deletes the Chinese altogether.
# Ours only settles on one way of writing spaces, apostrophes and digits.
#
# ### Bug hunt: clean without destroying
#
# `re.sub(pattern, " ", text)` replaces every match of a **regular expression** with a space. The
# pattern `[^a-z.!?]+` matches any run of characters that are *not* among those listed. In such a
# list, `\w` stands for the letters and digits of any script.


# %% tags=["exercise"]
def clean(sentence):
    """Lower-case. Keep any script's letters and digits, and . ! ? Other runs become a space."""
    return re.sub(r"[^a-z.!?]+", " ", sentence.lower()).strip()


check(clean)

# %% [markdown]
# Chinese needs one more step. It has two scripts, **traditional** and **simplified**, and Tatoeba
# mixes them. To a model, 書 and 书 (both *shū*, "book") would be unrelated tokens with half the
# examples each, and a right answer in the other script would be marked wrong. We convert
# everything to simplified.

# %%
print("她買的書很貴。 →", convert_script("她買的書很貴。", "zh"))
changed = np.mean(
    [p.target != convert_script(p.target, data.target.language) for p in data.corpus.pairs]
)
print(f"This changes {changed:.0%} of the targets in {data.corpus.name}.")

# %% [markdown]
# ## Words or characters?
#
# We cut English into words and Chinese into characters. Numbers are cut into digits, so that ten
# tokens cover them all. `join` puts the pieces together again.

# %%
for sentence in ["I don't have 25 hats.", "我没有25顶帽子。"]:
    print(tokenise(sentence), "→", join(tokenise(sentence)))


# %% [markdown]
# It is a trade. Small tokens make a small vocabulary with few unknowns, but longer sequences, in
# which each token means less. Here is that trade on the source side of our corpus.


# %%
def trade(name, cut):
    train = [cut(pair.source.lower()) for pair in data.pairs.train]
    known = {token for tokens in train for token in tokens}
    unseen = [
        token not in known for pair in data.pairs.validation for token in cut(pair.source.lower())
    ]
    return name, len(known), float(np.mean([len(t) for t in train])), f"{np.mean(unseen):.2%}"


table(
    ["cut", "different tokens", "tokens a sentence", "unseen in validation"],
    [trade("at spaces", str.split), trade("by tokenise", tokenise), trade("into characters", list)],
)


# %% [markdown]
# Cutting at spaces makes "tea" and "tea." two tokens, so it has the largest vocabulary and the
# most unknowns. Characters leave almost nothing unknown, and make sentences several times as
# long. A Chinese character already carries a meaning, and a few thousand of them cover everyday
# text, so for Chinese the trade is easy. Lesson 10 shows a middle way for other languages.
#
# **Why does UNK appear?** A source word outside the vocabulary becomes UNK. We leave out the
# words seen only once, on purpose. If every training word were known, the model would meet its
# first UNK only after training, with no idea what to do about it.
#
# ### Bug hunt: the vocabulary


# %% tags=["exercise"]
def known_words(train, test):
    """The sorted vocabulary for a model that will be scored on `test`: words seen twice or more."""
    counts = Counter(train + test)
    return sorted(word for word, count in counts.items() if count >= 2)


check(known_words)


# %% [markdown]
# ### Exercise: tokens to ids
#
# `PAD`, `UNK`, `SOS` and `EOS`, imported above, are the ids of the special tokens.


# %% tags=["exercise"]
def encode(tokens, ids):
    """The id of each token. `ids` is the vocabulary, as a dictionary."""
    raise NotImplementedError


check(encode)


# %% [markdown]
# ### Exercise: a vocabulary
#
# Now put those pieces into one object, which learns its tokens from the training sentences and
# can go both ways. It needs a list of tokens, in which a token's place is its id, and a
# dictionary for looking ids up. The list must begin with the four special tokens, `"<pad>"`,
# `"<unk>"`, `"<s>"` and `"</s>"`, so that their ids are `PAD`, `UNK`, `SOS` and `EOS`. The order
# of the rest is up to you.


# %% tags=["exercise"]
class Vocabulary:
    def __init__(self, sentences, min_count):
        """sentences is a list of lists of tokens. Keep the tokens seen min_count times or more."""
        raise NotImplementedError

    def __len__(self):
        """How many ids there are, the special ones included. len(vocabulary) calls this."""
        raise NotImplementedError

    def encode(self, tokens):
        """A list of ids, with UNK for any token that was not kept."""
        raise NotImplementedError

    def decode(self, ids):
        """A list of tokens."""
        raise NotImplementedError


check(Vocabulary)

# %% [markdown]
# Each language gets a vocabulary of its own. On the target side we keep even the tokens seen
# once, since a translator that has learned to write UNK is of no use to anyone.
# `data.source.tokens` cleans a sentence, lower-cases it and cuts it up, and `data.target.tokens`
# does the same for the other language.

# %%
Vocabulary = yours(Vocabulary)
sources = [data.source.tokens(pair.source) for pair in data.pairs.train]
targets = [data.target.tokens(pair.target) for pair in data.pairs.train]
source_vocabulary, target_vocabulary = Vocabulary(sources, 2), Vocabulary(targets, 1)
print(f"{len(source_vocabulary):,} source tokens and {len(target_vocabulary):,} target tokens")

ids = source_vocabulary.encode(data.source.tokens("Tom bought a xylophone."))
print(ids, "→", source_vocabulary.decode(ids))


# %% [markdown]
# Those are the sizes that `lesson.data()` reported at the top. Id 57 means one thing on the
# source side and something unrelated on the target side, so the two must never be mixed up.
#
# ## A split without leaks
#
# A test score should tell us how the model does on sentences that it has never seen. But a corpus
# often has one source sentence several times, with different translations. Deal the *rows* out at
# random, and some test sentences have a twin in the training set.
#
# ### Exercise: find the leaks


# %% tags=["exercise"]
def leaked(train, test):
    """Given lists of (source, target), list the test sources that are training sources too.

    Capitals make no difference.
    """
    raise NotImplementedError


check(leaked)

# %% [markdown]
# It is better to prevent leaks than to find them, so we let the sentence itself decide. We reduce
# it to a **key**, ignoring case and punctuation, and **hash** the key, which scrambles it into a
# large number that is always the same for the same key. The remainder on division by 20 picks the
# set: 0 is test, 1 is validation, and the rest are training. Twins stay together, no seed is
# involved, and adding data never moves an old sentence.

# %%
twins = ["Good night!", "Good night.", "good night", "Good morning."]
table(
    ["sentence", "key", "remainder"], [(s, sentence_key(s), sentence_hash(s) % 20) for s in twins]
)


def leaks(parts):
    trained_on = {sentence_key(pair.source) for pair in parts.train}
    return sum(sentence_key(pair.source) in trained_on for pair in parts.test)


at_random = split(
    data.corpus.pairs, np.random.default_rng(lesson.seed).permutation(len(data.corpus.pairs))
)
lesson.conclude(
    leaks(data.pairs) == 0,
    f"A random split leaks {leaks(at_random)} of {len(at_random.test):,} test sentences "
    "into training. Ours leaks none.",
    "Our split leaks.",
)

# %% [markdown]
# The three ways of saying good night share a key, and so they land in the same set. Near twins,
# such as "He is tired" and "She is tired", can still fall on either side. Tatoeba has many, so
# its scores are kinder than a newspaper would be.

# %% [markdown]
# ## From sentences to a batch
#
# A **batch** is $B$ sentences in one rectangular tensor, so the short ones are filled out with
# **PAD**. It has three parts:
#
# - `source`, of shape $(B, S)$: the source tokens, then EOS, then PAD;
# - `target_in`, $(B, T)$, which the model *reads*: SOS, then the target;
# - `target_out`, $(B, T)$, which it must *predict*: the target, then EOS.
#
# **Predict, then run.** The target 我喜欢茶 ("I like tea") has four tokens, and is in a batch
# where $T$ is 7. Write out its two target rows. Does EOS come before the padding, or after it?
#
# <details>
# <summary>Answer</summary>
#
# It reads `<s> 我 喜 欢 茶 <pad> <pad>` and predicts `我 喜 欢 茶 </s> <pad> <pad>`. EOS is part
# of the sentence, so it comes directly after the last word. Padding is not, so it comes last.
#
# </details>

# %%
table(
    ["", *(f"t = {t}" for t in range(1, 8))],
    [
        ["target_in", "<s>", "我 wǒ", "喜 xǐ", "欢 huan", "茶 chá", "<pad>", "<pad>"],
        ["target_out", "我 wǒ", "喜 xǐ", "欢 huan", "茶 chá", "</s>", "<pad>", "<pad>"],
    ],
)


# %% [markdown]
# **Why are the targets shifted?** Read down any column: the model is given one token and asked
# for the next. Each column is one of lesson 01's bigrams. Without the shift, the answer would be
# the input, and the model would learn to copy.
#
# The source needs no SOS, since nothing is predicted from it. It gets an EOS so that the model
# can tell when it has read everything.
#
# The tensor `source != PAD`, True on the real tokens, is called a **mask**. Padding is there only
# to make a rectangle, and must never change a result. Keeping that promise takes care in three
# places, which we shall meet in turn: the encoder, the loss and attention.
#
# ### Exercise: the two target rows


# %% tags=["exercise"]
def decoder_rows(ids, width):
    """For one target, as a list of ids: (what is read, what is predicted), each `width` long."""
    raise NotImplementedError


check(decoder_rows)

# %% [markdown]
# ### Exercise: a whole batch
#
# Turning a list of examples into one batch is called **collating**. Each example is a pair of
# lists, the source's ids and the target's, with no special tokens yet. Make each tensor only as
# wide as its longest row needs. `torch.tensor` turns a list of equally long lists into a matrix.

# %%
decoder_rows = yours(decoder_rows)


# %% tags=["exercise"]
def collate(examples):
    """From a list of (source ids, target ids): the tensors source, target_in and target_out."""
    raise NotImplementedError


check(collate)

# %%
collate = yours(collate)
for name, part in zip(
    ["source", "target_in", "target_out"], collate([([5, 6, 7], [8, 9]), ([4], [6, 7, 8, 9])])
):
    print(name, part, sep="\n")

# %% [markdown]
# Find the special tokens: 2 is SOS, 3 is EOS and 0 is PAD. The source and the targets have
# different widths, and the sentence that is longest on one side need not be the longest on the
# other.
#
# ### Batching by length
#
# Lesson 02b's `DataLoader` stacked its examples, which works only if they are all of one size.
# Given a `collate_fn`, it hands each list of examples to that function instead.

# %%
examples = [
    (source_vocabulary.encode(s), target_vocabulary.encode(t)) for s, t in zip(sources, targets)
]
torch.manual_seed(lesson.seed)
random_loader = DataLoader(examples, batch_size=96, shuffle=True, collate_fn=collate)

lengths = np.array([len(target) + 1 for _, target in examples])
sizes, how_many = np.unique(lengths, return_counts=True)
plots.lines(
    {data.corpus.name: (sizes, how_many)},
    xlabel="tokens in the target",
    ylabel="training pairs",
    title="Most sentences are short, and a few are long",
)

# %% [markdown]
# That loader works, but it is wasteful, and the plot shows why. Most targets are short, and a few
# are several times as long. A random batch nearly always catches a long one, and all its other
# rows are padded out to match. Padding costs as much time as real tokens do.
#
# So we sort the examples by length, and cut them into groups ourselves. `batch_size=None` tells
# the loader that each item of its dataset is a whole batch already. It then shuffles the order of
# the groups, and collates each one.

# %%
by_length = sorted(examples, key=lambda example: len(example[1]))
groups = [by_length[i : i + 96] for i in range(0, len(by_length), 96)]
sorted_loader = DataLoader(groups, batch_size=None, shuffle=True, collate_fn=collate)


def padding_in(loader):
    is_padding = [target_out.flatten() == PAD for source, target_in, target_out in loader]
    return torch.cat(is_padding).float().mean().item()


random_waste, sorted_waste = padding_in(random_loader), padding_in(sorted_loader)
lesson.conclude(
    sorted_waste < random_waste / 2,
    f"Padding is {random_waste:.0%} of the targets in random batches, and "
    f"{sorted_waste:.0%} in sorted ones.",
    "Sorting by length saves little on this corpus.",
)

# %% [markdown]
# That roughly halves the time of every training run. You have now written the whole way from text
# to tensors. So that the next lessons can start at the model, they get it ready made:
# `data.source.vocabulary` and `data.target.vocabulary` are like your vocabularies (with six more
# tokens, for lesson 08's numbers), and `data.loader("train")` is like your sorted loader.
#
# Some tutorials go further, and keep only short sentences that begin "I am", "he is" and so on.
# That makes the scores look good and the translator useless. You can try it, with
# `lesson.data(max_length=10, prefixes=["i am", "he is"])`: the filters touch the training set
# alone, so the test stays honest.
#
# ## Recap
#
# - Clean as little as you can. Keep digits and every script.
# - Build vocabularies from the training set alone, and split by source sentence, not by row.
# - The model reads SOS and the target, and predicts the target and EOS. PAD comes last and is
#   masked.
#
# **What is still missing.** We have pairs, and a language model that can write the target side.
# Nothing yet carries the meaning across. [Lesson 05](05_encoder_decoder.ipynb) tries the simplest
# bridge there is: a single vector.
#
# **Sources.** The sentences are by the contributors to [Tatoeba](https://tatoeba.org), under CC
# BY 2.0 FR, as selected by ManyThings.org. Script conversion is by OpenCC. Pinyin and glosses
# come from [CC-CEDICT](https://cc-cedict.org), under CC BY-SA 4.0, with model-written
# corrections.
