"""Type a sentence and see what the models make of it."""

import io
import math
import warnings
from collections.abc import Mapping

import ipywidgets
from IPython.display import Image, display
from matplotlib.figure import Figure

from wordbyword.errors import WordByWordError
from wordbyword.teaching.display import box, escape, table_html
from wordbyword.teaching.edition import say
from wordbyword.teaching.glossary import annotated
from wordbyword.teaching.plots import attention_map
from wordbyword.teaching.style import alt_text, use_style
from wordbyword.translation.translator import Translator


def explore(translators: Mapping[str, Translator], sentence: str = "") -> ipywidgets.VBox:
    """All the models' translations, and the chosen model's beam and attention."""
    typed = ipywidgets.Text(
        sentence,
        placeholder=say("Type a sentence and press Enter"),
        description=say("Sentence"),
        continuous_update=False,
        layout={"width": "90%"},
    )
    names = list(translators)
    chosen = ipywidgets.Dropdown(options=names, value=names[-1], description=say("Look into"))
    beam = ipywidgets.IntSlider(5, 1, 10, description=say("Beam"), continuous_update=False)
    report, picture = ipywidgets.HTML(), ipywidgets.Image(layout={"max_width": "100%"})

    def refresh(_: object = None) -> None:
        report.value, picture.value, _ = _view(translators, chosen.value, typed.value, beam.value)
        picture.layout.display = None if picture.value else "none"

    for control in (typed, chosen, beam):
        control.observe(refresh, "value")
    refresh()
    # The map comes first, so that it is in view. A tall one scrolls.
    frame = ipywidgets.Box(
        [picture], layout={"max_height": "70vh", "overflow": "auto", "display": "block"}
    )
    return ipywidgets.VBox([typed, ipywidgets.HBox([chosen, beam]), frame, report])


def snapshot(translators: Mapping[str, Translator], sentence: str) -> None:
    """What the explorer shows for one sentence, as output that needs no kernel."""
    report, picture, alt = _view(translators, list(translators)[-1], sentence, 5)
    if picture:
        display(Image(picture), metadata={"image/png": {"alt": alt}})
    display({"text/html": report}, raw=True)


def _view(
    translators: Mapping[str, Translator], chosen: str, sentence: str, beam: int
) -> tuple[str, bytes, str]:
    """The report as HTML, and the attention map as a PNG with its alt text."""
    translator = translators[chosen]
    language = translator.target.language
    try:
        (found,) = translator.search([translator.read(sentence)], beam)
        greedy = {name: t.search([t.read(sentence)])[0] for name, t in translators.items()}
    except WordByWordError as error:
        return box(escape(say(str(error))), "bad"), b"", ""
    if not found.alternatives:
        return "", b"", ""
    texts = [annotated(greedy[name].text, t.target.language) for name, t in translators.items()]
    doubts = [f"{name}: {say(w)}." for name, one in greedy.items() for w in one.warnings]
    doubts += [say(f"Beam: {w}.") for w in found.warnings if w not in greedy[chosen].warnings]
    unknown = ", ".join(found.unknown) or say("none")
    alternatives = [
        (annotated(one.text, language), f"{math.exp(one.log_probability):.2g}", one.score)
        for one in found.alternatives
    ]
    report = (
        table_html(["source", *translators], [[sentence, *texts]])
        + "".join(box(escape(doubt), "bad") for doubt in doubts)
        + box(escape(say(f"Unknown words: {unknown}")), "notice" if found.unknown else "plain")
        + table_html([f"beam of {beam}: {chosen}", "probability", "score per token"], alternatives)
    )
    use_style()
    figure, picture = Figure(), io.BytesIO()
    try:
        attention_map(translator, sentence, figure=figure)
    except WordByWordError as error:  # this model has no attention
        return report + box(escape(say(str(error))), "plain"), b"", ""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # people may type any character
        figure.savefig(picture, format="png", dpi=100)
    return report, picture.getvalue(), alt_text(figure)
