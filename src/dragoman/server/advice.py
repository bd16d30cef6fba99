"""Puts a reader's advice into words for a client, who has no command line."""

import re

_REWORDED = {
    "mend the charset that the file declares, or give --encoding": (
        "save the file as UTF-8, mend the charset that it declares, or name its encoding"
    ),
    "give text, or --encoding utf-16le": "send text, or name its encoding as utf-16le",
    "--bilingual is only for": "a bilingual file is possible only for",
    "give --from": "name the source language",
    ", and --track chooses another": "",
    "check --from": "check the source language",
    "check --to": "check the target language",
    "give --to with a region": "choose a target language with a region",
    "give --format if": "end its name in .xlf if",
    "try --format json": "end its name in .json",
    "check --format": "check the ending of its name",
    ", or give --overwrite": "",
    ", or name the columns to translate in place with --keys": "",
    "; --keys and --skip-keys choose which columns are translated": "",
    "run OCR on it, and ask for -o FILE.md": "have OCR make a Word or text file of it",
    "ask for -o FILE.md to have that layer translated": "copy its text into a Word or text file",
    "run OCR on it": "have OCR make a Word or text file of it",
    "no font on this machine": "no font on the server",
    "install one, such as a Noto font, name its folder in DRAGOMAN_FONTS, or ask for -o FILE.md": (
        "ask its operator to install one, or send the document as a Word file"
    ),
    "install Dragoman with its `pdf` extra": "ask the server's operator to install them",
    "convert it with `jupyter nbconvert --to notebook`": "open it in Jupyter, and save it again",
    "`msgfmt --check` shows the fault": "mend that line",
    ", as `msginit` does": "",
    "make it again with `lupdate`": "export it again",
    "give its source, or run `plutil -convert xml1` on it": "send its source, or save it as XML",
}
_ADVICE = re.compile("|".join(map(re.escape, _REWORDED)))


def for_client(message: str) -> str:
    return _ADVICE.sub(lambda found: _REWORDED[found[0]], message)
