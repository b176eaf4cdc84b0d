"""Pictures of the course's own models."""

from collections.abc import Mapping

from matplotlib.axes import Axes
from matplotlib.text import Text

from wordbyword.teaching.plots import PALETTE, new_axes

SOURCE, TARGET, LOOK, PLAIN = "#cfe5f3", "#f9dcc4", "#c9ecdf", "#eeeeee"


class _Canvas:
    """Boxes with text in them, and arrows that stop at the boxes' edges."""

    def __init__(self, width: float, height: float) -> None:
        self.axes: Axes = new_axes((width, height), xlim=(0, width), ylim=(0, height))
        self.axes.set_axis_off()

    def box(self, x: float, y: float, text: str, colour: str | None = None, size: int = 9) -> Text:
        frame = {
            "boxstyle": "round,pad=0.4",
            "fc": colour or "none",
            "ec": "#555" if colour else "none",
        }
        return self.axes.text(x, y, text, ha="center", va="center", size=size, bbox=frame)

    def arrows(self, *boxes: Text, colour: str = "#555", bend: float = 0, width: float = 1) -> None:
        for start, end in zip(boxes, boxes[1:]):
            style = {
                "arrowstyle": "-|>", "color": colour, "lw": width,
                "connectionstyle": f"arc3,rad={bend}",
                "patchA": start.get_bbox_patch(), "patchB": end.get_bbox_patch(),
            }  # fmt: skip
            self.axes.annotate(
                "", end.get_position(), start.get_position(), arrowprops=style, zorder=4
            )


def bigram_network() -> None:
    canvas = _Canvas(8, 1.7)
    stages = [
        "one-hot $x$\nV numbers",
        "hidden $h$\nD numbers",
        "logits $z$\nV numbers",
        "$p$\nV probabilities",
    ]
    boxes = [canvas.box(0.7 + 2.15 * i, 0.95, text, SOURCE) for i, text in enumerate(stages)]
    canvas.arrows(*boxes)
    for i, step in enumerate([r"$\tanh(xW_1)$", "$hW_2$", "softmax"]):
        canvas.box(1.75 + 2.13 * i, 1.15, step)
    canvas.box(0.7, 0.3, "the word\njust read")
    canvas.box(7.15, 0.3, "the word\nthat comes next")


def recurrent_network() -> None:
    canvas = _Canvas(7, 2.6)
    words = ["<s>", "the", "cats", "sleep", "</s>"]
    cells = [canvas.box(0.4, 1.3, "$h_0 = 0$")]
    for t, (word, following) in enumerate(zip(words, words[1:]), 1):
        x = 0.3 + 1.5 * t
        cells.append(canvas.box(x, 1.3, f"GRU\n$h_{t}$", TARGET))
        canvas.arrows(
            canvas.box(x, 0.25, word), cells[-1], canvas.box(x, 2.35, f"P({following} | …)")
        )
    canvas.arrows(*cells)


def encoder_decoder(attention: bool = False) -> None:
    canvas = _Canvas(9, 4.2)
    states = []
    for s, word in enumerate(["i", "like", "tea", "</s>"], 1):
        states.append(canvas.box(s - 0.5, 1.1, f"GRU\n$m_{s}$", SOURCE))
        canvas.arrows(canvas.box(s - 0.5, 0.25, word), states[-1])
    canvas.arrows(*states, bend=0.3)
    canvas.arrows(*states[::-1], bend=0.3)

    tokens = ["<s>", "我 wǒ", "喜 xǐ", "欢 huān", "茶 chá", "</s>"]
    cells, mixers = [], []
    for t, (token, following) in enumerate(zip(tokens, tokens[1:]), 1):
        x = 4.2 + 0.88 * t
        cells.append(canvas.box(x, 1.1, f"GRU\n$h_{t}$", TARGET))
        mixers.append(canvas.box(x, 3.1, "mix", TARGET))
        canvas.arrows(
            canvas.box(x, 0.25, token), cells[-1], mixers[-1], canvas.box(x, 3.9, following)
        )
    canvas.arrows(*cells)
    if attention:
        context = canvas.box(2, 2.6, "context $c_4$\nweighted average", LOOK)
        for state, weight in zip(states, [0.5, 0.5, 3.5, 0.5]):
            canvas.arrows(state, context, colour=PALETTE[2], width=weight)
        canvas.arrows(cells[3], context, colour=PALETTE[1], bend=0.12)
        canvas.arrows(context, mixers[3], colour=PALETTE[2], bend=-0.2, width=1.5)
        canvas.box(4.1, 2.25, "$h_4$ asks")
        canvas.box(1.8, 3.7, "Drawn for one step.\nEvery step makes its own context.")
    else:
        context = canvas.box(2, 2.6, "context $c$\nplain average", LOOK)
        for state in states:
            canvas.arrows(state, context, colour=PALETTE[2])
        canvas.arrows(context, cells[0], colour=PALETTE[2], bend=-0.15)
        for mixer in mixers:
            canvas.arrows(context, mixer, colour=PALETTE[2], bend=0.2)
        canvas.box(1.8, 3.7, "The same $c$ starts the decoder\nand goes to every step.")


def transformer() -> None:
    canvas = _Canvas(6.6, 4.6)
    left = [
        ("source tokens", None), ("embedding + position", PLAIN), ("self-attention", SOURCE),
        ("feed-forward", SOURCE),
    ]  # fmt: skip
    right = [
        ("target tokens so far", None), ("embedding + position", PLAIN),
        ("self-attention,\ncausal mask", TARGET), ("attention to the source", LOOK),
        ("feed-forward", TARGET), ("logits for the next token", None),
    ]  # fmt: skip
    encoder = [canvas.box(1.3, 0.25 + 0.8 * i, *part) for i, part in enumerate(left)]
    decoder = [canvas.box(5.2, 0.25 + 0.8 * i, *part) for i, part in enumerate(right)]
    canvas.arrows(*encoder)
    canvas.arrows(*decoder)
    canvas.arrows(encoder[-1], decoder[3], colour=PALETTE[2])
    canvas.box(3.1, 2.85, "keys and values")
    canvas.box(
        1.7,
        3.85,
        "Each coloured box computes\nx + f(LayerNorm(x)).\nThey repeat once for each layer.",
    )


def search_tree(steps: Mapping[tuple[str, ...], tuple[float, bool]]) -> None:
    """Every beginning that a search scored, with its probability; those it kept are filled."""
    paths = sorted(steps, key=lambda path: [-steps[path[: i + 1]][0] for i in range(len(path))])
    leaves = [path for path in paths if not any(other[:-1] == path for other in paths)]
    canvas = _Canvas(1.2 + 1.6 * max(map(len, paths)), 0.42 * len(leaves))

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
