"""One function for each command: call the API and print. Each imports only what it needs."""

import json
import shlex
import sys
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import wordbyword as api
from wordbyword.errors import WordByWordError
from wordbyword.terminal import printable

if TYPE_CHECKING:
    from wordbyword.text.dataset import Dataset

_LINE_BYTES = 65_536  # more than any line that can be translated
_READING = ("reverse", "languages", "encoding", "columns")


def train(args: Namespace) -> None:
    from wordbyword.settings import unknown
    from wordbyword.text.dataset import TextSettings
    from wordbyword.training.config import Config

    known = [*Config.model_fields, *TextSettings.model_fields]
    settings = _given(args, "model", "attention", "preset", "seed")
    text = _given(args, "script", "subwords")
    for assignment in args.set:
        name, _, value = assignment.partition("=")
        if name not in known:
            raise unknown("setting", name, known)
        into = text if name in TextSettings.model_fields else settings
        into[name] = value.split(",") if name == "prefixes" else value
    options: dict[str, Any] = {"device": args.device, "progress": sys.stderr.isatty()}
    if args.resume:
        expect = settings | text | _given(args, *_READING)
        translator = api.resume(args.out, args.data or args.corpus, expect=expect, **options)
    else:
        data = _training_data(args, text)
        translator = api.train(data, out=args.out, overwrite=args.overwrite, **options, **settings)
    if not translator.history.finished:
        say(f"Continue with: wordbyword train --out {shlex.quote(args.out)} --resume")
        raise KeyboardInterrupt
    _print(f"{translator!r}; saved in {args.out}")


def translate(args: Namespace) -> None:
    translator, number, refused = api.load(args.run, args.device), 0, 0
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
            say(f"line {number + i + 1}: {note}")
        number += len(lines)
        sys.stdout.flush()
    if refused:
        raise SystemExit(1)


def evaluate(args: Namespace) -> None:
    translator = api.load(args.run, args.device)
    options = _given(args, "beam", "length_penalty", "encoding", "columns")
    _report(api.evaluate_run(translator, args.data, **options), args)


def data(args: Namespace) -> None:
    from wordbyword.text.dataset import in_one_script

    corpus = api.load_pairs(args.data, **_given(args, *_READING))
    if args.dump:
        for line, reason in corpus.skipped:
            say(f"skipped line {line}: {reason}")
        for pair in in_one_script(corpus, args.script or "simplified").pairs:
            _print(f"{pair.source}\t{pair.target}")
    else:
        _report(api.describe(api.prepare(corpus, **_given(args, "script", "subwords"))), args)


def fetch(args: Namespace) -> None:
    from wordbyword.corpora.brown import brown
    from wordbyword.corpora.download import cache_folder
    from wordbyword.corpora.tatoeba import tatoeba

    _print(f"{tatoeba()!r}\nbrown: {len(brown().sentences):,} sentences\nin {cache_folder()}")


def init(args: Namespace) -> None:
    from wordbyword.authoring.layout import lay_out

    for name in lay_out(Path(args.folder)):
        _print(f"kept your {name}")
    _print(f"Ready. Next: cd {args.folder} && jupyter lab, and open the folder notebooks")


def rebuild(args: Namespace) -> None:
    from wordbyword.authoring.pairs import rebuild

    for line in rebuild(Path.cwd(), args.lessons, args.keep, run=not args.no_run):
        _print(line)
        sys.stdout.flush()


def export(args: Namespace) -> None:
    from wordbyword.authoring.export import export

    export(args.form, Path(args.notebook), Path(args.out))
    _print(f"wrote {args.out}")


def _training_data(args: Namespace, text: dict[str, Any]) -> "Dataset":
    from wordbyword.corpora.download import CorpusUnavailable

    reading = _given(args, *_READING)
    try:
        data = api.prepare(api.load_pairs(args.data or args.corpus or "tatoeba", **reading), **text)
    except CorpusUnavailable as error:
        raise WordByWordError(f"{error}; or work offline with --corpus phrasebook") from error
    if data.corpus.files:
        for name, value in data.corpus.reading().items():
            _print(f"{name}: {value}")
    _print(repr(data))
    sys.stdout.flush()
    if data.skipped:
        say(f"skipping {len(data.skipped):,} rows: `wordbyword data` lists them with reasons")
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
            _print(f"{name}: {' → '.join(value) if name == 'languages' else show(value)}")


def _given(args: Namespace, *names: str) -> dict[str, Any]:
    return {name: getattr(args, name) for name in names if getattr(args, name) is not None}


def _print(text: str) -> None:
    print(printable(text))


def say(note: str) -> None:
    print(printable(note), file=sys.stderr)
