# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 05 · The encoder-decoder
#
# **Can one vector hold a sentence?**
#
# Lesson 03's language model folded all that it had read into one vector. So let one network, the
# **encoder**, read the English and hand over its vector. Let a second, the **decoder**, be a
# language model of Chinese that is given this vector as a hint. Train the two together to predict
# the translation, and the only way to do better than a plain language model is for the hint to
# carry the meaning.
#
# That idea, from 2014, is the whole of this lesson, and you will write all of it. You will be
# able to
#
# - write an encoder-decoder, and follow a batch through it shape by shape;
# - write the loop that trains it, with teacher forcing and a masked loss;
# - make it translate with no target to read, score the result, and find where the idea breaks.
#
# You need the GRU from [lesson 03](03_recurrent_networks.ipynb) and the batches from [lesson
# 04](04_sentence_pairs.ipynb). The lesson runs in about two minutes.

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

import torch
from torch import nn
from torch.nn import functional as F

from wordbyword import prepare
from wordbyword.corpora.copying import copying
from wordbyword.models.classic import last_states  # as you wrote it in lesson 03
from wordbyword.special_tokens import EOS, PAD, SOS
from wordbyword.teaching import (
    annotated,
    check,
    diagrams,
    hint,
    plots,
    progress,
    solution,
    table,
    yours,
)

torch.manual_seed(lesson.seed)
torch.set_printoptions(precision=2, sci_mode=False)
device = lesson.torch_device
data = lesson.data()

# %% [markdown]
# ## The idea
#
# A language model gives the probability of each token, given the tokens before it. A translator
# is a language model with one more thing to the right of the bar:
#
# $$
# P(\text{target} \mid \text{source}) =
# \prod_{t=1}^{T} P(w_t \mid w_1, \dots, w_{t-1}, \text{source})
# $$
#
# So most of what you know carries over. There will be logits over a vocabulary at every step, and
# the loss will be the cross-entropy of the true next token. The one new question is how the
# source gets in. Here is the model translating "I like tea" into 我喜欢茶 (*wǒ xǐhuan chá*: I ·
# like · tea).

# %%
diagrams.encoder_decoder()

# %% [markdown]
# The blue half is the encoder. It reads the English a token at a time, and predicts nothing. We
# call its states $m_1, \dots, m_S$, and all of them together the **memory**. The last one has
# seen the whole sentence. It is called the **context**, $c$, and it is all that the other half
# will ever learn of the English.
#
# The orange half is the decoder, which is lesson 03's model with two additions. It starts from
# $c$, and not from zeros. And its output layer is shown $c$ again at every step, beside the
# decoder's own state, so that the source cannot fade away as the translation grows. With $[h; c]$
# for two vectors laid end to end:
#
# $$
# c = m_S \qquad\qquad h_0 = c \qquad\qquad h_t = \text{GRU}(x_t, h_{t-1}) \qquad\qquad
# z_t = [h_t; c] \, W + b
# $$
#
# Here $x_t$ is the embedding of the target token being read, and $z_t$ holds the logits for the
# next. The two halves share no weights. Each has an embedding table for its own language, and a
# GRU of its own.
#
# Notice that the source has four tokens and the target five. Nothing ties the two lengths
# together, or the two orders, because the decoder does not begin until the encoder has finished.
#
# ## One batch, by hand
#
# Before writing a class, let us push a tiny batch through loose layers, and look at every shape.
# We shall use $B = 2$ sentences, a width of $D = 8$, a source vocabulary of 20 tokens and a
# target vocabulary of 30. The batch is laid out as in lesson 04, so 2 is SOS, 3 is EOS and 0 is
# PAD.

# %%
source = torch.tensor([[5, 6, 7, EOS], [8, EOS, PAD, PAD]])
target_in = torch.tensor([[SOS, 10, 11, 12, 13], [SOS, 14, 15, PAD, PAD]])
target_out = torch.tensor([[10, 11, 12, 13, EOS], [14, 15, EOS, PAD, PAD]])

# %% [markdown]
# ### The encoder
#
# Embed the source, and run a GRU over it.
#
# **Predict, then run.** The GRU returns its final state, which is tempting to use as the context.
# For which of our two sentences would that be wrong?
#
# <details>
# <summary>Answer</summary>
#
# For the second. Its final state comes after two PAD tokens, which the GRU has read like any
# others. The context would then depend on how much padding there was, and so on which *other*
# sentences happened to be in the batch.
#
# </details>

# %%
embed_source, reader = nn.Embedding(20, 8), nn.GRU(8, 8, batch_first=True)

memory, final = reader(embed_source(source))
lengths = (source != PAD).sum(dim=1)
context = last_states(memory, lengths)

print("memory:", memory.shape, " lengths:", lengths, " context:", context.shape)
print("is the final state the context?", (final[0] == context).all(dim=1))

# %% [markdown]
# `source != PAD` is True on real tokens, and summing it counts them. Your `last_states` then
# picks each sentence's state after its own EOS. For the first sentence that is the final state,
# and for the second it is not. This is the first of lesson 04's three places where padding can
# leak.
#
# (In other people's code you will see `pack_padded_sequence` here. It makes the GRU stop at each
# sentence's end, which has the same effect.)
#
# ### The decoder
#
# The decoder's GRU takes its first state as a second argument. Remember from lesson 03 that it
# wants an extra axis in front, for the layers, and gives its final state back in the same form.

# %%
embed_target, writer = nn.Embedding(30, 8), nn.GRU(8, 8, batch_first=True)

outputs, final = writer(embed_target(target_in), context[None])
print("outputs:", outputs.shape, " final:", final.shape, " final[0]:", final[0].shape)

# %% [markdown]
# There is a state for each of the $T = 5$ target positions. Each must now have the context laid
# beside it. But `outputs` is $(B, T, D)$ and `context` is only $(B, D)$, and `torch.cat` does not
# broadcast. So we give the context an axis for the steps, and repeat it along that axis with
# `expand_as`.

# %%
repeated = context[:, None].expand_as(outputs)
features = torch.cat([outputs, repeated], dim=-1)
print(context.shape, "→", context[:, None].shape, "→", repeated.shape)
print("features:", features.shape)


# %% [markdown]
# These vectors, from which the next token will be predicted, we call the **features**. One linear
# layer turns them into logits.
#
# ### Bug hunt: the output layer
#
# This mistake has been published, and it can go unnoticed for a long time.


# %% tags=["exercise"]
def output_shape(source_size, target_size, width):
    """The (inputs, outputs) of the nn.Linear that turns the features into logits."""
    return 2 * width, source_size


check(output_shape)


# %% [markdown]
# ## The model
#
# We could put all those steps into `forward`, and that would do for training. But when the model
# translates, it must read the source *once*, and then run the decoder one token at a time. So we
# divide the work among three methods.
#
# | Method | Takes | Returns |
# |---|---|---|
# | `encode` | `source` $(B, S)$ | a first state |
# | `decode` | `tokens` $(B, T)$, and a state | features $(B, T, 2D)$, the next state, and `None` |
# | `project` | features $(B, T, 2D)$ | logits $(B, T, V)$ |
#
# The **state** here is everything that the decoder needs in order to carry on. For this model
# that is a pair, `(hidden, context)`. `hidden` is the decoder GRU's latest state, and changes
# with every token. `context` never changes. At the start the two are equal.
#
# There are two rules about the state. It is passed in and handed back, and never stored on
# `self`, so that one model can work on many sentences without mixing them up. And every tensor in
# it has the batch as its first axis, so keep `hidden` as $(B, D)$, and add the GRU's extra axis
# only when you call it.
#
# The `None` holds a place for something that lesson 06 will add. Every translator in this course
# has these same three methods, which is why the course's tools for searching, scoring and
# plotting will work on a class of yours.
#
# ### Exercise: the encoder-decoder
#
# This is the longest exercise so far, so take it a method at a time. `check` tells you which
# method to write next, and then goes down a list of behaviours. You need five layers. You have
# just seen each of them used.


# %% tags=["exercise"]
class ClassicEncoderDecoder(nn.Module):
    def __init__(self, source_size, target_size, width=128):
        """The two sizes are those of the vocabularies."""
        super().__init__()
        raise NotImplementedError

    def encode(self, source):
        """Read source ids (B, S). Return the state (hidden, context), each of them (B, D)."""
        raise NotImplementedError

    def decode(self, tokens, state):
        """Read target ids (B, T). Return the features (B, T, 2D), the next state, and None."""
        raise NotImplementedError

    def project(self, features):
        """Return the logits (B, T, V)."""
        raise NotImplementedError

    def forward(self, source, target_in):
        """All three in turn, for training. Return the logits."""
        raise NotImplementedError


check(ClassicEncoderDecoder)

# %% [markdown]
# The behaviours on that list are worth testing in any model that you ever write, because a model
# that fails them usually still runs, and its loss still falls. One of them is especially useful:
# if a model cannot learn three sentences by heart, there is no point in giving it twenty
# thousand.
#
# Here is the model at its real size. `named_children` lists its layers, and `numel` counts the
# numbers in a tensor.

# %%
ClassicEncoderDecoder = yours(ClassicEncoderDecoder)
sizes = len(data.source.vocabulary), len(data.target.vocabulary)
model = ClassicEncoderDecoder(*sizes, width=128)


def size_of(module):
    return f"{sum(p.numel() for p in module.parameters()):,}"


rows = [(name, size_of(layer)) for name, layer in model.named_children()]
table(["layer", "parameters"], [*rows, ("all", size_of(model))])

# %% [markdown]
# On a real corpus most of the weights are in the layers that touch a vocabulary, and the output
# layer is the largest of all. The two GRUs, which do the thinking, are a small part of the whole.
#
# ## Teacher forcing
#
# At step $t$ the decoder reads the token before. In training, which token should that be: the one
# that the model itself would have chosen, or the true one?

# %%
diagrams.teacher_forcing()

# %% [markdown]
# The target in the picture is "i like tea", in English so that you can read it, and in both
# halves the model slips and prefers "love".
#
# On the left, it is given the true token "like" all the same. It pays for its slip at that one
# step, and the later steps are still fair questions. This is **teacher forcing**, and it is how
# we train. It has a second advantage. All the decoder's inputs are known beforehand, since they
# are simply `target_in`, so one call of the GRU deals with the whole sentence.
#
# On the right there is no teacher, as there will be none in use. The model reads its own "love",
# and that leads it on to "you". We shall write that loop further down.
#
# ## The loss
#
# The loss is lesson 01's: the mean of $-\log P$ of the true token. But the mean must be over
# *real* tokens alone, and this is the second place where padding can leak.
#
# Suppose that two real tokens cost 1.2 and 0.4, and that a PAD after them costs 0.0. The loss
# should be 0.8. Counting the PAD would make it 0.53. Padding is very easy to predict, so it would
# flatter the model, and by an amount that depends on how the batches happened to be made up.
#
# There are two ways to leave it out. Indexing by a mask keeps the real positions, and merges the
# first two axes as it does so. Or you can flatten everything, as in lesson 03, and give
# `F.cross_entropy` the argument `ignore_index=PAD`.

# %%
logits, real = torch.randn(2, 5, 30), target_out != PAD
print(real)
print("by a mask:", logits[real].shape, target_out[real])
print("flattened:", logits.flatten(0, 1).shape, target_out.flatten())


# %% [markdown]
# Of the ten positions, eight are real. EOS is one of them, because the model must learn when to
# stop.
#
# ### Exercise: the masked loss


# %% tags=["exercise"]
def masked_loss(logits, targets):
    """The mean of -log P over the targets (B, T) that are not PAD. logits is (B, T, V)."""
    raise NotImplementedError


check(masked_loss)

# %% [markdown]
# ## The training loop
#
# `data.loader` gives batches like the ones that you made in lesson 04, except that it fills each
# with about the same number of *tokens*, and that the three tensors have names.
# `batch.to(device)` returns a *new* batch with all three moved, so write
# `batch = batch.to(device)`. A fourth field, `batch.tokens`, counts the real tokens in
# `target_out`.

# %%
loader = data.loader("train", batch_tokens=1000, seed=lesson.seed)
batch = next(iter(loader)).to(device)
print(len(loader), "batches in an epoch")
print(batch.source.shape, batch.target_in.shape, batch.target_out.shape)

# %% [markdown]
# The loop has lesson 02b's five moves and lesson 03's clipping, and goes through the loader
# several times. It needs one thing more.
#
# A large learning rate makes quick progress at first. But every batch pulls in a slightly
# different direction, so at a large rate the weights never settle. A small rate settles well, and
# takes too long to get anywhere. We can have both, by starting large and lowering the rate as we
# go. A plan for doing so is called a **schedule**, and ours is a straight line down to zero.
#
# PyTorch's `LambdaLR` takes an optimiser, and a function that is given the number of steps taken
# so far. The optimiser's first rate is multiplied by that function's result. Each call of
# `scheduler.step()` moves the count on by one.

# %%
optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
scheduler = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: 1 - step / 4)
for step in range(4):
    print(f"step {step} is taken at a rate of {scheduler.get_last_lr()[0]:.4f}")
    optimizer.step()
    scheduler.step()


# %% [markdown]
# That schedule was for a run of 4 steps. Yours must stretch over every step of every epoch.
#
# ### Exercise: train a translator
#
# Before the loops, find the model's device, which is `next(model.parameters()).device`. Make an
# Adam optimiser and its scheduler, and put the model in training mode. Then, for each batch of
# each epoch:
#
# 1. move the batch to the device, and clear the gradients;
# 2. get the logits from `batch.source` and `batch.target_in`;
# 3. get the loss from `loss_function(logits, batch.target_out)`, and its gradients;
# 4. clip them, with `nn.utils.clip_grad_norm_(model.parameters(), 1.0)`;
# 5. step the optimiser, then step the scheduler, and note the loss.


# %% tags=["exercise"]
def train_translator(model, loader, loss_function, epochs, rate):
    """Train with Adam, at a rate that falls in a line to 0. Return a list of every step's loss."""
    raise NotImplementedError


check(train_translator)

# %% [markdown]
# Now your model, your loss and your loop meet the real corpus. This is the slow cell: about a
# minute on a laptop.

# %%
masked_loss, train_translator = yours(masked_loss, train_translator)
epochs = 1 if data.corpus.synthetic else 4  # the phrasebook is learned much sooner

torch.manual_seed(lesson.seed)
model = ClassicEncoderDecoder(*sizes, width=128).to(device)
loader = data.loader("train", batch_tokens=1000, seed=lesson.seed)
losses = train_translator(model, progress(loader), masked_loss, epochs, 0.01)
plots.training_curves(losses, data.corpus.name)

# %% [markdown]
# On Tatoeba, look for a small drop in the curve a quarter, a half and three quarters of the way
# along. Those are the starts of new epochs: the model is meeting sentences again, and it
# remembers them a little. So the training loss flatters it, and we need the loss on the
# validation set, weighted by tokens as in lesson 02b.

# %%
model.eval()
total = tokens = 0
with torch.no_grad():
    for batch in data.loader("validation"):
        batch = batch.to(device)
        loss = masked_loss(model(batch.source, batch.target_in), batch.target_out)
        total, tokens = total + loss.item() * batch.tokens, tokens + batch.tokens

print(f"first loss:          {losses[0]:.2f}, where log V is {math.log(sizes[1]):.2f}")
print(f"last training steps: {sum(losses[-50:]) / len(losses[-50:]):.2f}")
print(f"validation:          {total / tokens:.2f}")


# %% [markdown]
# The loss starts at about $\log V$, as an even guess should. On Tatoeba the validation loss is
# well above the last training loss. That gap is lesson 02's overfitting, and it is the price of a
# small corpus.
#
# ## Translating with no target
#
# In use there is no `target_in`, so the decoder reads *its own* last choice, as in the right half
# of the picture. It starts from SOS, takes the likeliest token each time, and stops when that
# token is EOS. This is **greedy decoding**. It is lesson 03's writing loop with `argmax` in place
# of a random draw, since we want the best translation and not a varied one.
#
# A model may never choose EOS, and repeat itself for ever. So the loop also needs a limit.
#
# ### Exercise: greedy decoding from a table
#
# First get the loop right with no network in the way. This "decoder" is a bigram table.


# %% tags=["exercise"]
def greedy(scores, limit):
    """A list of up to `limit` ids, with no SOS or EOS. scores[v] scores what could follow v."""
    raise NotImplementedError


check(greedy)


# %% [markdown]
# With a real model, the row of scores comes from `decode` and `project`, and there is a state to
# carry along. Here is the first step alone. `decode` always takes a $(B, T)$ tensor, so a single
# token goes in as a batch of one sentence of length one. (`data.source.encode` cuts a sentence
# into tokens, and looks up their ids.)


# %%
def source_of(sentence):
    """One sentence as a batch: (1, S)."""
    return torch.tensor([data.source.encode(sentence) + [EOS]], device=device)


sentence = lesson.probes(data)[3].source
with torch.no_grad():
    state = model.encode(source_of(sentence))
    features, state, _ = model.decode(torch.tensor([[SOS]], device=device), state)
    best = model.project(features)[0, -1].softmax(dim=-1).topk(4)

print(sentence)
candidates = data.target.vocabulary.decode(best.indices.tolist())
labels = [annotated(token, data.target.language) for token in candidates]
table(["first token", "probability"], zip(labels, best.values.tolist()))


# %% [markdown]
# The right first token here is 你, "you". Greedy decoding takes the top row, and never thinks
# about the others again. The next call of `decode` gets that token, and the `state` that this
# call returned.
#
# ### Exercise: greedy decoding from a model
#
# Put the model in eval mode, and work under `torch.no_grad()`. Make each new tensor with
# `device=source.device`, so that your function works on a GPU too.


# %% tags=["exercise"]
def greedy_decode(model, source, limit):
    """Translate one source (1, S). Return a list of up to `limit` ids, as `greedy` does."""
    raise NotImplementedError


check(greedy_decode)

# %% [markdown]
# With that, you have a translator. `data.target.decode` turns ids into tokens, and joins them
# into a sentence.

# %%
greedy_decode = yours(greedy_decode)


def translate(sentence):
    return data.target.decode(greedy_decode(model, source_of(sentence), limit=60))


lesson.show_translations(data, {"your model": translate})

# %% [markdown]
# Compare the lines of glosses. The model's sentences are mostly well formed, and they tend to
# begin well, with the right person and the right time. The shortest may be right throughout. What
# goes wrong is the details: the hat, London and the camera are liable to vanish, and something
# plausible is put in their place. The decoder is a good language model with a hazy memory of the
# source. Try some sentences of your own, with `translate("...")`.
#
# ## How good is it?
#
# We need a number. **BLEU** measures how many runs of one to four tokens a translation shares
# with a person's **reference** translation, on a scale from 0 to 100. **chrF** does much the same
# with characters. Lesson 07 builds BLEU and shows its faults. For now, higher is better, and even
# a perfect translator would score far below 100 on real text, because a sentence has many right
# translations.
#
# **Predict, then run.** Will BLEU be the same for short sentences and long ones?
#
# <details>
# <summary>Answer</summary>
#
# On real text it falls with length. One suspect is the context, which has the same 128 numbers
# for twenty words as for three.
#
# </details>

# %%
result = lesson.evaluate(translate, data, data.pairs.test)
print(result)
plots.bleu_by_length({"encoder-decoder": result})

groups = list(result.by_length().values())
short, long = groups[0].bleu, groups[-1].bleu
lesson.conclude(
    long < 0.8 * short,
    f"BLEU falls from {short:.1f} on the shortest sentences to {long:.1f} on the longest.",
    f"Here length alone does not decide the score: BLEU is {short:.1f} on the shortest sentences, "
    f"and {long:.1f} on the longest.",
    certain=not data.corpus.synthetic,
)

# %% [markdown]
# The bars show how far each score might move with another sample of test sentences. On Tatoeba
# the fall is much larger than the bars. (On the phrasebook there may be no fall, since its long
# sentences are full of set phrases that are easy to guess.)
#
# It is tempting to blame the single vector, but this plot cannot convict it. Long sentences also
# have rarer words and harder grammar, and more ways of being right. To test the vector we need a
# task in which *only* the length changes.
#
# ## How much fits into one vector?
#
# So let the "translation" of a row of random letters be the same row. There is no grammar and
# there are no rare words, and no letter helps to guess another. All that the model has to do is
# to get the letters through the context. We train your model on that, at two widths.

# %%
letters = prepare(copying())
print(*(f"{pair.source}  →  {pair.target}" for pair in letters.pairs.train[:2]), sep="\n")

copied = {}
for width in (32, 128):
    torch.manual_seed(lesson.seed)
    copier = ClassicEncoderDecoder(
        len(letters.source.vocabulary), len(letters.target.vocabulary), width
    )
    batches = progress(letters.loader("train", 1000, lesson.seed))
    train_translator(copier.to(device), batches, masked_loss, 4, 0.01)
    copied[f"width {width}"] = lesson.translator(copier, letters).evaluate(letters.pairs.test)

plots.bleu_by_length(copied, edges=(6, 9, 12))
narrow, wide = ([group.bleu for group in r.by_length((6, 9, 12)).values()] for r in copied.values())
lesson.conclude(
    wide[-1] < 0.6 * wide[0] and narrow[-1] < wide[-1],
    f"Merely copying, BLEU falls from {wide[0]:.0f} to {wide[-1]:.0f} as the rows grow, and to "
    f"{narrow[-1]:.0f} with a quarter of the width.",
    f"Here copying does not fail with length as expected: {wide[0]:.0f}, then {wide[-1]:.0f}.",
)

# %% [markdown]
# (`lesson.translator` wraps your model in the course's own greedy decoder, which does what yours
# does for many sentences at once.)
#
# Here a perfect score of 100 is possible, and a child could get it. The model does well on short
# rows and then fails, more and more as they grow. A wider vector lifts the curve, and it still
# falls. Longer training would lift it too. But however it is trained, the model must squeeze
# every sentence into a space of one fixed size before it writes a single token. This is known as
# the **bottleneck**.
#
# ## Recap
#
# - A translator is a language model that is also given the source. The encoder's last state is
#   the context.
# - `encode`, `decode` and `project` divide the work, so that one model can be trained on whole
#   sentences and used a token at a time.
# - In training the decoder reads the true tokens. In use it reads its own, until EOS or a limit.
# - Padding must be kept out of the context and out of the loss.
# - The loop is `zero_grad`, loss, `backward`, clip, `step`, with a rate that falls.
#
# **What is still wrong.** The encoder made a vector for every source token, and we threw away all
# but the last. A person who was copying those letters would not learn the row by heart. They
# would glance back at it. In [lesson 06](06_attention.ipynb), so does the model. Keep this
# notebook to hand, because you will start from the class that you wrote here.
#
# **Sources.** Sutskever, Vinyals and Le, *Sequence to sequence learning with neural networks*
# (2014), start the decoder from the encoder's last state. Cho and others, *Learning phrase
# representations using RNN encoder-decoder for statistical machine translation* (2014), give the
# context to every step. Cho and others, *On the properties of neural machine translation* (2014),
# measured the fall with length.
