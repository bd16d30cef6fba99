"""The lexical shortlist that a run leaves beside a model of Firefox's kind, for its export."""

from dragoman.checkpoint.folder import ModelFolder
from dragoman.corpora.tokenised import Tokenised
from dragoman.corpora.word_translations import learn_shortlist
from dragoman.training.run_folder import ORIGINAL, RunFolder


def add_shortlist(run: RunFolder) -> None:
    """Learns a shortlist for the run's result, which must be in the output folder by now.

    A fine-tuned model adds what its corpus teaches to the original's shortlist. If that has none,
    it gets none: a small corpus lacks most words.
    """
    is_tuned = (run.path / ORIGINAL).exists()
    earlier = run.model(ORIGINAL).shortlist() if is_tuned else None
    result = ModelFolder.open(run.out)
    config = result.config
    is_student = config.spec.decoder_history == "ssru" and config.task == "translate"
    if not is_student or (is_tuned and not earlier):
        return
    sizes = config.spec.source_vocab_size or config.spec.vocab_size, config.spec.vocab_size
    result.write_shortlist(learn_shortlist(Tokenised(run.path).shuffled(), *sizes, earlier))
