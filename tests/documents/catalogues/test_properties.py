"""Java's .properties. Java itself is the oracle, where it is installed."""

import shutil
import subprocess

import pytest
from hypothesis import given
from support.documents import awkward, jumbles, read, same, saying, sources, translated, with_kept

from dragoman import InputError
from dragoman.documents.core.catalogue import entries_of
from dragoman.documents.core.document import OtherFormat

BUNDLE = r"""# A licence

# On the toolbar
open = open the file
with\ space\:: caf\u00e9 \
    au lait
lines first\n\
    second
! not = this
url=https://example.org
empty=
alone
# Do not translate
brand=Aurora
quoted=don''t use '{'{0}'}' in ''{1}''
choice=there {0,choice,0#are no files|1#is one file|1<are {0,number,integer} files}.
"""


def test_only_the_values_change():
    assert translated("properties", BUNDLE, same) == BUNDLE
    segments = read("properties", BUNDLE).segments
    assert [(s.key, s.note) for s in segments[:2]] == [
        ("open", "On the toolbar"),
        ("with space:", ""),
    ]
    result = translated("properties", BUNDLE)
    for line in (
        "open = OPEN THE FILE\n",
        ": CAF\\u00e9 AU LAIT\n",
        "lines FIRST\\n\\\n    SECOND\n! not = this\nurl=https://example.org\n",
        "brand=Aurora\n",
        "DON''T USE '{'{0}'}' IN ''{1}''\n",
        "={0,choice,0#THERE ARE NO FILES.|1#THERE IS ONE FILE.|1<THERE ARE {0,number,integer} F",
    ):
        assert line in result
    assert with_kept("properties", BUNDLE, result) == result
    assert sources("properties", BUNDLE, keys=("op*",)) == ["open the file"]


@pytest.mark.parametrize(
    ("text", "encoding", "expected"),
    [
        ("a=b", "utf-8", r"a=\u00f6\ud83d\ude00"),
        ("a=é", "utf-8", "a=ö😀"),
        ("a=é", "latin1", None),
    ],
)
def test_only_a_file_that_is_utf_8_already_gets_more(text, encoding, expected):
    result = translated("properties", text.encode(encoding), saying("ö😀"), encoding=encoding)
    assert result.decode() == (expected or r"a=\u00f6\ud83d\ude00")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a=open {0}", "a=l''un"),
        ("a=open it", "a=l'un"),
        ("a=can't open {0}", r"a=l\u2019un"),
        ("a=open it\nb=can''t", "a=l''un\nb=l''un"),
        ("a={0,choice,1#a file|1<files}", "a={0,choice,1#l''un|1<l''un}"),
    ],
)
def test_apostrophes_are_doubled_for_message_format(text, expected):
    assert translated("properties", text, saying("l'un")) == expected


@given(awkward)
def test_a_translation_stays_text(text):
    text = f"= {text} ok".replace("'", "").replace("&", "").replace("_", "")
    assert sources("properties", translated("properties", "a b\nc d", saying(text))) == [text] * 2


@given(jumbles("=", ":", "\\", "\\\n", "\\u00e9", "#", "'", "{0}", "{0,choice,", "1#", "|", "}"))
def test_any_bundle_keeps_its_keys(text):
    try:
        keys = [entry.key for entry in entries_of(read("properties", text))]
    except InputError:
        return
    assert translated("properties", text, same) == text
    assert [
        entry.key for entry in entries_of(read("properties", translated("properties", text)))
    ] == keys


JAVA = """
import java.io.*; import java.text.*; import java.util.*;
public class Show {
    public static void main(String[] arguments) throws IOException {
        var bundle = new Properties();
        bundle.load(System.in);
        var out = new PrintStream(System.out, true, "UTF-8");
        for (var key : new TreeSet<>(bundle.stringPropertyNames()))
            for (int n : new int[] {1, 2})
                out.println(MessageFormat.format(bundle.getProperty(key), n));
    }
}"""


@pytest.mark.slow
def test_java_shows_the_translation(tmp_path):
    if not shutil.which("javac"):
        pytest.skip("needs a JDK")
    (tmp_path / "Show.java").write_text(JAVA)
    document = read("properties", "a=of {0}\nb=I see {0,choice,1#a file|1<{0} files}.")
    texts = [" l'été {0} {x} \\", "l'un | #1 }", "d'{0} <'{'> |"]
    for segment, text in zip(document.segments, texts, strict=True):
        segment.translation = saying(text)(segment.source)
    command = ["java", tmp_path / "Show.java"]
    shown = subprocess.run(command, input=document.write(), capture_output=True, check=True)
    expected = [texts[0].replace("{0}", n) for n in "12"] + [texts[1], texts[2].replace("{0}", "2")]
    assert shown.stdout.decode().splitlines() == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [("a=b\nc=C:\\users", "line 2: .u needs four hex"), ("a=\\ud800", "surrogate")],
)
def test_bad_files_are_named(text, message):
    with pytest.raises(InputError, match=message):
        read("properties", text)


def test_in_a_folder_only_bundles_are_translated():
    for name, text in [
        ("gradle.properties", "org.gradle.jvmargs=-Xmx2g\nandroid.useAndroidX=true"),
        ("application-dev.properties", "app.name=My shop\nserver.port=80"),
        ("db.properties", "user=admin\nhost=localhost\npassword=secret"),
        ("messages_fr.properties", "a=Bonjour"),
    ]:
        with pytest.raises(OtherFormat):
            read("properties", text, name=name, in_folder=True)
    for name in ("messages.properties", "Login_en_US.properties", "i18n/app.properties"):
        assert read("properties", "a=save", name=name, in_folder=True).segments
