"""Shows the messages of a translated file with its platform's own library.

Each function gives the texts that a user would see, filled in with the name Ada and the number 7.
It raises if the library does not load the file, and skips the test if the library is not there.
"""

import ctypes
import gettext
import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support import ROOT
from support.oracles import program

HERE, NODE_MODULES = Path(__file__).parent, ROOT / "build/npm"


def _output(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def _texts(*command):
    return _output(*command).split("\0")[:-1]


def node(library):
    def show(path):
        if not (NODE_MODULES / "node_modules").is_dir():
            pytest.skip("needs packages that `make test-slow` fetches where npm is installed")
        return json.loads(_output(program("node"), HERE / "show.mjs", NODE_MODULES, library, path))

    return show


def java(path):
    program("javac")
    return _texts("java", HERE / "Show.java", path)


def _in_java(texts, folder):
    """`texts` are by key."""
    lines = (f"{key}={json.dumps(text)[1:-1]}" for key, text in texts.items())
    (bundle := folder / "shown.properties").write_text("\n".join(lines))
    return java(bundle)


def android(path):
    (values := path.parent / "res/values").mkdir(parents=True)
    shutil.copy(path, values / "strings.xml")
    (manifest := path.parent / "AndroidManifest.xml").write_text('<manifest package="a.b"/>')
    compiled, package = path.parent / "compiled.zip", path.parent / "app.apk"
    _output(program("aapt2"), "compile", "--dir", values.parent, "-o", compiled)
    _output("aapt2", "link", "--manifest", manifest, "-o", package, compiled)
    pool = _output("aapt2", "dump", "strings", package)
    texts = [each.removesuffix("\n") for each in re.split(r"(?m)^String #\d+ : ", pool)[1:]]
    # Of the texts in the package, only those with a placeholder are formatted.
    keys = (f"{'f' if re.search(r'%[12s]', text) else 'p'}{at}" for at, text in enumerate(texts))
    return _in_java(dict(zip(keys, texts, strict=True)), path.parent)


def dotnet(path):
    compiled, executable = path.with_suffix(".resources"), path.with_suffix(".exe")
    _output(program("resgen"), path, compiled)
    _output(program("mcs"), HERE / "Show.cs", f"-out:{executable}")
    return _texts("env", "LANG=C.UTF-8", "mono", executable, compiled)


def apple(path):
    """Apple's own Foundation does not run here. GNUstep's reads the same files."""
    settings = (
        _output(program("gnustep-config"), each) for each in ("--objc-flags", "--base-libs")
    )
    flags = " ".join(settings).split()
    _output("gcc", "-std=gnu11", HERE / "show.m", "-o", executable := path.with_suffix(""), *flags)
    return _texts(executable, path)


def rails(path):
    script = (
        "require 'i18n'; I18n.load_path = [ARGV[0]]; I18n.locale = :fr; "
        "YAML.load_file(ARGV[0])['fr'].each { |key, text| "
        "values = text.to_s.match?(/%[{<]/) ? {name: 'Ada', price: 7, count: 7} : {}; "
        'print I18n.t(key, **values), "\\0" }'
    )
    return _texts(program("ruby"), "-Eutf-8", "-ryaml", "-e", script, path)


def qt(path):
    """Qt's compiler writes the file, and Qt's converter reads it back."""
    folders, compiled = ("/usr/lib/qt6/bin", "/usr/lib/qt5/bin"), path.with_suffix(".qm")
    _output(program("lrelease", *folders), path, "-qm", compiled)
    _output(program("lconvert", *folders), compiled, "-o", back := path.with_name("back.ts"))
    from lxml import etree

    return [each.text for each in etree.parse(back).iter("translation")]


def _c_printf(text):
    shown = ctypes.create_string_buffer(1000)
    ctypes.CDLL(None).snprintf(shown, len(shown), text.encode(), b"Ada", 7)
    return shown.value.decode()


def po(path):
    """Each entry's context names the function that fills it in."""
    _output(program("msgfmt"), "--check", "--use-fuzzy", "-o", path.with_suffix(".mo"), path)
    with path.with_suffix(".mo").open("rb") as file:
        catalogue = vars(gettext.GNUTranslations(file))["_catalog"]
    php = "echo sprintf($argv[1], 'Ada', 7);"
    fillers = {
        "plain": str,
        "c": _c_printf,
        "python": lambda text: text % {"name": "Ada", "n": 7},
        "python-brace": lambda text: text.format(name="Ada", n=7),
        "php": lambda text: _output(program("php"), "-r", php, "--", text),
        "java": lambda text: _in_java({"m": text}, path.parent)[0],
    }
    return [fillers[key.split("\x04")[0]](text) for key, text in catalogue.items() if key]


def extension(path):
    """Chromium refuses to install an extension whose messages it cannot read."""
    from playwright.sync_api import sync_playwright

    (locale := path.parent / "extension/_locales/fr").mkdir(parents=True)
    shutil.copy(path, locale / "messages.json")
    manifest = {"manifest_version": 3, "name": "Show", "version": "1", "default_locale": "fr"}
    folder, worker = locale.parents[1], {"background": {"service_worker": "worker.js"}}
    (folder / "manifest.json").write_text(json.dumps(manifest | worker))
    (folder / "worker.js").write_text("")
    keys = re.findall(r'"(\w+)":\s*\{\s*"message"', path.read_text())
    arguments = ["--headless=new", f"--load-extension={folder}", "--proxy-server=127.0.0.1:9"]
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch_persistent_context(
            path.parent / "profile",
            executable_path=program("chromium"),
            headless=False,
            args=arguments,
            ignore_default_args=["--disable-extensions"],
        ) as context,
    ):
        [running] = context.service_workers or [context.wait_for_event("serviceworker")]
        return running.evaluate("keys => keys.map(k => chrome.i18n.getMessage(k, ['Ada']))", keys)
