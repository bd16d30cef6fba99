# ruff: noqa: E501

import itertools
import random
from pathlib import Path

import pytest
from support import shared

import dragoman.checks
from dragoman.checks.rules import negations, rules_for

# Each row: the sentence, its negation, what stands there without one, its unit, another unit.
LANGUAGES = {
    "en": ("On Monday she did not walk the 25 kilometres.", "did not", "did", "kilometres", "miles"),
    "de": ("Am Montag ging sie die 25 Kilometer nicht.", " nicht", "", "Kilometer", "Meilen"),
    "fr": ("Lundi, elle n'a pas parcouru les 25 kilomètres.", "n'a pas", "a", "kilomètres", "miles"),
    "es": ("El lunes no caminó los 25 kilómetros.", "no ", "", "kilómetros", "millas"),
    "it": ("Lunedì non ha percorso i 25 chilometri.", "non ", "", "chilometri", "miglia"),
    "pt": ("Na segunda ela não andou os 25 quilômetros.", "não ", "", "quilômetros", "milhas"),
    "nl": ("Op maandag liep ze de 25 kilometer niet.", " niet", "", "kilometer", "mijl"),
    "pl": ("W poniedziałek nie przeszła 25 kilometrów.", " nie ", " ", "kilometrów", "mil"),
    "ro": ("Luni nu a mers cei 25 de kilometri.", "nu ", "", "kilometri", "mile"),
    "ru": ("В понедельник она не прошла 25 километров.", " не ", " ", "километров", "миль"),
    "tr": ("Pazartesi günü 25 kilometre yürümedi.", "medi", "dü", "kilometre", "mil"),
    "ar": ("لم تمش يوم الاثنين مسافة 25 كيلومترًا.", "لم ت", "ت", "كيلومترًا", "ميلاً"),
    "hi": ("सोमवार को वह 25 किलोमीटर पैदल नहीं चली।", "नहीं ", "", "किलोमीटर", "मील"),
    "zh": ("星期一她没有走完那25公里。", "没有", "", "公里", "英里"),
    "ja": ("月曜日、彼女は25キロメートルを歩きませんでした。", "ませんでした", "ました", "キロメートル", "マイル"),
    "ko": ("월요일에 그녀는 25킬로미터를 걷지 않았다.", "걷지 않았다", "걸었다", "킬로미터", "마일"),
}  # fmt: skip


def kinds(source, target, to="de", of="en"):
    return [finding.kind for finding in rules_for(of, to).check(source, target)]


def test_every_language_with_data_is_tested():
    folder = Path(dragoman.checks.__file__).with_name("languages")
    assert {path.stem for path in folder.glob("*.toml")} == set(LANGUAGES)


@pytest.mark.parametrize("to", LANGUAGES)
def test_each_language_is_checked_against_every_other(to):
    right, negation, affirmation, unit, other_unit = LANGUAGES[to]
    for of in LANGUAGES.keys() - {to}:
        source = LANGUAGES[of][0]
        assert rules_for(of, to).skipped == ()
        assert kinds(source, right, to, of) == [], of
        assert kinds(source, right.replace("25", "250"), to, of) == ["number"], of
        assert kinds(source, right.replace(negation, affirmation), to, of) == ["negation"], of
        assert kinds(source, right.replace(unit, other_unit), to, of) == ["unit"], of
        assert "untranslated" in kinds(source, source, to, of), of


@pytest.mark.parametrize(
    ("to", "source", "target"),
    [
        ("de", "The tower is 90 feet tall.", "Der Turm ist 27 Meter hoch."),
        ("de", "It was 86°F.", "Es waren 30 °C."),
        ("de", "It costs $1,250.50.", "Es kostet 1.250,50 Dollar."),
        ("de-ch", "It costs 1,250.50.", "Es kostet 1’250.50."),
        ("de", "It weighs 3.5 kg.", "Es wiegt 3.5 kg."),
        ("de", "They paid 2.5 billion.", "Sie zahlten 2,5 Mrd."),
        ("de", "It has 5 million people.", "Es hat 5 Millionen Einwohner."),
        ("de", "She is 47.", "Sie ist siebenundvierzig."),
        ("de", "In the 1960s and in 2012-13", "In den 60ern und 2012/2013"),
        ("de", "We leave at 3 pm.", "Wir fahren um 15 Uhr."),
        ("de", "We leave at 12:30 am.", "Wir fahren um 0:30 Uhr."),
        ("de", "We leave at 12:30 am.", "Wir fahren um 12:30 Uhr nachts."),
        ("de", "We leave at 7:30.", "Wir fahren um halb acht."),
        ("de", "Open from 10 to 11 pm", "Von 22 bis 23 Uhr geöffnet"),
        ("de", "Due on 3/4/2021", "Fällig am 4.3.2021"),
        ("de", "Due on March 4, 2021", "Fällig am 04.03.2021"),
        ("de", "That is not possible.", "Das ist unmöglich."),
        ("de", "She was unable to come.", "Sie konnte nicht kommen."),
        ("de", "Server", "Server"),
        ("de", "OK", "OK"),
        ("de", "New York Times", "New York Times"),
        ("de", "DO NOT OPEN THE COVER", "DIE ABDECKUNG NICHT ÖFFNEN"),
        ("de", "It costs 15,000 (net).", "Es kostet 15 . 000 ( netto ) ."),
        ("de", "%1$s sent %2$d files", "%2$d Dateien von %1$s"),
        ("de", '<a title="Home">Go</a>', '<a title="Start">Los</a>'),
        ("de", "{n, plural, one {# day} other {# days}}", "{n, plural, one {# Tag} other {# Tage}}"),
        ("de", "No, no, no, no!", "Nein, nein, nein, nein!"),
        ("fr", "It has 97 rooms.", "Il a quatre-vingt-dix-sept pièces."),
        ("fr", "We leave at 8:30 p.m.", "Nous partons à 20 h 30."),
        ("fr", "In the 18th century", "Au XVIIIe siècle"),
        ("es", "They paid 3 billion.", "Pagaron 3000 millones."),
        ("hi", "It has 2.5 million people.", "इसमें २५ लाख लोग हैं।"),
        ("ar", "It has 347 rooms.", "فيه ٣٤٧ غرفة."),
        ("zh", "It has 120 million people.", "它有1亿2000万人。"),
        ("ja", "From 3.9 to 4.2 million", "390～420万"),
        ("ja", "On May 5 at 11:35 pm", "5月5日午後11時35分"),
        ("ko", "It costs 35,000 won.", "가격은 3만 5000원입니다."),
        ("tr", "It rose by 50%.", "%50 oranında arttı."),
        ("de", "%s sent %d files", "%2$d Dateien von %1$s"),
        ("de", "Hello {{name}}", "Hallo {{ name }}"),
        ("de", "Open {name} and close {name}", "{name} öffnen und schließen"),
        ("de", "Name cannot be empty.", "Bitte einen Namen eingeben."),
        ("de", "0 files", "Keine Dateien"),
        ("de", "{n} days", "{n, plural, one {# Tag} other {# Tage}}"),
        ("ja", "{n, plural, one {# day} other {# days}}", "{n}日"),
        ("ja", "%Ln hours in %1", "%1で%Ln時間"),
        ("fi", "It had %1no data%2 today", "Sillä %1ei ollut tietoa%2 tänään"),
        ("tr", "%1% done", "%%1 tamamlandı"),
        ("tr", "{done}% done", "%{done} tamamlandı"),
        ("ru", "Never", "Никогда"),
        ("ru", "kB", "kB"),
        ("de", "<Empty>", "<Leer>"),
        ("ru", "Type <name>", "Введите <имя>"),
        ("ko", "notes-to-self.md", "notes-to-self.md"),
    ],
)  # fmt: skip
def test_a_right_translation_has_no_warning(to, source, target):
    assert rules_for("en", to).check(source, target) == []


@pytest.mark.parametrize(
    ("source", "target", "kind", "words", "expected"),
    [
        ("Take 50 mg.", "Nimm 500 mg.", "number", "500", "50"),
        ("It costs 1,250.", "Es kostet 1,250.", "number", "1,250", "1.250"),
        ("We have 250 rooms.", "Wir haben viele Zimmer.", "number", None, "250"),
        ("We have many rooms.", "Wir haben 250 Zimmer.", "number", "250", ""),
        ("They paid 3 billion.", "Sie zahlten 3 Billionen.", "number", "3 Billionen", "3.000.000.000"),
        ("We have three rooms.", "Wir haben vier Zimmer.", "number", "vier", ""),
        ("It is -5 outside.", "Draußen sind es 5.", "number", "5", ""),
        ("It is 90 feet tall.", "Er ist 90 Meter hoch.", "unit", "Meter", "Fuß"),
        ("It is 90 feet tall.", "Er ist 50 Meter hoch.", "number", "50", ""),
        ("Take 50 mg.", "Nimm 50 g.", "unit", "g", "mg"),
        ("It costs $40.", "Es kostet 40 €.", "currency", "€", "$"),
        ("We go at 12:30 am.", "Wir gehen um 12:30 Uhr.", "time", "12:30", "0:30"),
        ("We go at 3 pm.", "Wir gehen um 3 Uhr.", "time", "3", "15"),
        ("We go on Tuesday.", "Wir gehen am Donnerstag.", "date", "Donnerstag", "Dienstag"),
        ("We go on June 5.", "Wir gehen am 5. Juli.", "date", "Juli", "Juni"),
        ("Due on 3/4/2021", "Fällig am 3/4/2021", "date", "3/4/2021", "4/3/2021"),
        ("NEVER reach into it.", "NUR hineingreifen.", "negation", None, ""),
        ("Open the cover.", "Die Abdeckung nicht öffnen.", "negation", "nicht", ""),
        ("Hello {name}!", "Hallo {Name}!", "placeholder", "{Name}", "{name}"),
        ("%s has %d files", "%d Dateien hat %s", "placeholder", "%d", ""),
        ("Press <b>Save</b>", "Drücke <b>Speichern", "tag", None, "</b>"),
        ("See https://a.org/help", "Siehe https://a.org/hilfe", "address", "https://a.org/hilfe", "https://a.org/help"),
        ("A (small) house", "Ein (kleines Haus", "pairing", "(", ""),
        ("The host [{0}] is up", "Der Host ({0}] läuft", "pairing", "]", ""),
        ('He said "yes".', "Er sagte „ja.", "pairing", "„", ""),
        ("The house is very big.", "Das Haus ist ist ist groß.", "repetition", "ist ist ist", ""),
        ("The house is big.", " . ", "empty", None, ""),
        ("The ta\u00adble is 5 m long.", "Die Ta\u00adfel ist 6 m lang.", "number", "6", "5"),
    ],
)  # fmt: skip
def test_a_finding_names_the_wrong_words_and_the_right_ones(source, target, kind, words, expected):
    (finding,) = rules_for("en", "de").check(source, target)
    found = target[slice(*finding.target)] if finding.target else None
    assert (finding.kind, found, finding.expected) == (kind, words, expected)


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("%1$d files in %2$s", "%1$s Dateien in %2$d"),
        ("%s sent %d files", "%1$d Dateien von %2$s"),
        ("%s sent %d files", "%2$d Dateien von %s"),
        ("%s or %s", "%s oder so"),
        ("%s is here", "%s ist hier, %s"),
        ("%1 of %2", "%1 von %3"),
        ("%1 of %2", "%1 von %1"),
        ("%1 of %2", "%1 von %2d%3"),
        ("Hello {name}", "Hallo { name }"),
        ("Hello {name}", "Hallo {{name}}"),
        ("{a} and {a}", "{a} und {b}"),
        ("Open $t(app.file)", "$t(app.datei) öffnen"),
        ("{n, plural, one {# day} other {# days}}", "{n, plural, eins {# Tag} andere {# Tage}}"),
        ("{n, plural, one {# day} other {# days}}", "{m, plural, one {# Tag} other {# Tage}}"),
    ],
)
def test_a_placeholder_that_would_break_the_program_is_found(source, target):
    assert "placeholder" in kinds(source, target)


def test_a_label_may_not_lose_its_negation():
    assert kinds("Never", "Всегда", "ru") == kinds("No", "Ja") == ["negation"]


def test_lost_and_added_clauses():
    source = "The committee met in the old town hall, and its members agreed to build a new bridge."
    right = (
        "Der Ausschuss tagte im alten Rathaus, und seine Mitglieder beschlossen eine neue Brücke."
    )
    rules = rules_for("en", "de")
    assert kinds(source, right) == []
    assert kinds(source, "Der Ausschuss tagte im alten Rathaus.") == ["omission"]
    assert kinds(source, "Der Ausschuss tagte im alten Rathaus, und seine Mitglieder") == [
        "omission"
    ]
    assert kinds("The committee met.", right) == ["addition"]
    assert (
        rules.length_deviation(source, right[:30]) < -3 < rules.length_deviation(source, right) < 1
    )


def test_a_copied_decimal_point_is_only_a_doubt():
    (doubt,) = rules_for("en", "de").doubts("It weighs 3.5 kg.", "Es wiegt 3.5 kg.")
    assert (doubt.kind, doubt.expected) == ("number", "3,5")


@pytest.mark.parametrize("to", ["sw", "qqq", None])
def test_a_language_without_data_gets_the_checks_that_need_none(to):
    skipped = rules_for("en", to).skipped
    assert "negation" in skipped
    assert ("unit" in skipped) == (to != "sw")
    assert kinds("Do not take 50 mg.", "Usinywe 50 mg.", to) == []
    assert kinds("Do not take 50 mg.", "Usinywe 500 mg.", to) == ["number"]
    assert kinds("Hello {name}", "Habari {jina}", to) == ["placeholder"]


def test_negations_are_found_in_any_case():
    text = "NEVER do it, and DON’T ask; note that."
    assert [text[start:end] for start, end in negations("en", text)] == ["NEVER", "DON’T"]
    assert negations(None, text) == []


def test_any_text_gets_findings_that_lie_inside_it():
    chance = random.Random(1)
    pieces = [
        *'0 1 12 30 000 1999 ½ ٣ ² . , : / - % $ € { } ( ) " <b> </b> %s pm h Uhr km feet °F'.split(),
        *"million und 万 千 時 not nicht May Montag İ ß \u00ad {n,plural,one{ www. a_b".split(),
        *[" "] * 15,
        "9" * 400,
    ]
    for of, to in itertools.product(["en", "de", "zh", "tr", "ar", "fr", None], repeat=2):
        for _ in range(60):
            source, target = ("".join(chance.choices(pieces, k=chance.randrange(14))) for _ in "st")
            rules = rules_for(of, to)
            for finding in rules.check(source, target) + rules.doubts(source, target):
                for span, text in ((finding.source, source), (finding.target, target)):
                    assert span is None or 0 <= span.start <= span.end <= len(text)


@pytest.mark.parametrize(
    "piece",
    ["1", "1,", "12:30 pm ", "5 km ", "not ", "a", "{a} ", "(", "one ", "May 5 ", "$5 ", "los"],
)
def test_a_huge_text_gets_the_findings_of_a_short_one(piece):
    """It would take many minutes if the time grew with the square of the length."""

    def kinds(count):
        pair = f"not {piece * count}", piece.replace("5", "6") * count + "x"
        return {finding.kind for finding in rules_for("en", "de").check(*pair)}

    assert kinds(20_000) == kinds(1000)


@pytest.mark.parametrize("to", ["de", "fr", "es", "ru", "zh", "ja", "ar", "hi", "tr"])
def test_professionals_are_seldom_warned_of(to):
    sources, targets = (
        shared(f"data/flores/devtest.{code}").read_text("utf-8").split("\n")[:-1:2]
        for code in ("en", to)
    )
    assert sum(map(bool, map(rules_for("en", to).check, sources, targets))) < 0.023 * len(sources)


@pytest.mark.parametrize(
    ("source", "target", "is_wrong"),
    [
        ("Total: %0.2fms", "Gesamt: %0,2 fm", True),
        ("Total: %0.2fms", "Gesamt: %0.2f ms", False),
        ("It took %dms.", "Es dauerte %d ms.", False),
        ("Please %sclick here%s.", "Bitte %shier klicken%s.", False),
        ("%user joined %site.", "Bei %site ist %user dabei.", False),
        ("%user joined.", "%Benutzer ist dabei.", True),
    ],
)
def test_a_placeholder_with_letters_after_it(source, target, is_wrong):
    kinds = [finding.kind for finding in rules_for("en", "de").check(source, target)]
    assert ("placeholder" in kinds) == is_wrong


@pytest.mark.parametrize("french", ["Ne plus bloquer ce site", "Il ne bloque plus ce site"])
def test_the_two_words_of_a_french_negation_may_be_neighbours(french):
    assert kinds("No longer block this site", french, "fr", "en") == []


def test_placeholders_alone_are_no_translation_of_several_words():
    check = rules_for("en", "fr").check
    assert [each.kind for each in check("Announce error: {a} ({b})", "{a} ({b})")] == ["omission"]
    assert not check("{done} of {total}", "{done}/{total}")
