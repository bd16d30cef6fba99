"""The parts that reports are made of. Each takes plain text, and returns HTML."""

from collections.abc import Collection, Iterable
from html import escape
from pathlib import Path

from dragoman.files import staged

_STYLE = """
:root { color-scheme: light dark;
        --page: #fff; --text: #1d2125; --faint: #59616a; --rule: #d9dde2 }
@media (prefers-color-scheme: dark) {
  :root { --page: #16191d; --text: #e6e9ec; --faint: #a6aeb8; --rule: #363c44 }
}
body { font: 16px/1.5 system-ui, sans-serif; max-width: 62rem; margin: 2rem auto; padding: 0 1rem;
       color: var(--text); background: var(--page); overflow-wrap: anywhere }
h1 { font-size: 1.6rem; line-height: 1.25 }
.plots { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(21rem, 100%), 1fr));
         gap: 1rem 2rem; margin: 1rem 0; max-width: 56rem }
svg { width: 100%; max-width: 27rem; height: auto; fill: currentColor }
table { border-collapse: collapse; width: 100% }
tr { border-top: 1px solid var(--rule) }
td, th { padding: .4rem .6rem; text-align: start; vertical-align: top }
/* On a phone, a row is a list of its cells, each with its column's name. */
@media (max-width: 46rem) {
  body { margin-top: 1rem }
  thead, td:empty { display: none }
  tr { display: block; padding: .5rem 0 }
  td { display: grid; grid-template-columns: 6.5rem 1fr; gap: .5rem; padding: .1rem 0 }
  td::before { content: attr(data-name); color: var(--faint) }
  td:first-child > div { font-weight: 600 }
}
"""


def write_page(path: Path, title: str, *parts: str) -> None:
    head = '<meta charset="utf-8"><meta name="viewport" content="width=device-width">'
    titles = f"<title>{escape(title)}</title><style>{_STYLE}</style><main><h1>{escape(title)}</h1>"
    lines = ["<!doctype html>", '<html lang="en">', head, titles, *parts, "</main></html>\n"]
    with staged(path) as temporary:
        temporary.write_text("\n".join(lines), encoding="utf-8", errors="replace")


def heading(text: str) -> str:
    return f"<h2>{escape(text)}</h2>"


def paragraph(text: str) -> str:
    return f"<p>{escape(text)}</p>"


def table(names: Collection[str], rows: Iterable[Iterable[str]]) -> str:
    head = "".join(f'<th scope="col">{escape(name)}</th>' for name in names)
    body = "".join(f"<tr>{''.join(map(_cell, names, row))}</tr>\n" for row in rows)
    return f"<table><thead><tr>{head}</tr></thead>\n<tbody>{body}</tbody></table>"


def _cell(name: str, text: str) -> str:
    content = text and f'<div dir="auto">{escape(text)}</div>'
    return f'<td data-name="{escape(name)}">{content}</td>'
