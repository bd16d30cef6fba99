"""Cuts raw English into words, as the Penn Treebank's later guidelines do."""

import re

_TITLES = "Mr|Mrs|Ms|Dr|Prof|St|Jr|Sr|Inc|Corp|Co|Ltd|vs|etc|No|Fig|Gen|Gov|Sen|Rep|Mt|al"
_LETTER = r"(?:\w|[\u0300-\u036f])"
_WORD = re.compile(
    rf"""
    (?:https?://|www\.)\S*[\w/] | [\w.+-]{{1,64}}@[\w.-]*\w
    | (?:[^\W\d]\.){{2,}} | (?:{_TITLES}|[A-Z])\.(?=\s+\S)
    | \d+(?:[.,:/]\d+)+
    | (?i: can(?=not\b) | gon(?=na\b) | wan(?=na\b) | got(?=ta\b) )
    | (?i: [^\W\d]{{1,8}}?(?=n['’]t\b) | n['’]t\b | (?<=\w)['’](?:s|m|d|re|ve|ll)\b )
    | {_LETTER}+(?:['’](?!(?i:s|m|d|re|ve|ll)\b){_LETTER}+)*
    | \.{{2,}} | -{{2,}} | \S
    """,
    re.VERBOSE,
)


def treebank_words(sentence: str) -> list[str]:
    """Together the words hold every character of the sentence but its white space."""
    return _WORD.findall(sentence)
