"""The parts of the Transformer."""

from wordbyword.teaching.diagrams.canvas import (
    GREEN,
    LOOK,
    PLAIN,
    RED,
    SOURCE,
    TARGET,
    Canvas,
)


def heads() -> None:
    alt_text = (
        "A table of three words by four numbers is cut into two heads of two columns. Each head "
        "attends by itself. The results are joined again, and multiplied by the output matrix."
    )
    canvas, colours = Canvas(8.4, 3.1, alt_text), [SOURCE, TARGET]
    numbers = [[4 * row + column for column in range(4)] for row in range(3)]
    canvas.grid(0.6, 2.2, numbers, lambda i, j: colours[j // 2])
    for i, word in enumerate(["the", "red", "hat"]):
        canvas.box(0.3, 2.02 - 0.36 * i, word)
    canvas.box(1.3, 0.8, "queries (T, D);\nkeys and values alike")
    start, end = canvas.box(2.15, 1.66, ""), canvas.box(5.75, 1.66, "")
    for head, top in enumerate([3.0, 1.4]):
        part = [row[2 * head : 2 * head + 2] for row in numbers]
        canvas.grid(2.9, top, part, lambda i, j, head=head: colours[head])  # type: ignore[misc]
        canvas.box(3.26, top - 1.25, f"head {head}")
        canvas.arrows(start, canvas.box(2.85, top - 0.54, ""))
        attend = canvas.box(4.7, top - 0.54, "scores, softmax,\nweighted average", colours[head])
        canvas.arrows(canvas.box(3.65, top - 0.54, ""), attend, end)
    canvas.grid(5.8, 2.2, [[""] * 4] * 3, lambda i, j: colours[j // 2])
    canvas.box(6.5, 0.8, "joined again (T, D)")
    canvas.arrows(canvas.box(7.25, 1.66, ""), canvas.box(8.05, 1.66, "$W_o$", PLAIN))


def masks() -> None:
    alt_text = (
        "Three grids of who may look at whom. The source sees all of the source but its padding. "
        "A target token sees itself and earlier ones, a triangle. The target sees all of the "
        "source but its padding."
    )
    canvas = Canvas(9, 2.9, alt_text)
    source, target = ["i", "ran", "</s>", "<pad>"], ["<s>", "我 wǒ", "跑 pǎo", "了 le"]
    panels = [
        ("encoder: source looks at source", source, source, [3, 3, 3, 3]),
        ("decoder: target looks at target", target, target, [1, 2, 3, 4]),
        ("decoder: target looks at source", target, source, [3, 3, 3, 3]),
    ]
    for panel, (title, rows, columns, allowed) in enumerate(panels):
        left = 0.75 + 3 * panel
        signs = [["✓" * (j < allowed[i]) for j in range(4)] for i in range(4)]
        canvas.grid(left, 2.2, signs, lambda i, j, s=signs: LOOK if s[i][j] else "white", 0.5)  # type: ignore[misc]
        canvas.box(left + 0.8, 2.75, title, size=10)
        for i, (row, column) in enumerate(zip(rows, columns)):
            canvas.box(left - 0.3, 1.95 - 0.5 * i, row)
            canvas.box(left + 0.25 + 0.5 * i, 2.35, column)


def residual_path() -> None:
    alt_text = (
        "x goes straight along the top. Two branches leave it and are added back: LayerNorm, "
        "self-attention and dropout; then LayerNorm, feed-forward and dropout."
    )
    canvas = Canvas(8.4, 2.1, alt_text)
    road = [canvas.box(0.3, 1.6, "x", SOURCE)]
    for left, part in [(1.0, "self-attention"), (4.6, "feed-forward")]:
        add = canvas.box(left + 2.7, 1.6, "+", PLAIN)
        steps = [(0, "LayerNorm", PLAIN), (1.35, part, TARGET), (2.7, "dropout", PLAIN)]
        canvas.arrows(road[-1], *(canvas.box(left + x, 0.4, *step) for x, *step in steps), add)  # type: ignore[arg-type]
        road.append(add)
    canvas.arrows(*road, canvas.box(8.1, 1.6, "x", SOURCE), colour=RED, width=2.5)
    canvas.box(2, 1.85, "x goes straight through")


def transformer() -> None:
    alt_text = (
        "Two stacks. The encoder has embedding and position, self-attention, feed-forward and "
        "LayerNorm. The decoder has embedding and position, masked self-attention, cross-"
        "attention, feed-forward and the output layer. The encoder gives cross-attention its keys "
        "and values."
    )
    canvas = Canvas(6.6, 5.4, alt_text)
    left = [
        ("source tokens", None), ("embedding + position", PLAIN), ("self-attention", SOURCE),
        ("feed-forward", SOURCE), ("LayerNorm:\nthe memory", PLAIN),
    ]  # fmt: skip
    right = [
        ("target tokens so far", None), ("embedding + position", PLAIN),
        ("self-attention,\ncausal mask", TARGET), ("cross-attention", LOOK),
        ("feed-forward", TARGET), ("LayerNorm, output layer", PLAIN),
        ("logits for the next token", None),
    ]  # fmt: skip
    encoder = [canvas.box(1.3, 0.25 + 0.8 * i, *part) for i, part in enumerate(left)]
    decoder = [canvas.box(5.2, 0.25 + 0.8 * i, *part) for i, part in enumerate(right)]
    canvas.arrows(*encoder)
    canvas.arrows(*decoder)
    canvas.arrows(encoder[-1], decoder[3], colour=GREEN)
    canvas.box(3.4, 3.35, "keys and values")
    canvas.box(
        1.7,
        4.7,
        "Each coloured box computes\nx + part(LayerNorm(x)).\nThey repeat once for each layer.",
    )
