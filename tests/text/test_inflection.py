"""Which words count as a term, in a translation and in a source."""

import unicodedata

import pytest

from dragoman.checks.facts import terms
from dragoman.text.glossary import Glossary, occurrences


@pytest.mark.parametrize(
    ("language", "term", "forms", "others"),
    [
        ("fr", "API REST", "L’API REST|les APIs REST|L'API REST.", "API RESTE|RESTE API|api rest"),
        ("fr", "API REST", "UNE API REST", "UNE API RESTE"),
        ("de", "iPhone", "des iPhones|iPhone-Hülle|DAS IPHONE", "Iphone|ein IPHONE|iPhonen"),
        ("de", "Basar", "Basare|des Basars|Basarhändler|Stadtbasar", "Basär|Basari|Basa|Basart"),
        ("de", "Haus", "Häusern|Rathaus|Haustür", "Maus|Hausi"),
        ("de", "Tor", "Tore", "Motor|Torte"),
        ("de", "Garten", "Gärten", "Gart|Gurte"),
        ("de", "stornieren", "Er storniert|stornierte", "Stornierung|stornierien"),
        ("de", "abbrechen", "abgebrochen|Brechen Sie es ab|abzubrechen", "Brechen Sie es|brechen"),
        ("de", "sich anmelden", "Melden Sie sich an|Melde dich an|angemeldet", "Melden Sie es"),
        ("fr", "file d'attente", "Files d’attente", "fil d'attente|profile d'attente"),
        ("fr", "se connecter", "Connectez-vous|vous connecter", "connecteur|déconnecter"),
        ("fr", "journal", "journaux", "journée|journalier"),
        ("es", "cerrar sesión", "Cierre sesión|cerrar sesiones", "cerrar"),
        ("it", "cartella", "le cartelle|nell'cartella", "cartellino"),
        ("en", "log in", "logged in|log-in|logs in", "logic in|blog in"),
        ("ru", "жёсткий диск", "жесткого диска|жёстких дисках", "жёсткий дискурс"),
        ("ru", "папка", "папок|папкой", "папа|папирус"),
        ("pl", "wątek", "wątku|wątkami", "watek"),
        ("tr", "dosya", "dosyalarınızdan", "dostum"),
        ("fi", "tiedosto", "tiedostoissa", "tieto"),
        ("ar", "ملف", "الملفات|وملف", "مجلد"),
        ("hi", "फ़ाइल", "फ़ाइलें", "फल"),
        ("ko", "API", "API를", "APIX"),
        ("ja", "保存する", "保存しました", "保管する"),
        ("zh", "API", "使用API密钥", "RAPID"),
        (None, "faili", "mafaili|failini", "fani"),
    ],
)
def test_a_term_may_be_inflected_and_no_more(language, term, forms, others):
    texts = [*forms.split("|"), *others.split("|")]
    assert [text for text in texts if occurrences(term, text, language)] == forms.split("|")


@pytest.mark.parametrize(
    ("language", "entry", "found", "passed_over"),
    [
        ("en", "add", "Add it|added", "an add-on"),
        ("en", "mail", "mail-based", "e-mail"),
        ("en", "sign in", "Sign-in page|signed in|signs\nin", "design in"),
        ("en", "cancel", "cancelled", "cancellation"),
        ("en", "C", "in C.", "C++|C#"),
        ("en", "show", "%1$sShow%2$s", "%1$sHow%2$s"),
        ("en", "user's guide", "the user’s guide", "the user guide"),
        ("en", "REST API", "REST APIs|REST\u00a0API", "rest api"),
        ("en", "firewall", "fire\u00adwall", "fire wall"),
        ("de", "Warenkorb", "Warenkörbe|des Warenkorbs|WARENKORB", "Warenkorbi"),
        ("fr", "disque dur", "disques durs", "disque durable"),
        ("es", "puerto", "puertos", "puerta"),
        ("ru", "жёсткий диск", "на жестком диске", "жёсткий дискурс"),
        ("ru", "порт", "порта|портами", "портал"),
        ("ko", "파일", "파일을|파일에서", "파일럿"),
        ("hi", "किताब", "यह किताब है", "किताबी"),
    ],
)
def test_a_source_has_a_term_in_its_forms(language, entry, found, passed_over):
    glossary, texts = Glossary({entry: "x"}, language), [*found.split("|"), *passed_over.split("|")]
    assert [text for text in texts if any(glossary.find(text))] == found.split("|")


def messages(source, text, entries, pair=("en", "de")):
    return [each.message for each in terms.check(source, text, Glossary(entries, *pair))]


def test_a_term_that_is_glued_into_bad_grammar_is_a_finding():
    entries = {"sign in": "sich anmelden", "cancel": "abbrechen"}
    for source, bad, good in [
        ("Please sign in.", "Bitte sich anmelden Sie sich.", "Bitte melden Sie sich an."),
        ("Cancel it.", "Abbrechen Sie es.", "Sie können es abbrechen."),
    ]:
        [said] = messages(source, bad, entries)
        assert "does not fit" in said and not messages(source, good, entries)
    assert messages("The box", "Le écrin", {"box": "écrin"}, ("en", "fr"))
    assert not messages("The box", "L’écrin", {"box": "écrin"}, ("en", "fr"))


def test_a_name_that_is_kept_keeps_its_capital():
    assert messages("Use Dragoman.", "Nimm dragoman.", {"Dragoman": ""})


@pytest.mark.parametrize("forms", [("NFD", "NFC"), ("NFC", "NFD")])
def test_decomposed_accents_make_no_difference(forms):
    def spelt(text, side):
        return unicodedata.normalize(forms[side], text)

    entries = {spelt("clé privée", 0): spelt("Schlüssel", 0)}
    source = spelt("Les clés privées.", 1)
    [term] = Glossary(entries, "fr").find(source)
    assert source[term.start : term.end] == spelt("clés privées", 1)
    assert not messages(source, spelt("Die Schlüssel.", 1), entries, ("fr", "de"))
    assert messages(source, "Die Tasten.", entries, ("fr", "de"))
