# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 06b · From a blank page
#
# **Can I do it alone?**
#
# Filling in a stub is one thing, and starting from an empty cell is another. This lesson teaches
# nothing new. It gives you a specification in five stages, as a colleague might, and you write a
# whole translator: the vocabulary, the batches, the model, the training and the decoding.
#
# Try it first from memory, with PyTorch's documentation to hand. When you are stuck, write down
# the shape of what you have and the shape of what you need. If that fails, `hint("Name")` says
# which earlier section to read again. Read it, close it, and then write. Allow two or three
# hours. The lesson itself runs in about two minutes.
#
# Each stage ends with a check. It is given the *name* of what you should define, in quotation
# marks, and it tests only behaviour, so the design is yours. Write any helper functions that you
# like.

# %% tags=["settings"]
from wordbyword.teaching import Lesson

lesson = Lesson(
    corpus="tatoeba",  # or "phrasebook", or the path of your own file
    reverse=False,  # True translates the other way
    seed=0,
    device="auto",
)

# %%
import math
from collections import Counter

import torch
from torch import nn
from torch.nn import functional as F
from torch.utils.data import DataLoader

from wordbyword.teaching import check, explore, hint, plots, progress, snapshot, solution, yours

PAD, UNK, SOS, EOS = 0, 1, 2, 3
data = lesson.data()

# %% [markdown]
# ## What you are given
#
# You get the imports above and no others, so helpers such as `last_states` are yours to write
# again. You also get the four special ids, and the training sentences, already cleaned and cut
# into tokens. `pairs` is a list, and each item of it holds two lists of strings, like
# `(["i", "like", "tea", "."], ["我", "喜", "欢", "茶", "。"])`.

# %%
pairs = [(data.source.tokens(p.source), data.target.tokens(p.target)) for p in data.pairs.train]
print(f"{len(pairs):,} pairs; the longest target has {max(len(t) for _, t in pairs)} tokens")

# %% [markdown]
# ## Stage 1: the vocabulary
#
# Write a class `Vocabulary`.
#
# - `Vocabulary(sentences, min_count)` takes a list of token lists, and keeps the tokens that
#   occur at least `min_count` times.
# - Ids 0 to 3 are `"<pad>"`, `"<unk>"`, `"<s>"` and `"</s>"`.
# - `len(vocabulary)` is the number of ids.
# - `encode(tokens)` gives a list of ids, with `UNK` for a token that it does not hold. It adds no
#   special tokens.
# - `decode(ids)` gives a list of tokens.

# %% tags=["exercise"]
# Write Vocabulary here.


check("Vocabulary")

# %%
Vocabulary = yours("Vocabulary")
source_vocabulary = Vocabulary([source for source, _ in pairs], 2)
target_vocabulary = Vocabulary([target for _, target in pairs], 1)
print(f"{len(source_vocabulary):,} source tokens and {len(target_vocabulary):,} target tokens")

# %% [markdown]
# The sizes should be the ones that `lesson.data()` printed at the top.
#
# ## Stage 2: the batches
#
# Write a function `make_loader(pairs, source_vocabulary, target_vocabulary,
# batch_size)` that returns a `DataLoader`.
#
# - Each pass through it gives every pair exactly once, `batch_size` pairs at a time. One batch
#   may be smaller.
# - A batch is three tensors of ids, `(source, target_in, target_out)`, with a row for each pair.
# - A row of `source` is the source and then EOS. A row of `target_in` is SOS and then the target.
#   A row of `target_out` is the target and then EOS. Short rows are filled out with PAD.
# - Targets of like length go together, and the batches come in a new order on each pass.

# %% tags=["exercise"]
# Write make_loader here.


check("make_loader")

# %%
make_loader = yours("make_loader")
torch.manual_seed(lesson.seed)
loader = make_loader(pairs, source_vocabulary, target_vocabulary, 96)
print(len(loader), "batches, such as", [tuple(part.shape) for part in next(iter(loader))])

# %% [markdown]
# The three shapes should share their first number, and the last two should be equal.
#
# ## Stage 3: the model
#
# Write a class `TranslationModel`, an `nn.Module`. It is an encoder-decoder with attention, and
# is made by `TranslationModel(source_size, target_size)`.
#
# - `encode(source)` takes ids $(B, S)$, and returns a state. The state is a tuple of tensors,
#   each with the batch as its first axis.
# - `decode(tokens, state)` takes ids $(B, T)$. It returns the features for each step, the next
#   state, and the attention weights $(B, T, S)$.
# - `project(features)` returns logits $(B, T, V)$ over the target vocabulary.
# - `forward(source, target_in)` does all three, and returns the logits.
# - Padding in the source changes nothing, and decoding a token at a time gives the same logits as
#   decoding all at once.
#
# The rest is your choice: the kind of recurrent layer, the kind of score, and the width. A width
# of about 128 trains in a minute.

# %% tags=["exercise"]
# Write TranslationModel here.


check("TranslationModel")

# %% [markdown]
# ## Stage 4: training
#
# Write a function `fit_model(model, loader, epochs)`.
#
# - It puts the model in training mode, and takes one step for each batch of each epoch, with
#   teacher forcing, on whichever device the model is on. A batch is your plain three tensors, so
#   each must be moved.
# - The loss is the mean cross-entropy over the target tokens that are not PAD.
# - It returns a list of every step's loss, as plain numbers.
#
# The optimiser and its learning rate are your choice, so long as they learn quickly: the check
# wants five pairs learned in 75 steps, and Adam's default rate is too timid for that. The check
# does not ask for the two refinements that lesson 05's loop had, but your score will be better if
# you remember them.

# %% tags=["exercise"]
# Write fit_model here.


check("fit_model")

# %%
TranslationModel, fit_model = yours("TranslationModel", "fit_model")
epochs = 1 if data.corpus.synthetic else 4

torch.manual_seed(lesson.seed)
model = TranslationModel(len(source_vocabulary), len(target_vocabulary)).to(lesson.torch_device)
losses = fit_model(model, progress(loader), epochs)
plots.training_curves(losses, data.corpus.name)

# %% [markdown]
# Your curve should look like lesson 06's: a steep fall, and then a slow one, to a loss of about 2
# or less. If it levels off much higher, or jumps about to the end, think about the learning rate.
#
# ## Stage 5: translating
#
# Write a function `translate(model, tokens, source_vocabulary, target_vocabulary)`.
#
# - It takes one source sentence as a list of tokens, and returns its translation as a list of
#   tokens, with no `"<s>"` or `"</s>"`.
# - It decodes greedily, with the model in eval mode, on whichever device the model is on. It
#   should work with any model that has the three methods, so it must not look inside the state.
# - It always ends, even if the model never writes EOS. But its limit grows with the source, and
#   is at least twice the source's length, so that a long sentence is not cut short.

# %% tags=["exercise"]
# Write translate here.


check("translate")

# %% [markdown]
# ## The result
#
# Everything between a list of tokens and its translation is now your own work. The next cell only
# cuts up the sentence and joins the result.

# %%
translate = yours("translate")


def translate_sentence(sentence):
    tokens = translate(model, data.source.tokens(sentence), source_vocabulary, target_vocabulary)
    return data.target.decode(data.target.vocabulary.encode(tokens))


lesson.show_translations(data, {"your translator": translate_sentence})

# %% [markdown]
# Expect the short sentences to come out right or nearly so, and the longest to fall apart. Now
# for the score.

# %%
result = lesson.evaluate(translate_sentence, data, data.pairs.validation)
lesson.conclude(
    result.bleu >= 20,
    f"Validation BLEU is {result.interval()}. That is a working translator.",
    f"Validation BLEU is {result.interval()}. On Tatoeba, lesson 06's recipe reaches more than 20.",
)

# %% [markdown]
# We scored on the validation set, because you may now want to go back and change things. If your
# score is low although every check passes, the code is right and the recipe is weak. These are
# the usual causes:
#
# - **The learning rate does not fall.** A rate that goes down in a line from 0.01 to 0 is worth a
#   point or two.
# - **The scores are not divided by $\sqrt{D}$,** which can cost as much again.
# - **The model is too narrow,** or has so many layers that four epochs cannot train it.
#
# Your model works in the explorer too, and a still picture follows for readers with no kernel.

# %%
mine = {"yours": lesson.translator(model, data, source_vocabulary, target_vocabulary)}
explore(mine, lesson.probes(data)[0].source)

# %%
snapshot(mine, lesson.probes(data)[2].source)

# %% [markdown]
# The map should run roughly down the diagonal for this sentence, whose words keep their order in
# Chinese. It need not match ours, since your model is your own.
#
# ## Going further
#
# Change one thing at a time, run the checks again, and compare validation scores. Another seed
# alone can move the score by a point or two, so do not trust a smaller difference.
#
# - Use an LSTM. Its state is a pair `(h, c)`, and both halves need the batch first. The encoder's
#   outputs hold only `h`, so start the decoder's `c` at zeros.
# - Put a linear layer and a tanh between the features and the output layer.
# - Double the width, or double the epochs. Which buys more for the time that it takes?
#
# When you have finished choosing, score once on `data.pairs.test`. That is the number to report.
#
# ## Recap
#
# A translator is five pieces, and about a hundred lines: a vocabulary, a loader, a model, a
# training loop and a decoding loop. The checks that guided you here are ones that you can write
# for yourself in any project. Try the shapes, add some padding, change a later token, decode step
# by step, and overfit a tiny batch.
#
# **What is still wrong.** We take the likeliest token at each step and never reconsider, although
# a good first word can lead to a poor sentence. And we have trusted BLEU without looking inside
# it. [Lesson 07](07_decoding_and_scoring.ipynb) takes up both.
#
# **Sources.** The model is that of lesson 06, after Luong, Pham and Manning (2015).
