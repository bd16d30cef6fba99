import csv
import json

import pytest
from support.axe import serious_violations
from support.layout import DESKTOP, PHONE, assert_readable

from dragoman import InputError
from dragoman.pipeline.records import Sentence, summed_up
from dragoman.text.marked import ATOMS, BREAKS
from dragoman.text.sentences import Span
from dragoman.workflows.review.checked import Checked, checked
from dragoman.workflows.review.report import ReviewReport


def written(path, *segments, target="de"):
    report = ReviewReport(path)
    report.add(segments, "en", target)
    report.write()
    return path


def order(tmp_path, *segments):
    lines = written(tmp_path / "r.jsonl", *segments).read_text().splitlines()
    return "".join(json.loads(line)["source"] for line in lines)


def test_the_riskiest_come_first_or_else_those_with_warnings_and_low_scores(tmp_path):
    risks = {"a": 0.1, "b": 0.9, "c": 0.1, "d": 0.4}
    assert order(tmp_path, *(Checked(s, "\u2028", risk=r) for s, r in risks.items())) == "bdac"
    scored = [Checked("a", ""), Checked("b", "", score=-0.1), Checked("c", "", score=-2.0)]
    assert order(tmp_path, *scored, Checked("d", "", ("odd",), score=-0.1)) == "dcba"


def test_certain_faults_come_before_doubts_whatever_their_risk(tmp_path):
    doubt = "the meaning may differ from the source's"
    segments = [
        Checked("a", "", risk=0.4),
        Checked("b", "", risk=0.99, review=True),
        Checked("c", "", (doubt,), review=True),
        Checked("d", "", ("a number is lost",), 0.6, True),
    ]
    assert order(tmp_path, *segments) == "dbca"


@pytest.mark.parametrize("segments", [[], [Checked("a", "b", state="stale"), Checked("c", "d")]])
def test_each_kind_of_report_has_the_notices_and_the_states(tmp_path, segments):
    notice = "=de/a.pdf: <page 2> is a scan"
    for name in ("r.jsonl", "r.csv", "r.html"):
        report = ReviewReport(tmp_path / name)
        report.add(segments, "en", "de")
        report.notices.append(notice)
        report.write()
        assert ("stale" in (tmp_path / name).read_text()) == bool(segments)
    records = list(map(json.loads, (tmp_path / "r.jsonl").read_text().splitlines()))
    with (tmp_path / "r.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert len(records) == len(rows) == max(1, len(segments))
    assert records[0]["notices"] == [notice] and rows[0]["notices"] == f"'{notice}"
    assert "=de/a.pdf: &lt;page 2&gt; is a scan" in (tmp_path / "r.html").read_text()


def test_a_risk_without_a_warning_has_a_reason_and_markup_is_readable():
    source, text = f"Hi.{BREAKS[0]}Run {ATOMS[0]} never.", f"Hallo.{BREAKS[0]}Nur {ATOMS[0]}."
    sentences = [
        Sentence("Hi.", "Hallo.", risk=0.0),
        Sentence(source[4:], text[7:], "model", -1, (), 1.0, (Span(6, 11),), (Span(0, 3),)),
    ]
    segment = checked(source, text, summed_up(text, sentences))
    assert (segment.source, segment.text) == ("Hi.\nRun ⟨1⟩ never.", "Hallo.\nNur ⟨1⟩.")
    assert (segment.doubted_source, segment.doubted_text) == (("never",), ("Nur",))
    assert segment.review and segment.reason == (
        'sentence 2: the meaning may differ: the translation has no counterpart for "never", '
        'and the source has no counterpart for "Nur"'
    )


def test_doubted_words_are_found_between_the_tags_of_plain_text():
    sentence = Sentence("Plan b now", "x", risk=1.0, source_spans=(Span(5, 6),))
    assert checked("<b>Plan</b> b now", "x", summed_up("x", [sentence])).source_spans == ((12, 13),)


def test_text_stays_text_in_a_spreadsheet(tmp_path):
    guarded = ["=1+1", " @SUM(A1)", "-x", "+x", "\tx", "007", "1-2"]
    plain = ['a, "b"\nc = ü', "2 dogs"]
    path = written(tmp_path / "r.csv", *(Checked(t, t, key=t, reason=t) for t in guarded + plain))
    assert path.read_bytes().startswith(b"\xef\xbb\xbfreview,risk,")
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    for column in ("source", "translation", "key", "reason"):
        assert [row[column] for row in rows] == [f"'{text}" for text in guarded] + plain


def test_the_page_shows_text_as_text_marks_words_and_filters(tmp_path, page):
    markup = "<img src=x onerror=alert(1)> &amp; $rows </table>"
    doubted = Checked(markup, "Linux نظام", (), 0.9, True, markup, (), (Span(6, 10),), key=markup)
    path = written(tmp_path / "r.html", Checked("Hi", "مرحبا", risk=0.1), doubted, target="ar")
    page.goto(path.as_uri())
    assert page.inner_text("h1") == "1 of 2 segments needs a look"
    for cell in ("td.source", "td.reason", "td.place"):
        assert page.locator(cell).first.inner_text() == markup
    assert page.locator("td mark").all_inner_texts() == ["نظام"]
    assert page.locator("td.text").first.evaluate("e => getComputedStyle(e).direction") == "rtl"
    assert page.locator("tbody tr:visible").count() == 2
    page.get_by_label("Show only what needs a look").check()
    assert page.locator("tbody tr:visible").count() == 1


@pytest.mark.slow
@pytest.mark.parametrize("size", [PHONE, DESKTOP], ids=["phone", "desktop"])
def test_the_page_can_be_read_and_axe_finds_nothing_serious(tmp_path, page, size):
    source, text, why = "Do not open the door.", "Öffnen Sie die Tür.", "a negation is lost"
    doubted = Checked(source, text, (why,), 0.9, True, why, (Span(3, 6),), key="door.warning")
    path = written(tmp_path / "r.html", Checked("Hi", "Hallo", risk=0.1, key="hi"), doubted)
    page.set_viewport_size(size)
    page.goto(path.as_uri())
    assert page.locator("td mark").count() == 1
    assert_readable(page)
    assert serious_violations(page) == []


def test_a_path_that_will_not_do_is_refused_at_once(tmp_path):
    (taken := tmp_path / "in.csv").write_text("mine")
    (tmp_path / "folder.html").mkdir()
    (tmp_path / "link.csv").symlink_to(taken)
    cases = {
        "r.pdf": r"\.html, \.csv or \.jsonl",
        "missing/r.csv": "cannot write",
        "folder.html": "not a regular file",
        "link.csv": "an input or an output",
        "out.html": "an input or an output",
    }
    for name, message in cases.items():
        with pytest.raises(InputError, match=message):
            ReviewReport(tmp_path / name, [taken, tmp_path / "out.html"])
    ReviewReport(tmp_path / "r.csv")
    assert len(list(tmp_path.iterdir())) == 3 and taken.read_text() == "mine"
