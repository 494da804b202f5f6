"""The files that a tokenizer comes in, as the text of a tokenizer.json."""

import unicodedata
from pathlib import Path

import tokenizers
from etils import epath

from layoutlm_jax import files, hub
from layoutlm_jax.errors import LayoutLMError

_NAMES = ("tokenizer.json", "vocab.txt", "vocab.json")


def find(source: files.PathLike) -> epath.Path:
    """The vocabulary of a hub name or a folder. A file stands for itself."""
    path = files.absolute(source)
    if path.suffix.lower() in (".json", ".txt", ".model") and not path.is_dir():
        if not path.exists():
            raise LayoutLMError(f"There is no file {source}. Check the tokenizer's path.")
        return path
    folder = hub.local_folder(source, hub.TOKENIZER_FILES)
    present = [folder / name for name in _NAMES if (folder / name).exists()]
    return epath.Path([*present, *sorted(folder.glob("*.model")), folder / _NAMES[0]][0])


def definition(file: epath.Path) -> str:
    if file.suffix.lower() == ".model":
        raise ValueError(
            f"{file.name} is not read, but AutoTokenizer's save_pretrained in transformers "
            "makes a tokenizer.json of it"
        )
    if file.suffix.lower() == ".txt":
        return _wordpiece(file)
    if file.name == "vocab.json":
        bpe = tokenizers.ByteLevelBPETokenizer(str(file), str(Path(file).with_name("merges.txt")))
        return bpe.to_str()
    return file.read_bytes().decode("utf-8-sig")


def _wordpiece(file: epath.Path) -> str:
    """The case and the accents are as tokenizer_config.json says, or else as the pieces show."""
    lines = file.read_bytes().decode("utf-8-sig").removesuffix("\n").split("\n")
    pieces = [line.rstrip() for line in lines]
    text = "".join(piece for piece in pieces if not piece.startswith(("[", "<")))
    stated = file.parent / "tokenizer_config.json"
    options = files.read_json(stated) if stated.exists() else {}
    lowercase = options.get("do_lower_case", text == text.lower())
    has_accents = "do_lower_case" not in options and not unicodedata.is_normalized("NFD", text)
    return tokenizers.BertWordPieceTokenizer(
        {piece: index for index, piece in enumerate(pieces)},
        lowercase=lowercase,
        strip_accents=options.get("strip_accents", False if has_accents else None),
    ).to_str()
