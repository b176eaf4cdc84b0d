"""Decoding with a cache, translating by a prompt, and reading with a pretrained encoder."""

from wordbyword.teaching.diagrams.canvas import LOOK, PLAIN, SOURCE, TARGET, Canvas


def key_value_cache() -> None:
    alt_text = (
        "Two grids of four steps by four words. Without a cache, each step computes all the words "
        "so far. With one, it computes the newest word, and the earlier ones are kept."
    )
    canvas, words = Canvas(7.6, 2.9, alt_text), ["the", "red", "hat", "is"]
    for left, title, again in [
        (1.5, "reading everything again", True),
        (5.3, "with a cache", False),
    ]:
        cells = [
            ["new" if j == i or again and j < i else "kept" * (j < i) for j in range(4)]
            for i in range(4)
        ]
        colours = {"new": TARGET, "kept": LOOK, "": "white"}
        canvas.grid(left, 2.2, cells, lambda i, j, c=cells, k=colours: k[c[i][j]], 0.5)  # type: ignore[misc]
        canvas.box(left + 1, 2.75, title, size=10)
        for i, word in enumerate(words):
            canvas.box(left + 0.25 + 0.5 * i, 2.35, word)
            canvas.box(left - 0.4, 1.95 - 0.5 * i, f"step {i + 1}")


def prompt() -> None:
    alt_text = (
        "One GPT reads an English sentence and then its Chinese translation as a single row. It "
        "predicts each next Chinese token, and has no loss on the English prompt."
    )
    canvas = Canvas(7.6, 2.3, alt_text)
    read = ["i", "ran", "</s>", "<s>", "我 wǒ", "跑 pǎo", "了 le"]
    for i, token in enumerate(read):
        x = 1.5 + 0.9 * i
        canvas.arrows(
            canvas.box(x, 0.45, token, SOURCE if i < 3 else TARGET), canvas.box(x, 1.1, "")
        )
        if i >= 3:
            canvas.arrows(
                canvas.box(x, 1.3, ""), canvas.box(x, 2.0, [*read, "</s>"][i + 1], TARGET)
            )
    canvas.box(
        4.2, 1.2, "one GPT: each position sees itself and all to its left".center(105), PLAIN
    )
    canvas.box(0.5, 0.45, "reads")
    canvas.box(0.5, 2.0, "predicts")
    canvas.box(2.4, 2.0, "no loss on the prompt")


def pretrained_encoder() -> None:
    alt_text = (
        "Source pieces take two paths: through MiniLM and a linear layer, and through the "
        "translator's own embedding. The two are added, and go to the GRU encoder and then the "
        "decoder."
    )
    canvas = Canvas(8.6, 2.1, alt_text)
    source = canvas.box(0.5, 1.05, "source\npieces")
    add = canvas.box(5.2, 1.05, "+", PLAIN)
    minilm = canvas.box(2.1, 1.65, "MiniLM\n(pretrained)", LOOK)
    canvas.arrows(source, minilm, canvas.box(3.9, 1.65, "linear layer,\n384 → D", SOURCE), add)
    canvas.arrows(source, canvas.box(3.0, 0.45, "the translator's\nown embedding", SOURCE), add)
    encoder, decoder = (
        canvas.box(6.3, 1.05, "GRU\nencoder", SOURCE),
        canvas.box(7.8, 1.05, "decoder with\nattention", TARGET),
    )
    canvas.arrows(add, encoder, decoder)
