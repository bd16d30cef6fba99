import json
import os
import pty
import select
import signal
import subprocess
from contextlib import suppress

import pytest
from support import DRAGOMAN, T5_SMALL, assert_fails, cli
from support.models import sentences

import dragoman


def start(toy, stdin=subprocess.PIPE, stderr=subprocess.PIPE):
    command = [*DRAGOMAN, "translate", "-m", toy]
    return subprocess.Popen(command, stdin=stdin, stdout=subprocess.PIPE, stderr=stderr, bufsize=0)


def answer(process, line):
    process.stdin.write(line)
    assert select.select([process.stdout], [], [], 60)[0], "no answer while stdin is open"
    return process.stdout.readline()


def test_one_line_out_for_each_line_in(t5):
    text = "The dog is small.\r\n\nThe house is old.\u2028Thank you.\n  42"
    for data in (text.encode(), text.encode("utf-8-sig"), text.encode("utf-16")):
        result = cli("translate", "-m", T5_SMALL, stdin=data, LC_ALL="C")
        assert (
            result.stdout == "Der Hund ist klein.\r\n\nDas Haus ist alt.\u2028Vielen Dank.\n  42\n"
        )
        assert (result.returncode, result.stderr) == (0, "")


def test_json_and_alternatives(toy):
    expected = dragoman.load(toy).translate("The dog.", alternatives=2)
    arguments = ["translate", "-m", toy, "The dog.", "--alternatives", 2]
    record = json.loads(cli(*arguments, "--json").stdout)
    assert (record["text"], record["score"]) == (expected.text, expected.score)
    texts = [expected.text, *(other.text for other in expected.alternatives)]
    assert [other["text"] for other in record["alternatives"]] == texts[1:]
    assert cli(*arguments).stdout == "\t".join(texts) + "\n"
    plain = json.loads(cli("translate", "-m", toy, "--json", "Hi").stdout)
    assert plain.keys() == {"text", "model", "score", "warnings", "review", "sentences"}


def test_an_interactive_line_is_answered_at_once_and_ctrl_c_is_quiet(toy):
    with start(toy) as process:
        assert answer(process, b"\n") == b"\n"
        assert answer(process, b"The dog.\n").strip()
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
        assert b"Traceback" not in process.stderr.read()


@pytest.mark.parametrize("how", ["closed pipe", "Ctrl-C"])
def test_long_work_stops_quietly(toy, tmp_path, how):
    (tmp_path / "in").write_text("\n".join(sentences(1000) * 500))
    with (tmp_path / "in").open() as stdin, (tmp_path / "err").open("w") as stderr:
        process = start(toy, stdin, stderr)
    with process:
        process.stdout.readline()
        if how == "Ctrl-C":
            process.send_signal(signal.SIGINT)
        else:
            process.stdout.close()
        assert process.wait(20) != 0
    assert all("warning: line" in line for line in (tmp_path / "err").read_text().splitlines())


def test_a_terminal_shows_progress(toy, tmp_path):
    (tmp_path / "in").write_text("".join(f"{line}\n" for line in sentences(30)))
    screen, terminal = pty.openpty()
    with (tmp_path / "in").open() as stdin, start(toy, stdin, terminal) as process:
        os.close(terminal)
        shown = b""
        with suppress(OSError):
            while chunk := os.read(screen, 4096):
                shown += chunk
        assert process.stdout.read().count(b"\n") == 30
    os.close(screen)
    assert b"translating" in shown and b"30/30" in shown


def test_evaluate_and_score(t5, tmp_path):
    source, reference = tmp_path / "en", tmp_path / "de"
    source.write_text("The house is old.\nThe garden is large.\n")
    reference.write_text("Das Haus ist alt.\nDer Garten ist groß.\n", encoding="utf-16")
    scores = json.loads(cli("evaluate", source, reference, "-m", T5_SMALL, "--json").stdout)
    assert (scores["bleu"], scores["chrf"]) == pytest.approx((100, 100))
    assert "tok:13a" in scores["bleu_signature"] and scores["lines_per_second"] > 0
    copied = cli("evaluate", source, reference, "--hypotheses", source, "--json")
    assert json.loads(copied.stdout)["bleu"] < 15
    printed = cli("score", source, reference, "-m", T5_SMALL).stdout.split()
    assert float(printed[1]) == round(t5.score("The garden is large.", "Der Garten ist groß."), 4)


def test_bad_input_is_one_line(toy, t5, tmp_path):
    (tmp_path / "one").write_text("a\n")
    (tmp_path / "two").write_text("a\nb\n")
    assert_fails(cli("translate", "-m", toy, stdin=b"1\ncaf\xe9\n"), 2, "line 2", "--encoding")
    assert_fails(cli("translate", "-m", toy, "caf\udce9"), 2, "UTF-8")
    assert_fails(cli("translate", "-m", "./absent", "x"), 2, "./absent")
    assert_fails(cli("translate", "-m", T5_SMALL, "--to", "es", "x"), 2, "en-de, en-fr, en-ro")
    assert_fails(cli("translate", "-m", toy, "--threads", 0, "x"), 2, "threads")
    assert_fails(cli("score", tmp_path / "one", tmp_path / "two", "-m", toy), 2, "1 line", "has 2")
    assert_fails(cli("evaluate", tmp_path / "one", tmp_path / "none", "-m", toy), 2, "none")


def test_the_source_is_detected_in_arguments_lines_and_documents(t5, tmp_path):
    command = ["translate", "-m", T5_SMALL, "--from", "auto", "--to", "de"]
    lines = cli(*command, stdin=b"\nThe house is old.\n")
    assert lines.stdout == "\nDas Haus ist alt.\n" and "English (en)" in lines.stderr
    (page := tmp_path / "a.html").write_text(
        "<p>La maison est très vieille, et le jardin est grand."
    )
    for given in (
        ["Nous sommes très heureux de vous voir."],
        ["-i", page, "-o", tmp_path / "b.html"],
    ):
        assert "does not translate fr-de" in cli(*command, *given).stderr
