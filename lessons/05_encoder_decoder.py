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
# Lesson 03's language model folded all that it had read into one vector. So let one network,
# the **encoder**, read the source and hand over a vector. Let a second, the **decoder**, be a
# language model of the target that is given this vector as a hint. Train both together, and the
# hint must come to carry the meaning. You will be able to
#
# - follow a batch through an encoder-decoder, shape by shape;
# - train it with teacher forcing and a masked loss, and read its curves;
# - translate with no target to read, score the result, and see where the idea breaks.
#
# The lesson runs in about a minute. In the settings, a **preset** fixes a model's size and how
# long it trains: `quick` takes seconds, `lesson` about half a minute, and `best` many minutes.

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
import torch
from torch.nn import functional as F

from wordbyword.models.tuned_gru import DecoderLayer, Encoder, EncoderDecoder
from wordbyword.special_tokens import EOS, PAD, SOS
from wordbyword.teaching import check, diagrams, hint, plots, show_source, solution, table, yours
from wordbyword.text.batches import pad, shift
from wordbyword.training.step import train_step

torch.manual_seed(lesson.seed)
data = lesson.data()

# %% [markdown]
# ## The idea
#
# A translator is a language model with one more thing to the right of the bar:
#
# $$
# P(\text{target} \mid \text{source}) = \prod_{t=1}^{T} P(w_t \mid w_1, \dots, w_{t-1},
# \text{source})
# $$
#
# Each of our translators has three methods: `encode` reads the source into a first state, `decode`
# reads target tokens from a state, and `project` turns what it finds into logits.
#
# Here it is translating "I like tea" into 我喜欢茶 (*wǒ xǐhuān chá*: I · like · tea).

# %%
diagrams.encoder_decoder()

# %% [markdown]
# ## The encoder
#
# The encoder makes a vector $m_s$ for each source position $s$. Together we call them the
# **memory**. It is **bidirectional**: one GRU reads from the left and another from the right,
# each filling half of the vector, so that $m_s$ describes word $s$ in the light of the whole
# sentence. The word's own embedding is added back in. Such a shortcut round a layer is called a
# **residual connection**.

# %%
show_source(Encoder)

# %% [markdown]
# The GRU that reads from the left meets padding only after the real words, where it can do no
# harm. The other is the danger.
#
# ### Bug hunt: reading backwards


# %% tags=["exercise"]
def reverse_sentences(ids):
    """Reverse each sentence of a padded batch (B, S), for the GRU that reads from the right."""
    return ids.flip(1)


check(reverse_sentences)

# %% [markdown]
# The one vector that is handed over, the **context** $c$, is the average of the memory. If a
# sentence's vectors are $(1, 0)$, $(3, 2)$ and $(2, 4)$, then $c = (2, 2)$, whatever padding
# follows them.
#
# $$
# c = \frac{1}{S} \sum_{s=1}^{S} m_s
# $$
#
# (The first encoder-decoders handed over the last state. The average treats early and late
# words alike, and it will make lesson 06 a very small change.)
#
# ### Exercise: an average that ignores padding


# %% tags=["exercise"]
def summarise(memory, mask):
    """Average memory (B, S, D) over the positions where mask (B, S) is True: (B, D)."""
    raise NotImplementedError


check(summarise)

# %% [markdown]
# ## The decoder
#
# The decoder's first state is made from $c$. At each step its GRU reads the token before, and
# the new state is mixed with $c$ again, so that the source cannot fade. With $[h; c]$ for two
# vectors laid end to end, and $E$ for the target embedding table:
#
# $$
# h_0 = \tanh(c \, W_0) \qquad h_t = \text{GRU}(x_t, h_{t-1}) \qquad z_t =
# \text{LayerNorm}([h_t; c] \, W) \, E^\top
# $$

# %%
show_source(DecoderLayer, EncoderDecoder.summarise, EncoderDecoder.decode)

# %% [markdown]
# **Predict, then run.** A batch has 2 sources of up to 3 words, and targets of up to 4 tokens.
# The source vocabulary has 20 tokens, the target's has 30, and the width is 8. What shape are
# the logits?
#
# <details>
# <summary>Answer</summary>
#
# (2, 5, 30). There is one prediction for each target token and one for EOS, and each scores the
# whole *target* vocabulary. The source's length has vanished: that is the single vector at
# work.
#
# </details>

# %%
tiny = EncoderDecoder(source_size=20, target_size=30, width=8)
source, target_out = pad([[5, 6, 7], [8]]), pad([[10, 11, 12, 13], [14, 15]])
logits = tiny(source, shift(target_out))

tensors = {
    "source": source,
    "memory": tiny.encoder(source)[0],
    "summary": tiny.encode(source)["summary"],
    "logits": logits,
}
table(["tensor", "shape"], [(name, tuple(tensor.shape)) for name, tensor in tensors.items()])

# %% [markdown]
# ### Bug hunt: the output layer


# %% tags=["exercise"]
def output_shape(source_size, target_size, width):
    """The (inputs, outputs) of the layer that turns the decoder's features into logits."""
    return width, source_size


check(output_shape)

# %% [markdown]
# ## Training
#
# During training the decoder reads the *true* previous token, whatever it would have written
# itself. This is **teacher forcing**. One early slip then cannot spoil the lesson of every
# later step, and all the inputs are known beforehand, which makes training fast.
#
# The loss is lesson 01's, averaged over the $N$ real target tokens of the batch:
#
# $$
# L = -\frac{1}{N} \sum_{\text{real tokens}} \log P(w_t \mid w_1, \dots, w_{t-1}, \text{source})
# $$
#
# If two real tokens cost 1.2 and 0.4, and a PAD after them costs 0.0, the loss is 0.8, and not
# 0.53. Padding is very easy to predict, and counting it would flatter the model.
#
# **Packing, or ignoring padding in the loss?** You will meet both in other people's code, and
# they do different jobs. PyTorch's `pack_padded_sequence` keeps padding out of a recurrent
# layer's *states*; we get that by always reading the padding last. Masking keeps it out of the
# *loss*. You need both effects.
#
# ### Exercise: the masked loss
#
# `F.cross_entropy` takes logits (N, V) and targets (N,). Indexing a tensor with a boolean (B,
# T) mask keeps the True positions, and makes those two axes one.


# %% tags=["exercise"]
def masked_loss(logits, targets):
    """The mean of -log P over the targets (B, T) that are not PAD. logits is (B, T, V)."""
    raise NotImplementedError


check(masked_loss)

# %% [markdown]
# This is one step of the loop that trains every model in the course.

# %%
show_source(train_step)

# %% [markdown]
# `backward()` finds the gradients, and the optimiser's step moves the weights. It adds four refinements to lesson 02,
# none of which changes the idea:
#
# - **Clipping** shrinks a gradient that is too long, so that one explosion cannot wreck the
#   weights.
# - The learning rate **warms up** from zero, then falls back to zero by the last step.
# - **Weight decay** pulls every weight gently towards zero, against overfitting.
# - Embeddings move by Adam, and matrices by **Muon**, which evens out the step across a
#   matrix's directions much as Adam does across single weights.
#
# The built-in loss also uses **label smoothing**: it aims at 0.8 for the true token and spreads
# the rest evenly, which discourages overconfidence. First, a short run to see *your* loss train
# a real model.

# %%
trial = lesson.train(data, "encoder-decoder", preset="quick", steps=60, loss=yours(masked_loss))
first, last = trial.history.losses[0], trial.history.validation[-1][1]
lesson.conclude(
    last < first, f"The loss fell from {first:.1f} to {last:.1f}.", "The loss did not fall."
)

# %% [markdown]
# Now the full run. The **parameters** that it reports are all the weights, counted.

# %%
translator = lesson.train(data, "encoder-decoder")
plots.training_curves({"encoder-decoder": translator.history}, data.corpus.name)

# %% [markdown]
# **Why can validation loss sit below training loss?** The training curve averages over recent
# steps, when the model was worse, and any dropout is on while it is measured. **Why can it
# rise?** Because of overfitting, as in lesson 02: the model grows sure of the training set's
# wording, and pays heavily whenever a new sentence is worded otherwise. A gap between the
# curves is normal. A rising validation curve is a warning.
#
# ## Translating with no target
#
# In use, there is no true previous token to read. So the decoder reads *its own* last choice.
# It starts from SOS, takes the likeliest token each time, and stops at EOS. This is **greedy
# decoding**.
#
# ### Exercise: greedy decoding
#
# To keep it small, this decoder is a bigram table.


# %% tags=["exercise"]
def greedy(scores, limit):
    """Up to `limit` ids, with no SOS or EOS. scores[v] scores each token that could follow v."""
    raise NotImplementedError


check(greedy)

# %% [markdown]
# With a real model the only change is that a state is carried along too. Watch it write.

# %%
sentence = lesson.probes(data)[1].source
model, device = translator.model, translator.device

state = model.encode(pad([data.source.encode(sentence)], device))
token, steps = SOS, []
while token != EOS and len(steps) < 30:
    features, state, _ = model.decode(torch.tensor([[token]], device=device), state)
    probability, choice = model.project(features[0, 0]).softmax(dim=-1).max(dim=-1)
    steps.append((*data.target.vocabulary.decode([token, choice]), probability.item()))
    token = choice.item()

print(sentence)
table(["reads", "writes", "with probability"], steps)

# %%
lesson.show_translations(data, {"encoder-decoder": translator})

# %% [markdown]
# Compare the glosses. Look for sentences that have the right shape and the wrong details.
#
# ## How good is it?
#
# **BLEU** measures how many runs of one to four tokens a translation shares with a human's
# **reference** translation, from 0 to 100. **chrF** does much the same with characters. Lesson
# 07 builds BLEU and shows its faults. For now: higher is better, and even a perfect translator
# would score far below 100, because a sentence has many right translations.
#
# **Predict, then run.** Will BLEU be the same for short sentences and long ones?
#
# <details>
# <summary>Answer</summary>
#
# It falls with length. One suspect is the vector, which has the same size for three words as
# for twenty.
#
# </details>

# %%
result = translator.evaluate(data.pairs.test)
print(result)
plots.bleu_by_length({"encoder-decoder": result})

groups = list(result.by_length().values())
short, long = groups[0].bleu, groups[-1].bleu
lesson.conclude(
    long < short,
    f"BLEU falls from {short:.1f} on the shortest sentences to {long:.1f} on the longest.",
    f"Here BLEU does not fall with length: {short:.1f} on the shortest, {long:.1f} on the longest.",
)

# %% [markdown]
# The bars show how far each score might move with another sample of test sentences. Long
# sentences are harder for other reasons too, so this plot alone does not convict the single
# vector. For that we need a model that differs in nothing else.
#
# ## Recap
#
# - A translator is a language model that is also given the source.
# - In training it reads the true tokens; in use it reads its own.
# - Padding must be kept out of the states, the average and the loss.
#
# **What is still wrong.** The decoder gets the same summary at every step, whether it is
# writing the subject or the last noun. A person would glance back at the word in hand. In
# [lesson 06](06_attention.ipynb), so does the model.
#
# **Sources.** Sutskever, Vinyals and Le, *Sequence to sequence learning with neural networks*
# (2014). Cho and others, *On the properties of neural machine translation: encoder-decoder
# approaches* (2014), which measured the fall with length.
