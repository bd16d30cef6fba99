"""Checks that an installed wheel translates, with each of the processor's instruction sets."""

import os

import dragoman
from dragoman.backends import _engine

for name in _engine.instruction_sets():
    os.environ["DRAGOMAN_ISA"] = name
    text = dragoman.load("google-t5/t5-small").translate("The house is old.").text
    print(name, text)
    assert text == "Das Haus ist alt."
