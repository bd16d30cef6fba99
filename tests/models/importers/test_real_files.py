"""Random weights round the configurations and vocabularies of real models."""

import io
import json
import shutil

import pytest
import safetensors.torch
import sentencepiece
import torch
import transformers
from support import shared
from support.models import edit_json, randomise, save_marian, sentences
from support.pipeline import open_model, sentence_translator

import dragoman
from dragoman.backends.torch import load_network
from dragoman.checkpoint.tuning import Tuning
from dragoman.errors import InputError
from dragoman.models.importers.resolve import resolve
from dragoman.models.routing.choosing import find_route
from dragoman.models.routing.router import Router, named_pairs, shown_pairs

pytestmark = pytest.mark.filterwarnings("ignore:Recommended")
SMALL = {"d_model": 32, "encoder_layers": 1, "decoder_layers": 1, "num_hidden_layers": 1}
SMALL |= {"encoder_ffn_dim": 48, "decoder_ffn_dim": 48}
SMALL |= {"encoder_attention_heads": 2, "decoder_attention_heads": 2}


def build(name, path):
    """The folder's own files stay as they are, but for the sizes."""
    shutil.copytree(shared(f"data/model-files/{name}"), path, copy_function=shutil.copyfile)
    path.chmod(0o755)
    edit_json(path / "config.json", **SMALL)
    config = transformers.AutoConfig.from_pretrained(path)
    model = randomise(transformers.AutoModelForSeq2SeqLM.from_config(config, dtype=torch.float32))
    safetensors.torch.save_model(model, path / "model.safetensors")
    return model


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    built = {}

    def get(name):
        if name not in built:
            built[name] = (path := tmp_path_factory.mktemp("real") / name), build(name, path)
        return built[name]

    return get


def train_spm(path, **settings):
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(sentences(300)),
        model_writer=model,
        hard_vocab_limit=False,
        vocab_size=70,
        minloglevel=2,
        **settings,
    )
    path.write_bytes(model.getvalue())
    return sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())


@torch.no_grad()
def assert_same_logits(model, oracle, source, target):
    source = torch.tensor([source])
    target = torch.tensor([[oracle.config.decoder_start_token_id, *target]])
    assert model.config.tokenizer.start_id == target[0, 0]
    ours = load_network(model.folder).eval()(source, target, source >= 0)
    assert (ours - oracle(input_ids=source, decoder_input_ids=target).logits).abs().max() < 1e-3


@pytest.mark.parametrize(
    ("name", "source", "target", "tag", "text", "translation"),
    [
        ("zh-en", "zh-Hant", "en", "", "這棟房子很舊。", "The house is old."),
        ("tc-big-fr-en", "fr-CA", "en", "", "Ça va — très bien.", "It's fine."),
        ("tc-big-en-pt", "en", "pt-BR", ">>pob<< ", "The bus is late.", "O ônibus atrasou."),
        ("tc-big-en-pt", "en", "pt-PT", ">>por<< ", "The bus is late.", "O autocarro atrasou."),
        ("tc-big-en-pt", None, None, ">>por<< ", "The bus is late.", "O autocarro atrasou."),
    ],
)
def test_opus_equals_transformers(real, name, source, target, tag, text, translation):
    path, oracle = real(name)
    model = open_model(path, source, target, threads=1)
    tokenizer = transformers.MarianTokenizer.from_pretrained(path)
    expected = tokenizer(tag + text, text_target=translation)
    assert model.source_ids(text) == expected["input_ids"]
    assert model.target_ids(translation) == expected["labels"]
    assert model.target_text(expected["labels"]) == translation
    assert_same_logits(model, oracle, expected["input_ids"], expected["labels"])


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("Ça va bien.", "ça va bien."),
        ("Être ou ne pas être.", "être ou ne pas être."),
        ("Êtes-vous prêt ?", "êtes-vous prêt ?"),
        ("Œuvre majeure de la ville.", "œuvre majeure de la ville."),
        ("Il part — et elle aussi.", "Il part - et elle aussi."),
        ("She is naïve — very.", "She is naive - very."),
        ("Il a dit : « Ça suffit. »", 'Il a dit : " ça suffit. "'),
    ],
)
def test_characters_that_the_table_lacks_reach_the_model_as_words(real, text, shown):
    model = open_model(real("tc-big-en-pt" if "She" in text else "tc-big-fr-en")[0], threads=1)
    vocabulary = model.tokenizer.source
    assert not all(map(vocabulary.spells, text.replace(" ", "")))
    source = next(sentence_translator(model).translate(text)).source
    assert vocabulary.unknown_id not in source
    assert vocabulary.decode(source[len(model.tag_ids) :]).strip() == shown


def test_a_wrong_output_layer_yields_to_the_configuration(tmp_path):
    oracle = build("tc-big-fr-en", path := tmp_path / "m")
    (path / "model.safetensors").unlink()
    wrong = {"lm_head.weight": torch.randn_like(oracle.lm_head.weight)}
    torch.save(oracle.state_dict() | wrong, path / "pytorch_model.bin")
    model = open_model(path, threads=1)
    assert model.config.spec.tie_output
    assert_same_logits(model, oracle, model.source_ids("Oui."), model.target_ids("Yes."))


def test_a_groups_sources_are_named_pairs(tmp_path):
    oracle = save_marian(path := tmp_path / "m")
    shutil.copyfile(
        shared("data/model-files/ROMANCE-en/tokenizer_config.json"), path / "tokenizer_config.json"
    )
    router = Router([resolve(path)])
    assert {"fr", "pt", "ro", "ca", "lld"} <= set(router.sources)
    assert router.targets("pt") == ["en"]
    assert "ro-en" in shown_pairs(resolve(path).config)
    model = open_model(path, "pt-BR", "en", threads=1)
    assert str(model.pair) == "pt-br-en"
    ids = transformers.MarianTokenizer.from_pretrained(path)("The dog.")["input_ids"]
    assert model.source_ids("The dog.") == ids
    assert_same_logits(model, oracle, ids, ids)
    assert open_model(path, threads=1).target == "en"
    with pytest.raises(InputError, match="does not translate de-en, only fr-en"):
        find_route([path], "de", "en")


@pytest.mark.parametrize(
    ("declared", "card", "sources"),
    [
        ("gmq", "", "da fo is nn nb non sv"),
        ("bat", "* source language(s): lav lit prg_Latn\n", "lv lt prg-latn"),
        ("NORTH", "* source languages: da,no\n", "da no"),
        ("dra", "- **Source Language(s):** Tamil and its kin\n", "kn ml ta te"),
        ("ceb", "", "ceb"),
        ("mul", "", ""),
        ("cat_oci_spa", "", ""),
    ],
)
def test_a_familys_members_come_from_its_card_or_our_table(tmp_path, declared, card, sources):
    save_marian(path := tmp_path / "m")
    edit_json(path / "tokenizer_config.json", source_lang=declared, target_lang="en")
    (path / "README.md").write_text(card)
    assert named_pairs(resolve(path).config) == [(code, "en") for code in sources.split()]


def test_tags_take_the_codes_that_users_type(tmp_path):
    tags = [f">>{tag}<<" for tag in "cmn cmn_Hans cmn_Hant nno nob nob_Hebr swh es_419 es".split()]
    save_marian(path := tmp_path / "m", tags=tags)
    typed = {"no": "nob", "nn": "nno", "zh": "cmn_Hans", "zh-Hant": "cmn_Hant", "sw": "swh"}
    for code, tag in (typed | {"es-419": "es_419"}).items():
        assert find_route([path], "en", code).legs[0].pair.tag == f">>{tag}<<"


def test_nllb(tmp_path):
    """Its SentencePiece model is not at hand, so a small one stands in, with the real layout."""
    oracle = build("nllb-200-1.3B", path := tmp_path / "m")
    cutter = train_spm(path / "sentencepiece.bpe.model", model_type="bpe")
    typed = {"sw": "swh_Latn", "pt-BR": "por_Latn", "zh-Hant": "zho_Hant", "no": "nob_Latn"}
    typed |= {"zh": "zho_Hans", "ar": "arb_Arab", "fa": "pes_Arab", "ms": "zsm_Latn"}
    typed |= {"lv": "lvs_Latn", "sq": "als_Latn", "az": "azj_Latn", "tl": "tgl_Latn"}
    for code, tag in typed.items():
        assert find_route([path], "en", code).legs[0].pair.forced == tag
    model = open_model(path, "sw", "no", threads=1)
    tags = json.loads((path / "special_tokens_map.json").read_text())["additional_special_tokens"]
    assert len(model.config.languages) == len(tags) == 202
    # Of 256,000 pieces, the real eng_Latn is 256,047. With no tokenizer.json, transformers
    # numbers <mask> before the tags and not after them, so its tags are one higher.
    assert model.tokenizer.source.ids["eng_Latn"] == len(cutter) + 47
    tokenizer = transformers.NllbTokenizer.from_pretrained(
        path, extra_special_tokens=tags, src_lang="swh_Latn", tgt_lang="nob_Latn"
    )
    text = "The dog sees Anna."
    expected = tokenizer(text, text_target=text)
    source, target = model.source_ids(text), model.target_ids(text)
    for ours, theirs in ((source, expected["input_ids"]), (target, expected["labels"])):
        assert ours == [theirs[0] - 1, *theirs[1:]]
    assert_same_logits(model, oracle, source, target)


def test_madlad(tmp_path):
    """Its ids 0 to 2 are <unk>, <s> and </s>, and its file has no `shared.weight`."""
    marks = [f"<2{tag}>" for tag in "de en no pt sw zh zh_Hant fr_CA Latn translate CA".split()]
    cutter = train_spm(tmp_path / "spiece.model", user_defined_symbols=["\n", *marks])
    settings = {"vocab_size": len(cutter), "d_model": 32, "d_kv": 16, "d_ff": 48, "num_layers": 2}
    settings |= {"num_heads": 3, "feed_forward_proj": "gated-gelu", "tie_word_embeddings": False}
    settings |= {"decoder_start_token_id": 0, "pad_token_id": 1, "eos_token_id": 2}
    oracle = transformers.T5ForConditionalGeneration(transformers.T5Config(**settings))
    oracle.lm_head.weight = torch.nn.Parameter(oracle.lm_head.weight.clone())
    tensors = randomise(oracle).state_dict()
    del tensors["shared.weight"], tensors["encoder.embed_tokens.weight"]
    safetensors.torch.save_file(tensors, tmp_path / "model.safetensors")
    (tmp_path / "config.json").write_text(json.dumps(settings | {"model_type": "t5"}))

    for code, tag in {"sw": "sw", "pt-BR": "pt", "zh-TW": "zh_Hant", "nb": "no"}.items():
        assert find_route([tmp_path], "de", code).legs[0].pair.prefix == f"<2{tag}> "
    model = open_model(tmp_path, "sw", "de", threads=1)
    source = model.source_ids("The dog ☃.")
    assert source == [*cutter.encode("<2de> The dog ☃."), 2]
    assert cutter.id_to_piece(source[:2]) == ["▁", "<2de>"] and 0 in source
    assert_same_logits(model, oracle, source, model.target_ids("The cat."))
    assert shown_pairs(model.config) == "de en no pt sw zh zh-hant fr-ca".split()
    assert ("sw", "zh-hant") in named_pairs(model.config)
    assert model.tuning == Tuning() and model.config.summary is None
    assert set(cutter.piece_to_id(marks)) < set(model.config.tokenizer.never_ids)
    assert "<2" not in dragoman.load(tmp_path, threads=1).translate("The dog.", guard=False).text
