"""Words to WordPiece ids."""

import collections
import json
from collections.abc import Iterable, Sequence
from typing import Any

import tokenizers

from layoutlm_jax import files, hub
from layoutlm_jax.errors import LayoutLMError

SPECIAL_TOKENS = ("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]")
_REMEMBERED_WORDS = 500_000
_MOST_CHARACTERS = 1000


class Tokenizer:
    """Splits each distinct word once, which makes tokenizing a page mostly a look-up."""

    def __init__(self, definition: str) -> None:
        self.definition = definition
        self._splitter = tokenizers.Tokenizer.from_str(definition)
        self._splitter.no_padding()
        self._splitter.no_truncation()
        self._splitter.encode_special_tokens = True  # "[SEP]" on a page is ordinary text.
        ids = map(self._splitter.token_to_id, SPECIAL_TOKENS)
        self.special_ids = [id_ for id_ in ids if id_ is not None]
        if len(self.special_ids) < len(SPECIAL_TOKENS):
            raise ValueError(f"it is not a BERT vocabulary with {', '.join(SPECIAL_TOKENS)}")
        self.pad, self.unknown, self.cls, self.sep, self.mask = self.special_ids
        self.size = self._splitter.get_vocab_size()
        self._known: dict[str, list[int]] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Tokenizer, (self.definition,)

    def pieces(self, words: Sequence[str]) -> list[list[int]]:
        """Each word's ids. A word that has none is [UNK], so that it can carry a tag."""
        if len(self._known) > _REMEMBERED_WORDS:
            self._known = {}
        known = self._known
        if new := list(set(words).difference(known)):
            encoding = self._splitter.encode(new, is_pretokenized=True, add_special_tokens=False)
            found: dict[int | None, list[int]] = collections.defaultdict(list)
            for word, piece in zip(encoding.word_ids, encoding.ids, strict=True):
                found[word].append(piece)
            known.update((word, found[index] or [self.unknown]) for index, word in enumerate(new))
        return [known[word] for word in words]

    @classmethod
    def load(cls, source: files.PathLike) -> "Tokenizer":
        folder = hub.local_folder(source, hub.TOKENIZER_FILES)
        try:
            if (folder / "tokenizer.json").exists() or not (folder / "vocab.txt").exists():
                return cls((folder / "tokenizer.json").read_text(encoding="utf-8"))
            options = folder / "tokenizer_config.json"
            lowercase = not options.exists() or files.read_json(options).get("do_lower_case", True)
            bert = tokenizers.BertWordPieceTokenizer(str(folder / "vocab.txt"), lowercase=lowercase)
            return cls(bert.to_str())
        except Exception as error:  # The library raises no narrower class.
            raise LayoutLMError(
                f"{source} has no usable tokenizer.json or vocab.txt: {error}. "
                "Copy in the tokenizer that the weights were trained with."
            ) from error

    @classmethod
    def learn(cls, words: Iterable[str], size: int) -> "Tokenizer":
        """An uncased vocabulary of about `size` pieces at most. The same words give the same."""
        bert = tokenizers.BertWordPieceTokenizer()
        counts = collections.Counter(words)
        characters = collections.Counter(bert.normalize("".join(sorted(counts))).replace(" ", ""))
        alphabet = sorted(dict(characters.most_common(min(_MOST_CHARACTERS, size // 4))))
        # The trainer breaks ties by id, and would number these in a different order each time.
        fixed = [*SPECIAL_TOKENS, *alphabet, *(f"##{character}" for character in alphabet)]
        bert.train_from_iterator(
            (f"{word} " * count for word, count in counts.items()),
            vocab_size=size,
            limit_alphabet=len(alphabet),
            initial_alphabet=alphabet,
            special_tokens=fixed,
            show_progress=False,
        )
        return cls(tokenizers.BertWordPieceTokenizer(bert.get_vocab()).to_str())

    def save(self, folder: files.PathLike) -> None:
        normalizer = json.loads(self.definition)["normalizer"] or {}
        options = {
            "tokenizer_class": "BertTokenizer",
            "do_lower_case": normalizer.get("lowercase", False),
            "split_special_tokens": True,
        }
        files.write_file(f"{folder}/tokenizer.json", self.definition)
        files.write_json(f"{folder}/tokenizer_config.json", options)
