"""The classic translators, and how they are trained and searched."""

from collections.abc import Mapping

from matplotlib.text import Text

from wordbyword.teaching.diagrams.canvas import (
    GREEN,
    LOOK,
    PLAIN,
    RED,
    SOURCE,
    TARGET,
    Canvas,
)
from wordbyword.teaching.edition import say

_TEA = ["<s>", "我 wǒ", "喜 xǐ", "欢 huan", "茶 chá", "</s>"]


def encoder_decoder(attention: bool = False) -> None:
    alt_text = (
        "An encoder reads 'i like tea' a word at a time. Its last state starts a decoder, which "
        "writes the Chinese a character at a time."
    )
    asks = "The decoder's fourth state asks for a context, which comes mostly from 'tea'."
    ending = asks if attention else "That same state is the context of every output."
    canvas = Canvas(9, 4.3, f"{say(alt_text)} {say(ending)}")
    states = []
    for s, word in enumerate(["i", "like", "tea", "</s>"], 1):
        states.append(canvas.box(0.95 * s - 0.5, 1.3, f"GRU\n$m_{s}$", SOURCE))
        canvas.arrows(canvas.box(0.95 * s - 0.5, 0.5, word), states[-1])
    cells, outputs = [], []
    for t, (token, following) in enumerate(zip(_TEA, _TEA[1:]), 1):
        x = 4.2 + 0.88 * t
        cells.append(canvas.box(x, 1.3, f"GRU\n$h_{t}$", TARGET))
        outputs.append(canvas.box(x, 3.3, "output", TARGET))
        canvas.arrows(
            canvas.box(x, 0.5, token), cells[-1], outputs[-1], canvas.box(x, 4.1, following)
        )
    canvas.arrows(*states, *cells)
    canvas.box(1.9, 0.1, "the encoder reads the source", size=10)
    canvas.box(6.8, 0.1, "the decoder reads the target so far", size=10)
    canvas.box(4.2, 1.5, "$h_0 = m_4$")
    if attention:
        context = canvas.box(2.35, 2.8, "context $c_4$\na weighted average", LOOK)
        for state, weight in zip(states, [0.5, 0.5, 3.5, 0.5]):
            canvas.arrows(state, context, colour=GREEN, width=weight)
        canvas.arrows(cells[3], context, colour=RED, bend=0.12)
        canvas.arrows(context, outputs[3], colour=GREEN, bend=-0.28, width=1.5)
        canvas.box(4.2, 2.4, "$h_4$ asks")
        canvas.box(1.9, 3.8, "Drawn for one step.\nEvery step makes its own context.")
    else:
        context = canvas.box(3.3, 2.5, "context\n$c = m_4$", LOOK)
        canvas.arrows(states[-1], context, colour=GREEN)
        for output in outputs:
            canvas.arrows(context, output, colour=GREEN, bend=0.18)
        canvas.box(
            1.4, 3.1, "The encoder's last state\nstarts the decoder, and\ngoes to every output."
        )


def teacher_forcing() -> None:
    """In English, so that the slip can be read."""
    alt_text = (
        "A decoder wrongly writes 'love' for 'like'. In training it still reads the true 'like' "
        "next, and goes on to 'tea'. In translating it reads its own 'love', and goes on to "
        "'you'."
    )
    canvas = Canvas(9, 2.9, alt_text)
    panels = [
        (0.6, "Training: it reads the true tokens", "<s> i like tea", "i love tea </s>"),
        (5.4, "Translating: it reads its own", "<s> i love you", "i love you </s>"),
    ]
    for left, title, reads, writes in panels:
        canvas.box(left + 1.5, 2.75, title, size=10)
        read, cells, written = (
            [canvas.box(left + t, y, text, colour) for t, text in enumerate(texts.split())]
            for y, texts, colour in [
                (0.3, reads, SOURCE),
                (1.25, "GRU " * 4, TARGET),
                (2.2, writes, PLAIN),
            ]
        )
        written[1].set_color(RED)
        canvas.arrows(*cells)
        for column in zip(read, cells, written):
            canvas.arrows(*column)
    for choice, next_input in zip(written, read[1:]):
        canvas.arrows(choice, next_input, colour=GREEN, width=1.5)


def search_tree(steps: Mapping[tuple[str, ...], tuple[float, bool]]) -> None:
    """Every beginning that a search scored, with its probability; those it kept are filled."""
    paths = sorted(steps, key=lambda path: [-steps[path[: i + 1]][0] for i in range(len(path))])
    leaves = [path for path in paths if not any(other[:-1] == path for other in paths)]
    filled = (f"{' '.join(path)}, {steps[path][0]:.2f}" for path in paths if steps[path][1])
    alt_text = f"A tree of {len(paths)} beginnings. The search kept: {'; '.join(filled)}."
    canvas = Canvas(1.2 + 1.6 * max(map(len, paths)), 0.42 * len(leaves), alt_text)

    def height(path: tuple[str, ...]) -> float:
        below = [i for i, leaf in enumerate(leaves) if leaf[: len(path)] == path]
        return 0.42 * (len(leaves) - 0.5 - sum(below) / len(below))

    boxes: dict[tuple[str, ...], Text] = {(): canvas.box(0.3, height(()), "<s>", TARGET)}
    for path in paths:
        probability, kept = steps[path]
        label = f"{path[-1]}  {probability:.2f}"
        boxes[path] = canvas.box(
            0.3 + 1.6 * len(path), height(path), label, TARGET if kept else None
        )
        canvas.arrows(boxes[path[:-1]], boxes[path], colour="#555" if kept else "#bbb")
