# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 00 · The toolkit
#
# **What do I need first?**
#
# This course builds a translator from nothing, and it assumes only that you can write Python and
# remember some school calculus. Everything else that it needs fits into this one lesson: four
# things about arrays, and three pieces of mathematics. By the end you will be able to
#
# - read an array's shape, and predict the shape of a sum, a pick or a matrix product;
# - multiply probabilities, and say why a computer prefers to add their logarithms;
# - find the slope of a function of several variables, and use it to go downhill.
#
# The lesson runs in a few seconds. Click on a cell of code and press **Shift+Enter** to run it,
# and go through the cells in order. Lesson 01 says more about how notebooks work.

# %% tags=["settings"]
from wordbyword.teaching import Lesson

lesson = Lesson(seed=0)

# %%
import numpy as np

from wordbyword.teaching import check, diagrams, hint, plots, solution, yours
from wordbyword.teaching.exercises.toolkit import self_test

np.set_printoptions(precision=2, suppress=True)

# %% [markdown]
# ## May I skip it?
#
# Answer these in your head, and write the answers into the next cell. It tells you which sections
# you can leave out. If the questions mean nothing to you yet, that is what the lesson is for:
# read on, and come back at the end.
#
# 1. `a` has shape `(3, 4)`. What is the shape of `a.sum(axis=1)`? Write it as a tuple.
# 2. What is the shape of the sum of two arrays of shapes `(4, 1)` and `(3,)`?
# 3. `m` is `np.array([[10, 20, 30], [40, 50, 60]])`. What is `m[[0, 1], [2, 0]]`? Write it as a
#    list.
# 4. What is the shape of `x @ W`, if `x` is `(5, 2)` and `W` is `(2, 7)`?
# 5. $P(A) = 0.5$ and $P(B \mid A) = 0.2$. What is the probability that both happen?
# 6. $\log p = -2$. What is $\log(p^3)$?
# 7. $f(x, y) = x^2 y$. What is $\partial f / \partial x$ where $x = 2$ and $y = 3$?

# %%
self_test(None, None, None, None, None, None, None)

# %% [markdown]
# ## Arrays and axes
#
# **NumPy** is Python's library for numbers in bulk. Its **array** is a grid of numbers, all of
# one type. An array with one axis is a **vector**, and one with two is a **matrix**. Its
# **shape** gives its length along each axis, and most of your bugs in this course will be found
# by printing shapes.
#
# Here are the numbers of times that three words occur in two books. There is a row for each book
# and a column for each word.

# %%
counts = np.array([[6, 3, 1], [2, 2, 16]])
print(counts)
print("shape:", counts.shape)
print("doubled:", counts * 2, sep="\n")
print("above 2?", counts > 2, sep="\n")

# %% [markdown]
# The shape is (2, 3): **axis 0** runs down the two rows, and **axis 1** runs across the three
# columns. Arithmetic and comparisons act on every entry at once, and so do functions such as
# `np.sqrt`, `np.log` and `np.exp`. (Those in Python's own `math` module do not: they take only
# one number.) You write no loop, and it is perhaps a hundred times faster than if you had.
#
# `sum`, `mean` and `max` boil many numbers down to one. If you name an axis, they do so along
# that axis alone. The rule to remember is that **the axis you name is the one that disappears**.

# %%
print("all:          ", counts.sum())
print("along axis 0: ", counts.sum(axis=0), "a total for each word")
print("along axis 1: ", counts.sum(axis=1), "a total for each book")
print("argmax:       ", counts.argmax(axis=1), "where each book's largest count is")
print("share above 2:", (counts > 2).mean())
print("with keepdims:", counts.sum(axis=1, keepdims=True).shape)

# %% [markdown]
# Summing (2, 3) along axis 1 leaves (2,), which is how Python writes a tuple with one item.
# `argmax` gives the *place* of the largest entry and not its value. True counts as 1 and False as
# 0, so the mean of a comparison is the share of entries for which it holds. With `keepdims=True`
# the axis does not disappear, but stays with a length of 1, which the next section puts to use.
# You will often see `axis=-1`, which means the last axis, however many there are.
#
# Arrays may have more axes. Two sentences of five words, with four numbers for each word, make an
# array of shape (2, 5, 4). Do not try to picture it. Read it as "for each sentence, for each
# word, four numbers".
#
# ## Broadcasting
#
# What should happen when two arrays of different shapes are added? NumPy repeats the smaller one
# until it fits. This is called **broadcasting**.

# %%
diagrams.broadcasting()

# %% [markdown]
# In the top line, a vector of three numbers is added to each row. In the bottom line, a column of
# two numbers is added to each column. The white cells are the imagined copies.
#
# The rule is this. Write the two shapes one above the other, lined up **at the right**. In each
# position the lengths must be equal, or one of them must be 1 or missing, and that one is
# repeated. So (2, 3) fits (3,) and (2, 1), but it does not fit (2,), because the 2 lands under
# the 3.
#
# To move a vector into the position that you want, index it with `None`, which inserts a new axis
# of length 1.
#
# **Predict, then run.** `a` has shape (3,). What shapes do `a[:, None]` and `a[:, None] * a`
# have?
#
# <details>
# <summary>Answer</summary>
#
# `a[:, None]` keeps the old axis and adds a new one after it, so it is a column, (3, 1). Under
# (3, 1) goes (3,), and both are repeated: the product is (3, 3), and holds every entry times
# every other.
#
# </details>

# %%
a = np.array([1, 2, 3])
print(a[:, None].shape, a[None].shape)
print(a[:, None] * a)


# %% [markdown]
# That is the times table. Comparing everything with everything in this way is the heart of
# attention, in lesson 06.
#
# ### Exercise: shares of each row
#
# Replace the `raise` line with your own code, and run the cell. `check` tries your function on
# many inputs, and if it fails it shows you one and names the likely mistake. If you are stuck,
# run `hint("row_shares")` or `solution("row_shares")` in a new cell.


# %% tags=["exercise"]
def row_shares(counts):
    """Divide each entry of a matrix by the total of its own row."""
    raise NotImplementedError


check(row_shares)

# %% [markdown]
# ## Indexing
#
# Square brackets take one index for each axis, and `:` means "all of this axis". So far that is
# like Python's lists. What is new is that an index may itself be an array.

# %%
m = np.array([[10, 20, 30], [40, 50, 60], [70, 80, 90]])
print("one entry:   ", m[1, 2])
print("one row:     ", m[1])
print("last column: ", m[:, -1])
print("several rows:", m[[2, 0, 2]], sep="\n")
print("pairs:       ", m[[0, 1, 2], [2, 2, 0]])
print("by a mask:   ", m[m > 55])
print("arange(3):   ", np.arange(3))


# %% [markdown]
# The last three ways of indexing come back in every lesson.
#
# - **One array of indices** picks whole rows, in that order, repeats included. This is how a
#   model will look up a vector for each word of a sentence.
# - **Two arrays of indices** are read in pairs. Above, they picked the entries (0, 2), (1, 2) and
#   (2, 0).
# - **An array of True and False**, called a **mask**, keeps the entries where it is True.
#
# Any of these can also stand to the left of `=`. For instance, `m[[0, 1], [2, 2]] -= 1` takes 1
# from just those two entries. `np.arange(n)` is the array 0, 1, …, n − 1, and `len` of a matrix
# is its number of rows.
#
# ### Exercise: one entry from each row
#
# Soon a row will hold the probabilities of all possible next words, and we shall want the
# probability of the one that really came.


# %% tags=["exercise"]
def pick(matrix, columns):
    """A vector whose entry i is matrix[i, columns[i]]."""
    raise NotImplementedError


check(pick)

# %% [markdown]
# ## Matrix products
#
# The **dot product** of two vectors multiplies them entry by entry and adds up the results:
# $(1, 2, 3) \cdot (4, 5, 1) = 4 + 10 + 3 = 17$. It is large when the two are large in the same
# places, so it serves as a measure of how well they match. The square root of a vector's dot
# product with itself is its **norm**, which is its length as an arrow: $(3, 4)$ has a norm of 5.
#
# The **matrix product**, written `@`, takes the dot product of every row of one matrix with every
# column of another.

# %%
diagrams.matrix_product()

# %% [markdown]
# The blue row and the orange column make the green entry. A row must be as long as a column, so
# the shapes go $(N, I)$ `@` $(I, O)$ $\to$ $(N, O)$: the inner lengths must be equal, and they
# disappear. `W.T`, the **transpose** $W^\top$, swaps a matrix's rows and columns, which is often
# what makes two shapes fit. Take care not to write `*`, which multiplies entry by entry.
#
# Think of the left matrix as $N$ examples, each described by $I$ numbers. The right matrix is
# then a recipe for making $O$ new numbers out of each example, and every new number is a weighted
# sum of the old ones. A neural network is made of such recipes, called **layers**:
#
# $$
# y = \tanh(x W + b)
# $$
#
# The entries of $W$ are the layer's **weights**, and the vector $b$ is its **bias**. The function
# $\tanh$ bends the result.

# %%
a = np.linspace(-4, 4, 100)
plots.lines(
    {"tanh(a)": (a, np.tanh(a)), "its slope, 1 − tanh²(a)": (a, 1 - np.tanh(a) ** 2)}, xlabel="a"
)


# %% [markdown]
# Near zero $\tanh$ changes its input hardly at all, and far from zero it flattens out at −1 and
# 1, where its slope is almost nothing. Without some such bend, two layers in a row could do no
# more than one, because a weighted sum of weighted sums is just another weighted sum.
#
# ### Exercise: a layer


# %% tags=["exercise"]
def layer(x, W, b):
    """The outputs (N, O) for inputs x (N, I), weights W (I, O) and a bias b (O,)."""
    raise NotImplementedError


check(layer)

# %% [markdown]
# ## Probability
#
# A **distribution** gives each possible outcome a probability between 0 and 1, and these add up
# to 1. Dividing counts by their total makes one.
#
# The next cell does that with your `row_shares`. `yours` gives back your function if it passes
# its check, and otherwise ours, so that a lesson always runs to its end.

# %%
row_shares = yours(row_shares)
shares = row_shares(counts)
print(shares)

random = np.random.default_rng(lesson.seed)
print("twenty words drawn from the first book:", random.choice(3, size=20, p=shares[0]))

# %% [markdown]
# Each row is a distribution over the three words. It is a **conditional** one:
# $P(\text{word} \mid \text{book})$, read as "the probability of the word, *given* the book". Word
# 2 has probability 0.1 given the first book, and 0.8 given the second.
#
# The last line **samples** from the first row, so word 0 comes up most often. A generator that
# starts from the same **seed** draws the same numbers every time, which is how we make
# experiments repeatable.
#
# The probability that two things both happen is that of the first, times that of the second given
# the first:
#
# $$
# P(A \text{ and } B) = P(A) \cdot P(B \mid A)
# $$
#
# If a tenth of all sentences begin with "I", and a fifth of those go on with "am", then
# $0.1 \times 0.2 = 0.02$ of all sentences begin "I am". The rule extends to any number of words,
# with one more factor for each.
#
# ## Logarithms
#
# **Predict, then run.** A page has 400 words, and each has a probability of 0.01. What does the
# computer give as the probability of the page?
#
# <details>
# <summary>Answer</summary>
#
# Exactly 0. The true value, $10^{-800}$, is far below the smallest number that it can store,
# which is about $10^{-324}$. This is called **underflow**. Its opposite, **overflow**, gives
# `inf`.
#
# </details>

# %%
page = np.full(400, 0.01)
print(page.prod())
print("log of 1, 0.5, 0.01 and 1e-100:", np.log([1, 0.5, 0.01, 1e-100]))


# %% [markdown]
# The cure is to work with logarithms. In this course $\log$ is always the natural logarithm, the
# inverse of $e^x$, which NumPy calls `np.exp`. It turns products into sums:
#
# $$
# \log(a \cdot b) = \log a + \log b
# $$
#
# The output shows that a certain event has a log-probability of 0, and that anything less likely
# is negative. Even $10^{-100}$ becomes a comfortable −230. The logarithm also keeps order, so the
# likelier of two things always has the larger log-probability.
#
# ### Exercise: the log-probability of a page


# %% tags=["exercise"]
def log_probability(probabilities):
    """The logarithm of the product of an array of probabilities, however long it is."""
    raise NotImplementedError


check(log_probability)


# %% [markdown]
# ## Partial derivatives
#
# A derivative is a slope. It says how much a function's result changes when its input is nudged.
# If there are several inputs, we nudge one and hold the others still, and call that slope a
# **partial derivative**, written with $\partial$. To find it, treat every other variable as a
# constant. For $f(x, y) = x^2 y$,
#
# $$
# \frac{\partial f}{\partial x} = 2xy \qquad\qquad \frac{\partial f}{\partial y} = x^2
# $$
#
# You can always test such a formula by really nudging.


# %%
def f(x, y):
    return x**2 * y


nudge = 1e-6
print(f"by x: {(f(5 + nudge, 2) - f(5, 2)) / nudge:.3f}, and 2xy is {2 * 5 * 2}")
print(f"by y: {(f(5, 2 + nudge) - f(5, 2)) / nudge:.3f}, and x² is {5**2}")


# %% [markdown]
# The nudges agree with the formulas. The list of all a function's partial derivatives is called
# its **gradient**.
#
# When one function feeds another, their slopes multiply. This is the **chain rule**. If $u$ moves
# 3 times as fast as $w$, and $L$ moves 4 times as fast as $u$, then $L$ moves 12 times as fast as
# $w$:
#
# $$
# \frac{\partial L}{\partial w} = \frac{\partial L}{\partial u} \cdot \frac{\partial u}{\partial w}
# $$
#
# And if $w$ affects $L$ along several routes, the routes' contributions are added.
#
# ### Exercise: the slopes of an error
#
# A straight line predicts $wx + b$, where the truth is $y$. Its squared error is
# $L = (wx + b - y)^2$. Work out both slopes on paper, and write the formulas.


# %% tags=["exercise"]
def slopes(w, b, x, y):
    """The partial derivatives of L by w and by b, as a pair."""
    raise NotImplementedError


check(slopes)

# %% [markdown]
# Here is why we want slopes. If the error rises with $w$, then making $w$ a little smaller lowers
# the error. So we can *learn* $w$ and $b$ by taking many small steps against their slopes. Let us
# hide the line $y = 2x + 1$, and find it again from examples.

# %%
slopes = yours(slopes)
w, b, path = 0.0, 0.0, []
for x in random.normal(size=100):
    by_w, by_b = slopes(w, b, x, 2 * x + 1)
    w, b = w - 0.05 * by_w, b - 0.05 * by_b
    path.append((w, b))

steps, path = np.arange(1, 101), np.array(path)
plots.lines(
    {"w": (steps, path[:, 0]), "b": (steps, path[:, 1])}, xlabel="examples seen", ylabel="value"
)
lesson.conclude(
    abs(w - 2) + abs(b - 1) < 0.05,
    f"From examples alone, it found w = {w:.2f} and b = {b:.2f}.",
    f"It has not found the line yet: w = {w:.2f} and b = {b:.2f}.",
)

# %% [markdown]
# Both numbers start at zero, move in jerks because each step looks at only one example, and
# settle at the hidden values. This is **gradient descent**. Every network in this course learns
# in just this way, with a million numbers in place of two.
#
# ## Recap
#
# - The axis that you sum along disappears. Broadcasting lines shapes up at the right, and `None`
#   adds an axis.
# - An array of indices picks rows, two arrays pick entries, and a mask keeps what is True.
# - In a matrix product the inner lengths must match. A layer is a product, a bias and a bend.
# - Probabilities multiply, and their logarithms add.
# - Slopes multiply along a chain, and stepping against them lowers an error.
#
# [Lesson 01](01_counting_words.ipynb) puts the arrays and the probabilities to work on a million
# words of English.
#
# **Sources.** The [NumPy user guide](https://numpy.org/doc/stable/user/) has more on broadcasting
# and indexing.
