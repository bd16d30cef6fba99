"""How often a translation has the asked form of address, on CoCoA-MT, and what that costs.

The form is judged in two ways, neither of which uses Dragoman's own rules: by the phrases that
the two references mark, as CoCoA-MT's scorer does, and by plain patterns of pronouns.
"""

import argparse
import re
import time
from pathlib import Path

import dragoman
from dragoman.text.address import FORMS
from dragoman.text.lines import read_aligned, read_lines
from dragoman.workflows.evaluation import quality

PRONOUNS = {
    "de": (
        r"\b(?:Sie|Ihnen|Ihr(?:e[mnrs]?)?)\b",
        r"(?i)\b(?:du|dich|dir|dein(?:e[mnrs]?)?)\b",
    ),
    "fr": (r"(?i)\b(?:vous|votre|vos)\b", r"(?i)\b(?:tu|toi|te|ton|ta|tes)\b|\bt['’]"),
}
# The odd lines are for development.
PARTS = {"even": slice(1, None, 2), "all": slice(None)}


def by_marks(text: str, references: tuple[str, ...]) -> set[str]:
    """The forms of which it has all the words of a marked phrase."""
    words = set(re.findall(r"\w+", text))
    phrases = [re.findall(r"\[F\](.*?)\[/F\]", reference) for reference in references]
    return {
        form
        for form, own, others in zip(FORMS, phrases, phrases[::-1], strict=True)
        if any(set(re.findall(r"\w+", phrase)) <= words for phrase in own if phrase not in others)
    }


def by_pronouns(text: str, language: str) -> set[str]:
    """A "Sie" that means "she" or "they" counts as formal here."""
    patterns = zip(FORMS, PRONOUNS[language], strict=True)
    return {form for form, pattern in patterns if re.search(pattern, text)}


def share(shown: list[set[str]], form: str) -> str:
    """An output with both forms counts as wrong."""
    right, some = shown.count({form}), sum(map(bool, shown))
    return f"{right / max(1, some):.1%} of {some}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="with en-XX.en and en-XX.FORM.XX")
    parser.add_argument("--model", default="google-t5/t5-small")
    parser.add_argument("--languages", nargs="+", default=list(PRONOUNS), choices=list(PRONOUNS))
    parser.add_argument("--threads", type=int, default=1)
    args = parser.parse_args()

    for language in args.languages:
        translator = dragoman.load(args.model, target=language, threads=args.threads)
        stem = args.folder / f"en-{language}"
        sources = list(read_lines(Path(f"{stem}.en")))
        marked = read_aligned(
            Path(f"{stem}.formal.{language}"), Path(f"{stem}.informal.{language}")
        )
        for asked in (None, *FORMS):
            started = time.process_time()
            outputs = translator.translate(sources, formality=asked, typography=False)
            seconds = time.process_time() - started
            warned = sum("form of address" in "".join(output.warnings) for output in outputs)
            print(f"{language}, {asked or 'no flag'}: {seconds:.0f} s of CPU, {warned} warned")
            for part, lines in PARTS.items():
                texts = [output.text for output in outputs[lines]]
                pairs = zip(*(each[lines] for each in marked), strict=True)
                marks = [by_marks(*each) for each in zip(texts, pairs, strict=True)]
                pronouns = [by_pronouns(text, language) for text in texts]
                for form in [asked] if asked else FORMS:
                    references = [re.sub(r"\[/?F\]", "", r) for r in marked[FORMS.index(form)]]
                    bleu = quality(texts, references[lines], language).bleu
                    print(
                        f"  {part} lines, {form}: by marks {share(marks, form)}, "
                        f"by pronouns {share(pronouns, form)}, BLEU {bleu:.1f}",
                        flush=True,
                    )


if __name__ == "__main__":
    main()
