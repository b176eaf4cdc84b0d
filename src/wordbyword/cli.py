"""The `wordbyword` command's arguments, and how it ends. commands.py does the work."""

import argparse
import atexit
import gc
import io
import logging
import os
import re
import sys
from collections.abc import Sequence
from typing import NoReturn

from wordbyword import commands
from wordbyword.collector import skip_the_last_search
from wordbyword.errors import WordByWordError
from wordbyword.terminal import printable


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {printable(message)} (see --help)\n")


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        commands.tell(record.getMessage())


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="wordbyword", description="From bigrams to attention, word by word.")
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str, *parents: _Parser) -> argparse.ArgumentParser:
        return subparsers.add_parser(name, help=summary, description=summary, parents=parents)

    device, encoding, as_json = (_Parser(add_help=False) for _ in range(3))
    device.add_argument("--device", default="auto", help="auto (default), cpu, cuda, cuda:N or mps")
    device.add_argument(
        "--no-fast", dest="fast", action="store_false", default=None, help="use stock PyTorch alone"
    )
    encoding.add_argument("--encoding", help="the file's encoding, if it was detected wrongly")
    encoding.add_argument(
        "--columns", metavar="A,B", help="the source's and the target's, by name or number from 1"
    )
    as_json.add_argument("--json", action="store_true", help="print JSON")

    reading = _Parser(add_help=False, parents=[encoding])
    add = reading.add_argument
    add("--languages", metavar="A,B", help="the columns' languages, such as en,sv")
    add("--reverse", action="store_true", default=None, help="translate the other way")
    add("--script", choices=["simplified", "traditional", "keep"], help="of Chinese text")
    add("--subwords", type=int, metavar="MERGES", help="0 for whole words; default: by need")

    corpus = _Parser(add_help=False, parents=[reading])
    add = corpus.add_mutually_exclusive_group().add_argument
    add("--corpus", choices=["tatoeba", "phrasebook"], help="default: a run's own, else tatoeba")
    add("--data", nargs="+", metavar="FILE", help="a pair file, or two line-aligned files")

    run = _Parser(add_help=False)
    run.add_argument("run", metavar="RUN", help="a folder that `train` wrote")
    decoding = _Parser(add_help=False, parents=[device])
    add = decoding.add_argument
    add("--model", metavar="FILE.py:CLASS", help="the class, if the run is of your own")
    add("--beam", type=int, default=1, metavar="N", help="beam width (default 1: greedy)")
    add("--length-penalty", type=float, default=1.0, metavar="A", help="default 1; 0 for none")

    train = command("train", "train a translator and save it as a run", corpus, device)
    add = train.add_argument
    add("--out", required=True, metavar="RUN", help="the folder to save in")
    add(
        "--model",
        help="classic, classic-attention, encoder-decoder, attention (default), transformer, gpt, "
        "or your own FILE.py:CLASS",
    )
    add("--init", metavar="RUN", help="go on from this trained run, keeping its vocabularies")
    add("--attention", choices=["dot", "additive"], help="default dot")
    add("--encoder", choices=["minilm"], help="read English with this pretrained encoder")
    add("--preset", choices=["quick", "lesson", "best"], help="default lesson")
    add(
        "--seed", type=int, nargs="+", metavar="N",
        help="default 0; several are trained side by side, and saved as RUN/seed-N",
    )  # fmt: skip
    add("--set", action="append", default=[], metavar="NAME=VALUE", help="change one setting")
    add = train.add_mutually_exclusive_group().add_argument
    add("--resume", action="store_true", help="continue the stopped run in --out")
    add("--overwrite", action="store_true", help="replace the run in --out")

    add = command(
        "translate", "translate sentence by sentence, one line out for each in", run, decoding
    ).add_argument
    add("sentences", nargs="*", metavar="SENTENCE", help="default: lines of standard input")
    add("--n-best", action="store_true", help="print all the beam's translations, as JSON lines")

    add = command(
        "evaluate", "score a run with BLEU and chrF", run, decoding, encoding, as_json
    ).add_argument
    add("--data", nargs="+", default=[], metavar="FILE", help="default: the run's own test split")

    add = command(
        "data", "report what was understood of a pair file", reading, as_json
    ).add_argument
    add("data", nargs="+", metavar="FILE", help="a pair file, or two line-aligned files")
    add("--dump", action="store_true", help="print the pairs as read, tab-separated")

    add = command("split", "write a corpus's three parts, for another tool", corpus).add_argument
    add("--out", required=True, metavar="DIR")
    add("--overwrite", action="store_true", help="replace the files if they are there")

    scoring = _Parser(add_help=False, parents=[corpus, decoding])
    add = scoring.add_argument
    add("--part", choices=["test", "validation"], default="test", help="default test")
    add("--overwrite", action="store_true", help="replace the file in --out")
    tabling = _Parser(add_help=False, parents=[scoring])
    tabling.add_argument("--out", metavar="FILE", help="save the table as .csv, .md or .tex")
    listing = _Parser(add_help=False, parents=[tabling])
    listing.add_argument("--most", type=int, default=20, metavar="N", help="default 20")
    system = {"metavar": "SYSTEM", "help": "a run, or a file with a translation on each line"}

    add = command("score", "score a run, or any tool's output", scoring, as_json).add_argument
    add("system", **system)  # type: ignore[arg-type]
    add("--out", metavar="FILE", help="write the translations here")
    add("--similarity", action="store_true", help="also by meaning, with a pretrained model")
    add = command("compare", "compare systems over several seeds", tabling).add_argument
    add(
        "--system", action="append", nargs="+", required=True, metavar=("NAME", "RUN"),
        help="a name, then a run or an output file for each seed; the first is the baseline",
    )  # fmt: skip
    command("worst", "list the worst translations", listing).add_argument("system", **system)  # type: ignore[arg-type]
    add = command("differences", "list where two systems differ most", listing).add_argument
    add("systems", nargs=2, **system)  # type: ignore[arg-type]

    add = command("fetch", "download Brown and Tatoeba into the cache").add_argument
    add("--models", action="store_true", help="and the pretrained models, 925 MB")

    add = command("init", "lay out the lessons in a folder").add_argument
    add("folder", metavar="DIR")
    add("--language", default="en", help="zh for the Chinese edition; default en")

    add = command("rebuild", "bring each lesson and its notebook level, and run it").add_argument
    add("lessons", nargs="*", metavar="LESSON", help="such as 06; default: all in this folder")
    add(
        "--keep",
        choices=["text", "notebook"],
        help="where both changed; the other goes to dropped/",
    )
    add("--no-run", action="store_true", help="do not run the notebooks")

    add = command("export", "make assignments, slides or Colab notebooks of lessons").add_argument
    add("form", choices=["assignment", "slides", "colab"])
    add("notebook", metavar="NOTEBOOK", help="a lesson, or the folder notebooks for all of them")
    add("--out", required=True, metavar="PATH", help="a file for a lesson, a folder for a folder")
    add("--overwrite", action="store_true", help="replace what is there")
    add("--language", help="zh for the Chinese edition; default: the notebook's own")

    updating = command("translations", "update an edition's catalogues, and list what to translate")
    updating.add_argument("language", metavar="LANGUAGE", help="such as zh")
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None:  # the process is ours: spare it many searches through PyTorch for garbage
        gc.set_threshold(200_000)
        atexit.register(skip_the_last_search)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    parser = _parser()
    words = list(sys.argv[1:] if argv is None else argv)
    cut = words.index("--") if words[:1] == ["translate"] and "--" in words else len(words)
    args, extra = parser.parse_known_args(words[:cut])
    if args.command == "translate" and not any(re.match(r"--|-[^\W\d]\S*$", w) for w in extra):
        # argparse does not collect sentences that follow an option.
        args.sentences += extra + words[cut + 1 :]
    elif extra:
        parser.error(f"unrecognized arguments: {' '.join(extra)}")
    logging.getLogger("wordbyword").addHandler(notes := _Notes())
    try:
        getattr(commands, args.command)(args)
        sys.stdout.flush()
    except BrokenPipeError:  # the reader has all it wants, as with `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except Exception as error:
        kind = "" if isinstance(error, WordByWordError) else f"{type(error).__name__}: "
        commands.tell(f"wordbyword: {kind}{' '.join(str(error).splitlines())}")
        return 1
    except KeyboardInterrupt:
        return 130
    finally:
        logging.getLogger("wordbyword").removeHandler(notes)
    return 0
