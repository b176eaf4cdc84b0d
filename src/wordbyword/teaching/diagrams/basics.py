"""Arrays, the bigram network, and how anything is trained."""

from wordbyword.teaching.diagrams.canvas import (
    BLUE,
    LOOK,
    PLAIN,
    RED,
    SOURCE,
    TARGET,
    Canvas,
)


def broadcasting() -> None:
    alt_text = (
        "Two sums of a 2 by 3 table. A row of shape (3,) is repeated downwards to fit it, and a "
        "column of shape (2, 1) is repeated across."
    )
    canvas, table = Canvas(7.4, 2.9, alt_text), [[1, 2, 3], [4, 5, 6]]
    row, column = [[10, 20, 30]] * 2, [[10] * 3, [20] * 3]
    for top, other, axis, shape in [(2.8, row, 0, "(3,)"), (1.35, column, 1, "(2, 1)")]:
        total = [[a + b for a, b in zip(*rows)] for rows in zip(table, other)]
        canvas.grid(0.2, top, table, lambda i, j: SOURCE)
        canvas.grid(1.9, top, other, lambda *at, axis=axis: "white" if at[axis] else TARGET)
        canvas.grid(3.6, top, total, lambda i, j: LOOK)
        for x, sign in [(1.6, "+"), (3.3, "=")]:
            canvas.box(x, top - 0.36, sign, size=13)
        for x, label in [(0.74, "(2, 3)"), (2.44, shape), (4.14, "(2, 3)")]:
            canvas.box(x, top - 0.92, label)
    canvas.box(6.1, 2.44, "A row is repeated downwards.")
    canvas.box(6.1, 0.99, "A column is repeated across.")


def matrix_product() -> None:
    alt_text = (
        "A 2 by 3 matrix times a 3 by 2 one gives a 2 by 2 one. Row 0, which is 1, 2, 3, meets "
        "column 1, which is 4, 5, 1, and gives 17."
    )
    canvas = Canvas(7.4, 1.7, alt_text)
    canvas.grid(0.2, 1.4, [[1, 2, 3], [0, 1, 0]], lambda i, j: "white" if i else SOURCE)
    canvas.grid(1.9, 1.58, [[1, 4], [0, 5], [2, 1]], lambda i, j: TARGET if j else "white")
    canvas.grid(3.25, 1.4, [[7, 17], [0, 5]], lambda i, j: LOOK if (i, j) == (0, 1) else "white")
    for x, sign in [(1.6, "@"), (2.93, "=")]:
        canvas.box(x, 1.04, sign, size=13)
    for x, label in [(0.74, "(2, 3)"), (2.26, "(3, 2)"), (3.61, "(2, 2)")]:
        canvas.box(x, 0.25, label)
    canvas.box(5.7, 1.04, "Row 0 meets column 1:\n1·4 + 2·5 + 3·1 = 17")


def bigram_network() -> None:
    alt_text = (
        "Four boxes in a row. The one-hot vector of the word just read becomes a hidden vector by "
        "W1 and tanh, then logits by W2, then the next word's probabilities by softmax."
    )
    canvas = Canvas(8, 1.7, alt_text)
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


def autograd() -> None:
    alt_text = (
        "Forward, w = 3 gives a = 6, d = 2 and a loss of 4. Backward, the slope starts as 1 at "
        "the loss, and becomes 4 at d, 4 at a and 8 at w."
    )
    canvas = Canvas(7.6, 2.2, alt_text)
    values = ["w = 3", "a = 6", "d = 2", "loss = 4"]
    slopes = ["w.grad = 8", "∂loss/∂a = 4", "∂loss/∂d = 4", "∂loss/∂loss = 1"]
    forward = [canvas.box(1.5 + 1.8 * i, 1.6, text, SOURCE) for i, text in enumerate(values)]
    backward = [canvas.box(1.5 + 1.8 * i, 0.5, text, TARGET) for i, text in enumerate(slopes)]
    canvas.arrows(*forward, colour=BLUE)
    canvas.arrows(*backward[::-1], colour=RED)
    for i, (step, slope) in enumerate(
        [("a = 2w", "× 2"), ("d = a − 4", "× 1"), ("loss = d²", "× 2d")]
    ):
        canvas.box(2.4 + 1.8 * i, 1.85, step)
        canvas.box(2.4 + 1.8 * i, 0.75, slope)
    canvas.box(0.4, 1.6, "forward")
    canvas.box(0.4, 0.5, "backward")


def training_loop() -> None:
    alt_text = (
        "A loop of five steps: forget the old gradients, predict, measure the error, find the "
        "gradients, and move the weights. Then it takes the next batch."
    )
    canvas = Canvas(8, 2.2, alt_text)
    steps = [
        ("optimizer.zero_grad()", "forget the old\ngradients"),
        ("model(inputs)", "predict"),
        ("loss", "measure\nthe error"),
        ("loss.backward()", "find the\ngradients"),
        ("optimizer.step()", "move the\nweights"),
    ]
    boxes = []
    for x, (code, meaning) in zip([0.9, 2.7, 4.0, 5.4, 7.2], steps):
        boxes.append(canvas.box(x, 0.85, code, SOURCE))
        canvas.box(x, 0.35, meaning)
    canvas.arrows(*boxes)
    canvas.arrows(boxes[-1], canvas.box(4, 1.85, "take the next batch", PLAIN), boxes[0], bend=0.15)
