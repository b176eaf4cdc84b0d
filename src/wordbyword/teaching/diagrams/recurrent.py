"""Recurrent networks and their gates."""

from wordbyword.teaching.diagrams.canvas import (
    GREEN,
    LOOK,
    PLAIN,
    RED,
    SOURCE,
    TARGET,
    Canvas,
)


def recurrent_network() -> None:
    alt_text = (
        "Four cells in a chain, starting from a state of zeros. Each reads a word of 'the cats "
        "sleep' and the state before it, and gives probabilities for the next word."
    )
    canvas = Canvas(7, 2.6, alt_text)
    words = ["<s>", "the", "cats", "sleep", "</s>"]
    cells = [canvas.box(0.4, 1.3, "$h_0 = 0$")]
    for t, (word, following) in enumerate(zip(words, words[1:]), 1):
        x = 0.3 + 1.5 * t
        cells.append(canvas.box(x, 1.3, f"cell\n$h_{t}$", TARGET))
        canvas.arrows(
            canvas.box(x, 0.25, word), cells[-1], canvas.box(x, 2.35, f"P({following} | …)")
        )
    canvas.arrows(*cells)


def gru_cell() -> None:
    alt_text = (
        "The old state goes straight to the new one, multiplied only by the update gate u. A "
        "candidate is added to it, multiplied by 1 - u. The reset gate sets how much of the old "
        "state the candidate sees."
    )
    canvas = Canvas(8, 3.7, alt_text)
    old, new = (
        canvas.box(0.5, 3.2, "old state\n$h_{t-1}$", TARGET),
        canvas.box(7.5, 3.2, "new state\n$h_t$", TARGET),
    )
    keep, add = canvas.box(4.9, 3.2, "× $u$", PLAIN), canvas.box(6.3, 3.2, "+", PLAIN)
    canvas.arrows(old, keep, add, new, colour=RED, width=2.5)
    both = canvas.box(0.7, 0.4, "$x_t$ and $h_{t-1}$", SOURCE)
    reset, update = (
        canvas.box(1.9, 1.2, "reset gate $r$", LOOK),
        canvas.box(4.9, 0.4, "update gate $u$", LOOK),
    )
    consult, candidate = (
        canvas.box(1.9, 2.1, "$U_n$, then × $r$", PLAIN),
        canvas.box(3.5, 2.1, "candidate $n$\n(tanh)", TARGET),
    )
    admit = canvas.box(6.3, 2.1, "× $(1 - u)$", PLAIN)
    canvas.arrows(old, consult, candidate, admit, add)
    canvas.arrows(canvas.box(3.5, 1.2, "$x_t$", SOURCE), candidate)
    for path in [(both, reset, consult), (both, update, keep), (update, admit)]:
        canvas.arrows(*path, colour=GREEN)
    canvas.box(2.8, 3.42, "no matrix and no tanh on this road")


def lstm_cell() -> None:
    alt_text = (
        "The old cell is multiplied by the forget gate. The candidate, multiplied by the input "
        "gate, is added to make the new cell. Its tanh, multiplied by the output gate, is the new "
        "state."
    )
    canvas = Canvas(8, 3.4, alt_text)
    old, new = (
        canvas.box(0.5, 2.9, "old cell\n$c_{t-1}$", TARGET),
        canvas.box(7.5, 2.9, "new cell\n$c_t$", TARGET),
    )
    keep, add = canvas.box(1.9, 2.9, "× $f$", PLAIN), canvas.box(4.0, 2.9, "+", PLAIN)
    canvas.arrows(old, keep, add, new, colour=RED, width=2.5)
    admit, show = canvas.box(4.0, 2.1, "× $i$", PLAIN), canvas.box(6.3, 2.1, "tanh, × $o$", PLAIN)
    canvas.arrows(admit, add)
    canvas.arrows(new, show, canvas.box(7.5, 1.3, "new state\n$h_t$", TARGET))
    both = canvas.box(4.0, 0.3, "$x_t$ and $h_{t-1}$", SOURCE)
    canvas.arrows(both, canvas.box(3.3, 1.3, "candidate $n$", TARGET), admit)
    for x, name, to in [
        (1.9, "forget gate $f$", keep),
        (4.7, "input gate $i$", admit),
        (6.1, "output gate $o$", show),
    ]:
        canvas.arrows(both, canvas.box(x, 1.3, name, LOOK), to, colour=GREEN)
