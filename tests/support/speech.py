"""A random Whisper, and recordings that are made from the shared clips."""

import av
import numpy as np

from support import shared
from support.models import randomise, sentences

TINY = "openai/whisper-tiny"
SPECIAL = "endoftext startoftranscript en fr jw translate transcribe startoflm startofprev"


def save_whisper(path, bands=80, decoder_layers=2, multilingual=True):
    import tokenizers
    import transformers

    bpe = tokenizers.ByteLevelBPETokenizer()
    bpe.train_from_iterator(sentences(200), 300)
    bpe.add_special_tokens(
        [f"<|{each}|>" for each in [*SPECIAL.split(), "nospeech", "notimestamps"]]
    )
    end = bpe.token_to_id("<|endoftext|>")
    config = transformers.WhisperConfig(
        vocab_size=bpe.get_vocab_size() + 1501,
        num_mel_bins=bands,
        d_model=48,
        encoder_layers=2,
        decoder_layers=decoder_layers,
        encoder_attention_heads=3,
        decoder_attention_heads=3,
        encoder_ffn_dim=72,
        decoder_ffn_dim=72,
        max_target_positions=40,
        pad_token_id=end,
        bos_token_id=end,
        eos_token_id=end,
        decoder_start_token_id=end + 1,
        begin_suppress_tokens=None,
    )
    model = randomise(transformers.WhisperForConditionalGeneration(config))
    model.generation_config.is_multilingual = multilingual
    model.save_pretrained(path)
    bpe.save(str(path / "tokenizer.json"))
    return model


def clip(name):
    from dragoman.speech.recording import Recording

    return np.concatenate(list(Recording(shared("data/speech") / f"{name}.flac").blocks()))


def silence(seconds):
    return np.zeros(int(16_000 * seconds), np.float32)


def tone(seconds, hertz=440):
    return (0.3 * np.sin(np.arange(int(16_000 * seconds)) * 2 * np.pi * hertz / 16_000)).astype(
        "f4"
    )


def write_sound(path, *tracks, codec="pcm_s16le", languages=(), skip=None, options=None):
    """Each track is an array of samples. The second `skip` is left out, as in a dropout."""
    with av.open(str(path), "w", options=options) as container:
        streams = [container.add_stream(codec, 16_000, layout="mono") for _ in tracks]
        for stream, language in zip(streams, languages, strict=False):
            stream.metadata["language"] = language
        for stream, samples in zip(streams, tracks, strict=True):
            # FFmpeg's AAC encoder never returns from a pure tone after perfect silence.
            samples = samples + np.random.default_rng(0).normal(0, 1e-3, len(samples)).astype("f4")
            for start in range(0, len(samples), 1600):
                if start // 16_000 != skip:
                    frame = av.AudioFrame.from_ndarray(
                        samples[None, start : start + 1600], "flt", "mono"
                    )
                    frame.sample_rate, frame.pts = 16_000, start
                    container.mux(stream.encode(frame))
            container.mux(stream.encode(None))
    return path
