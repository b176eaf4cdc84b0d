"""The course's plots. Each draws on a white ground, so that it reads in any theme."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import cycle
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import torch
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from wordbyword.corpora.corpus import Alignment
from wordbyword.teaching.edition import say
from wordbyword.teaching.glossary import token_labels
from wordbyword.teaching.style import PALETTE, use_style
from wordbyword.training.bigram import moving_average
from wordbyword.training.loop import History
from wordbyword.translation.scoring import Evaluation, Interval
from wordbyword.translation.translator import Translator


def new_axes(size: tuple[float, float] | None = None, **labels: Any) -> Axes:
    use_style()
    axes = plt.subplots(figsize=size)[1]
    _label(axes, **labels)
    return axes


def lines(curves: Mapping[str, tuple[ArrayLike, ArrayLike]], **labels: Any) -> None:
    """One line for each name: (x values, y values). `labels` go to matplotlib's Axes.set."""
    axes = new_axes()
    for name, (x, y) in curves.items():
        axes.plot(x, y, marker="o" if np.shape(x)[0] < 20 else None, label=name)
    _label(axes, **labels)
    _legend(axes, axes.lines)
    _describe(axes, "Lines", map(_course_of, axes.lines))


def bars(heights: Mapping[str, float], **labels: Any) -> None:
    axes = new_axes((6.4, 1.2 + 0.3 * len(heights)), **labels)
    axes.bar_label(
        axes.barh(list(map(_as_text, heights)), list(heights.values())), fmt="%.3g", padding=3
    )
    axes.invert_yaxis()
    axes.margins(x=0.1)
    _describe(axes, "Bars", (f"{name}, {height:.3g}" for name, height in heights.items()))


def against(x: ArrayLike, y: ArrayLike, **labels: Any) -> None:
    """A scatter plot with the line on which the two would agree."""
    axes = new_axes((4.8, 4.2), **labels)
    axes.scatter(x, y, s=6, alpha=0.3, linewidths=0)
    low, high = np.asarray(x).min(), np.asarray(x).max()
    axes.plot([low, high], [low, high], color=PALETTE[1], label=say("equal"))
    axes.legend()
    likeness = f"r = {np.corrcoef(np.array([x, y]))[0, 1]:.2f}"
    _describe(axes, f"{np.size(x):,} points about the line of equality", [likeness])


def heat_map(
    matrix: ArrayLike,
    rows: Sequence[object],
    columns: Sequence[object],
    scale: str = "weight",
    axes: Axes | None = None,
    **labels: Any,
) -> None:
    """A matrix as shades, with its numbers written in if it is small."""
    values = np.asarray(matrix, dtype=float)
    axes = axes or new_axes(_size(rows, columns))
    top = 1 if scale == "weight" else values.max()
    image = _shade(axes, values, rows, columns, top)
    _label(axes, **labels)
    axes.figure.colorbar(image, ax=axes, label=say(scale), shrink=0.8)
    _describe(axes, f"A heat map of {scale}. Each row's darkest", _darkest(values, rows, columns))
    if max(values.shape) <= 8:
        for (row, column), value in np.ndenumerate(values):
            colour = "white" if value > 0.6 * top else "black"
            text = f"{round(value, 2):g}"
            axes.text(column, row, text, ha="center", va="center", color=colour, size=8)


def heat_maps(
    matrices: Mapping[str, ArrayLike],
    rows: Sequence[object],
    columns: Sequence[object],
    scale: str = "weight",
    **labels: Any,
) -> None:
    """Several matrices side by side, on one scale."""
    use_style()
    size = 1.6 + len(matrices) * (1 + 0.26 * len(columns)), 1.6 + 0.26 * len(rows)
    figure, panels = plt.subplots(1, len(matrices), figsize=size, sharey=True, squeeze=False)
    top = max(np.asarray(matrix).max() for matrix in matrices.values())
    for axes, (name, matrix) in zip(panels[0], matrices.items()):
        image = _shade(axes, np.asarray(matrix, dtype=float), rows, columns, top)
        _label(axes, title=name, **labels)
        axes.label_outer()
    figure.colorbar(image, ax=panels, label=say(scale), shrink=0.8)
    darkest = (f"{name}: {', '.join(_darkest(m, rows, columns))}" for name, m in matrices.items())
    _describe(axes, f"{len(matrices)} heat maps of {scale}. Each row's darkest", darkest)


def attention_map(
    translator: Translator,
    sentence: str,
    translation: str | None = None,
    alignment: Alignment | None = None,
    figure: Figure | None = None,
) -> None:
    """A row for each token written, shaded by where the model looked. Rings mark the truth."""
    found = translator.attention(sentence, translation)
    rows = token_labels(found.target, translator.target.language)[:60]
    columns = token_labels(found.source, translator.source.language)[:60]
    use_style()
    figure = figure or plt.figure()
    figure.set_size_inches(_size(rows, columns))
    axes = figure.add_subplot()
    heat_map(found.weights[:60, :60], rows, columns, axes=axes, xlabel="source token looked at")
    title = f"{type(translator.model).__name__}, {translator.corpus['name']}"
    axes.set_title(
        title + say(" (first 60 tokens)") * (max(found.weights.shape) > 60), parse_math=False
    )
    axes.set_ylabel(say("token being written"))
    if alignment:
        x, y = zip(*alignment)
        axes.scatter(x, y, s=90, facecolors="none", edgecolors=PALETTE[1], linewidths=1.5)


def training_curves(
    histories: Mapping[str, History | Sequence[float]] | History | Sequence[float], corpus: str = ""
) -> None:
    """Each run's smoothed losses, from a `History` or a plain list with one for each step."""
    title = f"Training on {corpus}" if corpus else "Training"
    axes = new_axes(xlabel="step", ylabel="loss per token", title=title)
    named = histories if isinstance(histories, Mapping) else {"": histories}
    for colour, (name, history) in zip(cycle(PALETTE), named.items()):
        if not isinstance(history, History):
            history = History(losses=[torch.as_tensor(loss).item() for loss in history])
        smoothed, name = moving_average(history.losses, 0.95), f"{name}: " if name else ""
        axes.plot(range(1, len(smoothed) + 1), smoothed, color=colour, label=name + say("training"))
        if history.validation:
            axes.plot(
                *zip(*history.validation), "o--", color=colour, label=name + say("validation")
            )
    axes.set_ylim(0)
    _legend(axes, axes.lines)
    _describe(axes, "Lines", map(_course_of, axes.lines))


def bleu_by_length(evaluations: Mapping[str, Evaluation], edges: Sequence[int] = (5, 7, 9)) -> None:
    axes = new_axes(xlabel="length of the source sentence", ylabel="BLEU, with 95% interval")
    said = []
    for i, (name, evaluation) in enumerate(evaluations.items()):
        groups = evaluation.by_length(edges)
        value, low, high = np.array([group.interval() for group in groups.values()]).T
        errors = np.abs([value - low, high - value])
        axes.errorbar(
            np.arange(len(groups)) + 0.04 * i, value, errors, fmt="o-", capsize=3, label=name
        )
        said.append(f"{name}, {', '.join(f'{v:.0f} ({n})' for v, n in zip(value, groups))}")
        ticks = [say(f"{label}\n{len(group.sources)} pairs") for label, group in groups.items()]
        axes.set_xticks(range(len(groups)), ticks)
        axes.set_title(say(f"BLEU by length on {evaluation.corpus}"), parse_math=False)
    axes.set_ylim(0)
    _legend(axes, axes.containers)
    _describe(axes, "Lines", said)


def gains(intervals: Mapping[str, Interval], **labels: Any) -> None:
    """Differences in BLEU. A bar that crosses the line at zero shows nothing either way."""
    axes = new_axes(
        (6.8, 1.3 + 0.35 * len(intervals)), xlabel="change in BLEU, with 95% interval", **labels
    )
    for row, (value, low, high) in enumerate(intervals.values()):
        colour = PALETTE[0] if low > 0 else PALETTE[1] if high < 0 else "grey"
        axes.plot([low, high], [row, row], color=colour)
        axes.plot(value, row, "o", color=colour)
    axes.axvline(0, color="black", linewidth=0.8)
    axes.set_yticks(range(len(intervals)), list(intervals), parse_math=False)
    axes.set_ylim(len(intervals) - 0.5, -0.5)
    _describe(axes, "Intervals", (f"{name}, {gain}" for name, gain in intervals.items()))


def climb(rungs: Mapping[str, Evaluation], apart: Sequence[str] = (), **labels: Any) -> None:
    """Each score as a bar, with its gain over the one above. Those that are `apart` are grey."""
    axes = new_axes((7.6, 1.2 + 0.33 * len(rungs)), xlabel="validation BLEU", **labels)
    results = list(rungs.values())
    for row, (name, result) in enumerate(rungs.items()):
        axes.barh(row, result.bleu, color="#bbbbbb" if name in apart else "#cfe5f3")
        text = f"{result.bleu:.1f}"
        if row and name not in apart and list(rungs)[row - 1] not in apart:
            gain, before = result.gain_over(results[row - 1]), results[row - 1].bleu
            colour = PALETTE[0] if gain.low > 0 else PALETTE[1] if gain.high < 0 else "grey"
            axes.barh(row, gain.value, left=before, color=colour)
            text += f"   {gain.value:+.1f} [{gain.low:.1f}, {gain.high:.1f}]"
            result = max(result, results[row - 1], key=lambda one: one.bleu)
        axes.annotate(text, (result.bleu, row), (4, 0), textcoords="offset points", va="center")
    axes.set_yticks(range(len(rungs)), list(rungs), parse_math=False)
    axes.set_xlim(0, 1.3 * max(1, *(result.bleu for result in results)))
    axes.invert_yaxis()
    _describe(axes, "Bars", (f"{name}, {result.bleu:.1f}" for name, result in rungs.items()))


def _describe(axes: Axes, kind: str, details: Iterable[str]) -> None:
    """For the figure's alt text."""
    axes.figure.set_label(f"{say(kind)}: {'; '.join(details)}")


def _course_of(line: Line2D) -> str:
    points = np.asarray(line.get_xydata())
    ends = (f"({x:.5g}, {y:.3g})" for x, y in [*points[:1], *points[-1:]])
    return f"{line.get_label()}, {' → '.join(ends)}"


def _darkest(matrix: ArrayLike, rows: Sequence[object], columns: Sequence[object]) -> list[str]:
    found = [f"{row} → {columns[at]}" for row, at in zip(rows, np.argmax(matrix, axis=1))]
    return found[:12] + ["…"] * (len(found) > 12)


def _shade(
    axes: Axes, values: Any, rows: Sequence[object], columns: Sequence[object], top: float
) -> Any:
    image = axes.imshow(values, cmap="Blues", vmin=min(0, values.min()), vmax=top, aspect="auto")
    turned: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
    long = any(len(str(column)) > 2 for column in columns)
    axes.set_xticks(
        range(len(columns)), map(str, columns), parse_math=False, **(turned if long else {})
    )
    axes.set_yticks(range(len(rows)), map(str, rows), parse_math=False)
    axes.tick_params(labelsize=8 if len(rows) > 20 else 10)
    return image


def _as_text(label: str) -> str:
    """Between two $ signs, as in a file's name, matplotlib would read mathematics."""
    return label.replace("$", r"\$")


def _label(axes: Axes, **labels: Any) -> None:
    axes.set(**{k: _as_text(say(v)) if isinstance(v, str) else v for k, v in labels.items()})


def _legend(axes: Axes, drawn: Sequence[Any]) -> None:
    axes.legend(list(drawn), [_as_text(one.get_label()) for one in drawn])


def _size(rows: Sequence[object], columns: Sequence[object]) -> tuple[float, float]:
    label = max(len(str(row)) for row in rows)
    width = min(0.42 * len(columns), max(5.5, 0.2 * len(columns)))  # cells shrink, up to a point
    height = min(0.3 * len(rows), max(4, 0.16 * len(rows)))
    return 2.2 + 0.075 * label + width, 1.7 + height
