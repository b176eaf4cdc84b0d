import json
import os
import signal
import subprocess
import sys
import time

import pytest

from wordbyword.cli import main

COMMAND = [sys.executable, "-m", "wordbyword"]
ASCII = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


def test_help_imports_nothing_heavy():
    code = "import sys, wordbyword.cli; print({'torch', 'numpy', 'pydantic'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_translate_gives_a_line_for_a_line_in_any_locale(run, translator):
    lines = ["Tom is busy.", "", "  ", "Tom likes 斑马 zebras.", "a " * 5_000_000, "I like tea.\r"]
    done = subprocess.run(
        [*COMMAND, "translate", run],
        input="\n".join(lines).encode(),
        capture_output=True,
        env=ASCII,
    )
    lines[4] = ""
    assert done.stdout.decode().split("\n") == [*translator.translate(lines), ""]
    unknown, too_long = done.stderr.decode().splitlines()
    assert unknown == "line 4: unknown words: 斑 马 zebras" and "line 5: too long" in too_long
    assert done.returncode == 1


def test_a_closed_pipe_is_quiet(pair_file):
    with subprocess.Popen(
        [*COMMAND, "data", pair_file, "--dump"], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


def test_a_stock_optimizer_leaves_nothing_to_print_at_the_exit(pair_file, tmp_path):
    options = ["--model", "classic", "--set", "steps=2", "--data", pair_file, "--out", tmp_path]
    done = subprocess.run([*COMMAND, "train", *options], capture_output=True, check=True)
    assert b"saved in" in done.stdout + done.stderr and b"leaked" not in done.stderr


def test_arguments_beam_and_n_best(run, translator, capsys):
    assert main(["translate", str(run), "--beam", "3", "Tom is busy.", ""]) == 0
    assert capsys.readouterr().out == translator.translate("Tom is busy.", beam=3) + "\n\n"
    main(["translate", str(run), "Tom is busy.", "--beam", "3", "--n-best"])
    scores = [found["score"] for found in json.loads(capsys.readouterr().out)]
    assert len(scores) == 3 and scores == sorted(scores, reverse=True)


def test_an_unknown_option_is_not_a_sentence(run, capsys):
    with pytest.raises(SystemExit):
        main(["translate", str(run), "Tom is busy.", "-b", "5"])
    assert "unrecognized arguments: -b" in capsys.readouterr().err
    assert main(["translate", str(run), "--beam", "2", "- Tom is busy.", "-5", "--", "-b"]) == 0
    assert len(capsys.readouterr().out.splitlines()) == 3


def test_doubtful_translations_are_named_by_line(run, capsys, monkeypatch):
    main(["translate", str(run), "Tom is busy.", "汤姆很忙。"])
    assert "line 2: the input is in the wrong script" in capsys.readouterr().err
    monkeypatch.setattr("wordbyword.translation.translator.length_limits", lambda s: s[:, 0] * 0)
    main(["translate", str(run), "", "Tom is busy."])
    assert capsys.readouterr().err.startswith("line 2: the translation was ended by the length")


def test_escape_characters_do_not_reach_the_terminal(run, tmp_path, capsys):
    path = tmp_path / "a\x1b[2J.tsv"
    path.write_text("Red \x1b]0;x\x07 \x9b tea\tTe\n", encoding="utf-8")
    for command in (["data", path, "--encoding", "utf-8"], ["evaluate", run, "--data", path]):
        main([*map(str, command)])
        main([*map(str, command), "--json"])
    main(["translate", str(run), "Tom \x1b[2J \x1b is busy."])
    printed = "".join(capsys.readouterr())
    assert r"a\u001b[2J.tsv" in printed and printed.replace("\n", "").isprintable()


def test_data_and_train_show_what_they_chose(root, tmp_path, capsys):
    path = str(root / "tests/inputs/shapes/id-column.csv")
    for command in (["data", path], ["train", "--data", path, "--out", str(tmp_path)]):
        main([*command, "--columns", "german,2"])
        assert {
            "columns: 3 (german) → 2 (english)",
            "encoding: utf-8",
            "sample: Ist die Bücherei weit von hier? → Is the library far from here?",
        } < set(capsys.readouterr().out.splitlines())


def test_evaluate_and_data_reports(run, root, data, capsys):
    main(["evaluate", str(run), "--json", "--beam", "2"])
    report = json.loads(capsys.readouterr().out)
    assert (report["corpus"], report["pairs"]) == ("pairs.tsv", len(data.pairs.test))
    same = root / "tests/inputs/same"
    main(["data", str(same / "excel-title-row.csv"), "--json"])
    report = json.loads(capsys.readouterr().out)
    assert report["pairs"] == 12 and [row["line"] for row in report["skipped"]] == [1, 2, 3]
    main(["data", str(same / "traditional.tsv"), "--dump"])
    assert capsys.readouterr().out == (same / "clean.tsv").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "arguments, message",
    [
        ("translate {new} Hello", "is not a run"),
        ("translate {run} Tom --beam 0", "beam must be"),
        ("translate {run} Tom --n-best --length-penalty nan", "length penalty must be"),
        ("translate {run} Tom --beam 2 --length-penalty 1e9", "length penalty must be"),
        ("evaluate {run} --columns 1,2", "describe a file"),
        ("train --out {new} --data {file} --columns 1,3", "Its columns are 1: "),
        ("train --out {new} --data {file} --set heads=2", "heads would be ignored"),
        ("train --out {run} --resume --reverse", "reverse=False"),
        ("train --out {run} --resume --languages en,zh", "languages="),
        ("train --out {run} --resume --subwords 9", "subwords=None"),
        ("train --out {run} --resume --corpus phrasebook", "other data"),
        ("train --out {run} --data {file}", "already holds a run"),
        ("train --out {new} --data {file} --device cuda:99", "Use device cpu"),
        ("train --out {new} --data {file} --set widht=8", "did you mean 'width'"),
        ("train --out {new} --data {file} --set out=x", "unknown setting"),
        ("train --out {new} --resume", "is not a run"),
        ("train --out {run} --resume --seed 5", "seed=0"),
        ("train --out {new} --data {inputs}/same/clean.tsv", "at least 100 pairs"),
        ("data {inputs}/refused/error-page.zip", "not a readable zip"),
    ],
)
def test_errors_are_one_line(arguments, message, run, pair_file, root, tmp_path, capsys):
    places = {
        "new": tmp_path / "new",
        "run": run,
        "file": pair_file,
        "inputs": root / "tests/inputs",
    }
    assert main([word.format(**places) for word in arguments.split()]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
def test_a_killed_run_resumes_to_the_weights_of_an_unbroken_one(pair_file, tmp_path):
    def start(name, *options):
        return subprocess.Popen(
            [*COMMAND, "train", "--out", tmp_path / name, "--device", "cpu", *options]
        )

    def record(name="broken"):
        path = tmp_path / name / "run.json"
        return json.loads(path.read_bytes()) if path.exists() else {"history": {"losses": []}}

    def stop_after(steps, process, how):
        while len(record()["history"]["losses"]) < steps:
            assert process.poll() is None
            time.sleep(0.01)
        process.send_signal(how)
        return process.wait()

    options = ["--data", pair_file]
    for setting in ["steps=300", "width=16", "dropout=0.2", "validations=30", "batch_tokens=400"]:
        options += ["--set", setting]
    assert stop_after(20, start("broken", *options), signal.SIGKILL) == -signal.SIGKILL
    assert stop_after(110, start("broken", "--resume"), signal.SIGINT) == 130
    assert len(record()["history"]["losses"]) < 300
    assert start("broken", *options, "--resume").wait() == start("whole", *options).wait() == 0
    assert record()["files"] == record("whole")["files"]
