"""Vocabularies of every family, in the files that they come in."""

import json
import pickle

import pytest
import tokenizers
import transformers

from layoutlm_jax import LayoutLMError, Tokenizer
from layoutlm_jax.inference.saved_model import SavedModel
from layoutlm_jax.tasks import starting_model, train
from tests import small

BERT = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
ROBERTA = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
WORDS = ["Rechnung", "für", "März", "12,50", "Net", "pay"]


def byte_level():
    made = tokenizers.ByteLevelBPETokenizer()
    made.train_from_iterator(
        [" ".join(WORDS * 3)], 300, special_tokens=ROBERTA, show_progress=False
    )
    return made


def sentencepiece():
    pieces = [*ROBERTA, "▁", *(f"▁{word}" for word in WORDS[:4]), *"Netpay<>s/"]
    made = tokenizers.Tokenizer(tokenizers.models.Unigram([(x, -1.0) for x in pieces], unk_id=3))
    made.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace()
    made.add_special_tokens(ROBERTA)
    return made


@pytest.mark.parametrize("make", [byte_level, sentencepiece])
def test_a_tokenizer_with_roberta_specials_loads_by_its_path_and_splits_as_in_text(make, tmp_path):
    made = make()
    made.save(str(tmp_path / "tokenizer.json"))
    tokenizer = pickle.loads(pickle.dumps(Tokenizer.load(tmp_path / "tokenizer.json")))
    specials = [tokenizer.cls, tokenizer.pad, tokenizer.sep, tokenizer.unknown, tokenizer.mask]
    assert specials == [0, 1, 2, 3, 4]
    ids = [piece for word in tokenizer.pieces(WORDS) for piece in word]
    assert ids == made.encode(" " + " ".join(WORDS)).ids
    for pieces in tokenizer.pieces(["<s>", "a</s>", "<mask>", "<pad>", "", " "]):
        assert pieces
        assert not {0, 1, 2, 4} & {*pieces}

    tokenizer.save(tmp_path / "saved")
    (tmp_path / "saved/config.json").write_text(json.dumps({"model_type": "layoutlm"}))
    theirs = transformers.AutoTokenizer.from_pretrained(tmp_path / "saved")
    assert theirs(WORDS, is_split_into_words=True, add_special_tokens=False).input_ids == ids
    assert theirs.mask_token_id == 4


def test_byte_level_files_of_the_older_kind_load(tmp_path):
    (made := byte_level()).save_model(str(tmp_path))
    assert Tokenizer.load(tmp_path).pieces(["März"]) == [made.encode(" März").ids]


@pytest.mark.parametrize(
    ("pieces", "options", "expected"),
    [
        (["Rechnung", "für", "r", "##echn", "##ung", "fur"], None, ["Rechnung", "für"]),
        (["rechnung", "fur", "[unused0]"], None, ["rechnung", "fur"]),
        (["rechnung", "fur", "für"], None, ["rechnung", "für"]),
        (["Rechnung", "rechnung", "fur", "für"], {"do_lower_case": True}, ["rechnung", "fur"]),
    ],
)
@pytest.mark.parametrize("name", ["", "vocab.txt"])
def test_a_vocab_txt_keeps_its_own_casing(pieces, options, expected, name, tmp_path):
    vocabulary = [*BERT, *pieces]
    (tmp_path / "vocab.txt").write_text("\ufeff" + "\r\n".join(vocabulary) + "\r\n", "utf-8")
    if options:
        (tmp_path / "tokenizer_config.json").write_text(json.dumps(options))
    tokenizer = starting_model.tokenizer(small.config("", model__vocabulary=tmp_path / name), None)
    found = tokenizer.pieces(WORDS[:2])
    assert found == [[vocabulary.index(piece)] for piece in expected]

    tokenizer.save(tmp_path / "saved")
    theirs = transformers.AutoTokenizer.from_pretrained(tmp_path / "saved")
    assert theirs.tokenize("Rechnung für") == expected


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("tokenizer.json", None, "no file"),
        ("tokenizer.json", "{", "no usable"),
        ("tokenizer.json", tokenizers.ByteLevelBPETokenizer().to_str(), "neither all of"),
        ("sentencepiece.bpe.model", "", "makes a tokenizer.json"),
    ],
    ids=["absent", "cut", "no specials", "protobuf"],
)
def test_an_unusable_tokenizer_is_refused_with_the_cause(name, content, message, tmp_path):
    if content is not None:
        (tmp_path / name).write_text(content)
    with pytest.raises(LayoutLMError, match=message):
        Tokenizer.load(tmp_path / name)


def test_a_run_starts_from_roberta_and_trains_only_the_words_that_it_meets(tmp_path):
    (made := byte_level()).save(str(tmp_path / "tokenizer.json"))
    sizes = {"hidden_size": 16, "num_attention_heads": 2, "intermediate_size": 16}
    shape = transformers.RobertaConfig(
        vocab_size=made.get_vocab_size(), num_hidden_layers=1, **sizes
    )
    (theirs := transformers.RobertaModel(shape)).save_pretrained(tmp_path)
    small.write_pages(tmp_path / "pages", 2)
    config = small.config(tmp_path / "pages", model__init=tmp_path, data__eval_split="")
    with config.unlocked():
        config.model.used_words_only = True
    train.run_experiment(config, tmp_path / "run")

    model = SavedModel.load(tmp_path / "run/model")
    before = theirs.embeddings.word_embeddings.weight.detach().numpy()
    changed = (model.params["layoutlm"]["embeddings"]["word"]["embedding"] != before).any(axis=1)
    pages = [json.loads(file.read_text()) for file in (tmp_path / "pages").iterdir()]
    used = {i for page in pages for word in page["words"] for i in made.encode(f" {word}").ids}
    assert {*changed.nonzero()[0]} - {0, 1, 2, 3, 4} == used
    assert not changed.all()
