"""Words to ids, by a WordPiece, byte-level or SentencePiece vocabulary."""

import collections
from collections.abc import Iterable, Sequence
from typing import Any

import tokenizers

from layoutlm_jax import files
from layoutlm_jax.encoding import vocabulary_files
from layoutlm_jax.errors import LayoutLMError

SPECIAL_TOKENS = ("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]")
_ROBERTA_TOKENS = ("<pad>", "<unk>", "<s>", "</s>", "<mask>")
_ROLES = ("pad_token", "unk_token", "cls_token", "sep_token", "mask_token")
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
        if isinstance(self._splitter.pre_tokenizer, tokenizers.pre_tokenizers.ByteLevel):
            # Words come one by one, and each would otherwise be taken for the end of another.
            self._splitter.pre_tokenizer.add_prefix_space = True
            self.definition = self._splitter.to_str()
        for self._special_tokens in (SPECIAL_TOKENS, _ROBERTA_TOKENS):
            ids = map(self._splitter.token_to_id, self._special_tokens)
            self.special_ids = [id_ for id_ in ids if id_ is not None]
            if len(self.special_ids) == len(_ROLES):
                break
        else:
            raise ValueError(
                f"it has neither all of {', '.join(SPECIAL_TOKENS)} "
                f"nor all of {', '.join(_ROBERTA_TOKENS)}"
            )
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
                # SentencePiece finds "<s>" among its pieces, though on a page it is only text.
                found[word].append(self.unknown if piece in self.special_ids else piece)
            known.update((word, found[index] or [self.unknown]) for index, word in enumerate(new))
        return [known[word] for word in words]

    @classmethod
    def load(cls, source: files.PathLike) -> "Tokenizer":
        """From a hub name, a folder, or the path of a tokenizer.json or a vocab.txt."""
        file = vocabulary_files.find(source)
        try:
            return cls(vocabulary_files.definition(file))
        except Exception as error:  # The library raises no narrower class.
            raise LayoutLMError(
                f"{source} has no usable tokenizer.json or vocab.txt: {error}. "
                "Give the tokenizer of a BERT, a RoBERTa or an XLM-R."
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
        options: dict[str, Any] = {"split_special_tokens": True}
        if isinstance(self._splitter.normalizer, tokenizers.normalizers.BertNormalizer):
            normalizer = self._splitter.normalizer
            options |= {"do_lower_case": normalizer.lowercase}
            options |= {"strip_accents": normalizer.strip_accents}
        is_wordpiece = isinstance(self._splitter.model, tokenizers.models.WordPiece)
        if is_wordpiece and self._special_tokens == SPECIAL_TOKENS:
            options = {"tokenizer_class": "BertTokenizer", "do_lower_case": False} | options
        else:
            options |= {"tokenizer_class": "PreTrainedTokenizerFast", "add_prefix_space": True}
            options |= zip(_ROLES, self._special_tokens, strict=True)
        files.write_file(f"{folder}/tokenizer.json", self.definition)
        files.write_json(f"{folder}/tokenizer_config.json", options)
