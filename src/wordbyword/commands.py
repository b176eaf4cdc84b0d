"""One function for each command: call the API and print. Each imports only what it needs."""

import ast
import json
import shlex
import sys
from argparse import Namespace
from collections.abc import Iterator
from functools import partial
from inspect import signature
from pathlib import Path
from typing import TYPE_CHECKING, Any

import wordbyword as api
from wordbyword.corpora.languages import language_name
from wordbyword.errors import WordByWordError
from wordbyword.terminal import printable

if TYPE_CHECKING:
    from wordbyword.text.dataset import Dataset
    from wordbyword.translation.scoring import Evaluation

_LINE_BYTES = 65_536  # more than any line that can be translated
_READING = ("reverse", "languages", "encoding", "columns")


def train(args: Namespace) -> None:
    from wordbyword.settings import unknown
    from wordbyword.text.dataset import TextSettings
    from wordbyword.training.config import Config

    model = _model(args)
    known = [*Config.model_fields, *TextSettings.model_fields]
    settings = _given(args, "attention", "encoder", "preset", "fast")
    text = _given(args, "script", "subwords")
    for assignment in args.set:
        name, _, value = assignment.partition("=")
        if name in known:
            into = text if name in TextSettings.model_fields else settings
            into[name] = value.split(",") if name == "prefixes" else value
        elif isinstance(model, type) and name not in signature(api.train).parameters:
            settings[name] = _literal(value)  # for its constructor
        else:
            raise unknown("setting", name, known)
    options: dict[str, Any] = {"device": args.device, "progress": sys.stderr.isatty()}
    options["model"] = settings.pop("model", model)
    if args.resume and args.init:
        raise WordByWordError("--init starts a new run: to continue one, give --resume alone")
    if args.resume:
        options["data"], settings = args.data or args.corpus, settings | text
        settings |= _given(args, *_READING)
    else:
        options |= {"data": _training_data(args, text), "overwrite": args.overwrite}
        options["init"] = args.init
    if len(seeds := dict.fromkeys(args.seed or ())) < 2:
        _train_one(args, args.out, options, dict(zip(["seed"], seeds)) | settings)
        return
    if "seed" in settings:
        raise WordByWordError("--set seed would overrule every --seed: leave it out")
    if isinstance(model, type):
        del options["model"]  # each process imports it for itself
    jobs = (
        partial(_train_one, args, str(Path(args.out, f"seed-{n}")), options, settings | {"seed": n})
        for n in seeds
    )
    try:
        api.side_by_side(jobs, options["progress"])
    except KeyboardInterrupt:
        tell("Each run has its last save. Continue with the same command and --resume")
        raise


def translate(args: Namespace) -> None:
    translator, number, refused = _load(args), 0, 0
    given = [s.encode(errors="surrogateescape").decode(errors="replace") for s in args.sentences]
    for lines in [given] if given else _lines_as_they_come():
        read, notes = [], []
        for i, line in enumerate(lines):
            try:
                read.append(translator.read(line))
            except WordByWordError as error:
                read.append([])
                notes.append((i, str(error)))
                refused += 1
        found = translator.search(read, args.beam, args.length_penalty, scores=args.n_best)
        for i, one in enumerate(found):
            notes += [(i, f"unknown words: {' '.join(one.unknown)}")] * bool(one.unknown)
            notes += [(i, warning) for warning in one.warnings]
            listed = [alternative._asdict() for alternative in one.alternatives]
            _print(json.dumps(listed, ensure_ascii=False) if args.n_best else one.text)
        for i, note in sorted(notes, key=lambda note: note[0]):
            tell(f"line {number + i + 1}: {note}")
        number += len(lines)
        sys.stdout.flush()
    if refused:
        raise SystemExit(1)


def evaluate(args: Namespace) -> None:
    translator = _load(args)
    options = _given(args, "beam", "length_penalty", "encoding", "columns")
    _report(api.evaluate_run(translator, args.data, **options), args)


def data(args: Namespace) -> None:
    from wordbyword.text.dataset import in_one_script

    corpus = api.load_pairs(args.data, **_given(args, *_READING))
    if args.dump:
        for line, reason in corpus.skipped:
            tell(f"skipped line {line}: {reason}")
        for pair in in_one_script(corpus, args.script or "simplified").pairs:
            _print(f"{pair.source}\t{pair.target}")
    else:
        _report(api.describe(api.prepare(corpus, **_given(args, "script", "subwords"))), args)


def split(args: Namespace) -> None:
    for path in api.write_split(_prepared(args), args.out, args.overwrite):
        _print(f"wrote {path}")


def score(args: Namespace) -> None:
    (evaluation,) = _scored(args, [args.system])
    report = evaluation.report() | {"part": args.part}
    report["bleu_interval"] = dict(zip(("low", "high"), evaluation.interval()[1:]))
    if args.similarity:
        report["similarity"] = float(api.similarities(evaluation, args.device).mean())
    _report(report, args)
    if args.out:
        evaluation.save(args.out, args.overwrite)


def compare(args: Namespace) -> None:
    seeds = {name: paths for name, *paths in args.system}
    if len(seeds) < len(args.system) or not all(seeds.values()):
        raise WordByWordError("each --system needs a name of its own, and then its runs or files")
    scored = iter(_scored(args, [path for paths in seeds.values() for path in paths]))
    _table(api.compare({name: [next(scored) for _ in seeds[name]] for name in seeds}), args)


def worst(args: Namespace) -> None:
    _table(api.worst(_scored(args, [args.system])[0], args.most), args)


def differences(args: Namespace) -> None:
    first, second = _scored(args, args.systems)
    _table(api.differences(first, second, args.most), args)


def fetch(args: Namespace) -> None:
    from wordbyword.corpora.brown import brown
    from wordbyword.corpora.download import cache_folder
    from wordbyword.corpora.tatoeba import tatoeba
    from wordbyword.pretrained.hub import PUBLISHED, fetch

    _print(f"{tatoeba()!r}\nbrown: {len(brown().sentences):,} sentences\nin {cache_folder()}")
    for model in PUBLISHED if args.models else ():
        _print(f"{model!r}\nin {fetch(model)}")


def init(args: Namespace) -> None:
    from wordbyword.authoring.layout import lay_out

    for name in lay_out(Path(args.folder), args.language):
        _print(f"kept your {name}")
    _print(f"Ready. Next: cd {args.folder} && jupyter lab, and open the folder notebooks")


def rebuild(args: Namespace) -> None:
    from wordbyword.authoring.pairs import rebuild

    for line in rebuild(Path.cwd(), args.lessons, args.keep, run=not args.no_run):
        _print(line)
        sys.stdout.flush()


def translations(args: Namespace) -> None:
    from wordbyword.authoring.catalogues import update

    lines = list(update(Path.cwd(), args.language))
    for line in lines:
        _print(line)
    _print(f"{len(lines):,} passages to translate in data/locales/{args.language}")


def export(args: Namespace) -> None:
    from wordbyword.authoring.export import export

    source, out = Path(args.notebook), Path(args.out)
    for path in export(args.form, source, out, args.overwrite, args.language):
        _print(f"wrote {path}")
        sys.stdout.flush()


def _train_one(
    args: Namespace, out: str, options: dict[str, Any], settings: dict[str, Any]
) -> None:
    options = options if "model" in options else options | {"model": _model(args)}
    if args.resume:
        translator = api.resume(out, expect=settings, **options)
    else:
        translator = api.train(out=out, **options, **settings)
    if not translator.history.finished:
        own = f" --model {shlex.quote(args.model)}" if isinstance(options["model"], type) else ""
        tell(f"Continue with: wordbyword train --out {shlex.quote(out)} --resume{own}")
        raise KeyboardInterrupt
    _print(f"{translator!r}; saved in {out}")


def _model(args: Namespace) -> Any:
    from wordbyword.training.own_class import import_class

    return import_class(args.model) if ":" in (args.model or "") else args.model


def _load(args: Namespace) -> "api.Translator":
    return api.load(args.run, args.device, _model(args), **_given(args, "fast"))


def _prepared(args: Namespace, **text: Any) -> "Dataset":
    corpus = api.load_pairs(args.data or args.corpus or "tatoeba", **_given(args, *_READING))
    return api.prepare(corpus, **_given(args, "script", "subwords") | text)


def _scored(args: Namespace, paths: list[str]) -> list["Evaluation"]:
    """All on the same sentences: those of the corpus that is named, or else the first run's."""
    from wordbyword.translation.held_out import data_of
    from wordbyword.translation.systems import opened

    own = _model(args)
    systems = [opened(path, args.device, own, args.fast is None) for path in paths]
    runs = [system for system in systems if not isinstance(system, Path)]
    named = _given(args, "data", "corpus", "script", *_READING)
    data = data_of(runs[0]) if runs and not named else _prepared(args)
    return [api.score(s, data, args.part, args.beam, args.length_penalty) for s in systems]


def _table(table: "api.Table", args: Namespace) -> None:
    _print(repr(table))
    if args.out:
        table.save(args.out, args.overwrite)


def _literal(text: str) -> Any:
    """3, 0.5, False, None and [1, 2] are what they are in Python. Anything else is a string."""
    try:
        return ast.literal_eval({"true": "True", "false": "False"}.get(text, text))
    except (ValueError, SyntaxError):
        return text


def _training_data(args: Namespace, text: dict[str, Any]) -> "Dataset":
    from wordbyword.corpora.download import CorpusUnavailable

    try:
        data = _prepared(args, **text)
    except CorpusUnavailable as error:
        raise WordByWordError(f"{error}; or work offline with --corpus phrasebook") from error
    if data.corpus.files:
        for name, value in data.corpus.reading().items():
            _print(f"{name}: {value}")
    if not args.init:  # whose vocabularies are used, and not these
        _print(repr(data))
    sys.stdout.flush()
    if data.skipped:
        tell(f"skipping {len(data.skipped):,} rows: `wordbyword data` lists them with reasons")
    return data


def _lines_as_they_come() -> Iterator[list[str]]:
    """Whatever whole lines have arrived: a file goes in large batches, typing a line at a time."""
    pending = b""
    while chunk := sys.stdin.buffer.read1(1 << 18):  # type: ignore[union-attr]
        *lines, pending = (pending + chunk).split(b"\n")
        pending = pending[:_LINE_BYTES]
        if lines:
            yield [line.decode(errors="replace") for line in lines]
    if pending:
        yield [pending.decode(errors="replace")]


def _report(report: dict[str, Any], args: Namespace) -> None:
    def show(value: Any) -> str:
        if isinstance(value, dict):
            nested = any(isinstance(inner, dict) for inner in value.values())
            return ("; " if nested else ", ").join(f"{k} {show(v)}" for k, v in value.items())
        if isinstance(value, list):
            return "".join(f"\n  line {row['line']}: {row['reason']}" for row in value) or "none"
        return f"{value:.1f}" if isinstance(value, float) else str(value)

    if args.json:
        _print(json.dumps(report, ensure_ascii=False, indent=2))
    else:
        for name, value in report.items():
            value = " → ".join(map(language_name, value)) if name == "languages" else value
            _print(f"{name}: {show(value)}")


def _given(args: Namespace, *names: str) -> dict[str, Any]:
    return {name: getattr(args, name) for name in names if getattr(args, name) is not None}


def _print(text: str) -> None:
    print(printable(text))


def tell(note: str) -> None:
    print(printable(note), file=sys.stderr)
