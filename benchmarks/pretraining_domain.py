"""Does pre-training on closer documents help on PAYSLIPS? The paper's claim, at a CPU's size.

One small LayoutLM starts from random weights, from masked LM on annual reports, or from masked LM
on as many tokens of invoices. Run it again to continue.

Example: python -m benchmarks.pretraining_domain --workdir=runs/domain
"""

import argparse
import dataclasses
import itertools
import random
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from etils import epath
from ml_collections import ConfigDict

from layoutlm_jax import files
from layoutlm_jax.analysis.comparison import compare
from layoutlm_jax.analysis.report import write_sections
from layoutlm_jax.analysis.systems import System, find_systems
from layoutlm_jax.analysis.tables import Table, comparison_table
from layoutlm_jax.configs import payslips, pretrain_folder
from layoutlm_jax.data_pipelines import splits
from layoutlm_jax.document import Page
from layoutlm_jax.encoding.tokenizer import Tokenizer
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.launch import cli
from layoutlm_jax.readers import formats, pdf
from layoutlm_jax.readers.order import upright
from layoutlm_jax.readers.reorder import in_reading_order
from layoutlm_jax.tasks import sweep_plan, train
from layoutlm_jax.training.run_folder import RunFolder

CORPORA = {"reports": "titles/bookmarked", "invoices": "fcc-invoices/train"}
HELD_OUT_SHARE = 0.05
SIZES = {
    "layers": 2,
    "width": 128,
    "window": 128,
    "vocabulary": 4000,
    "tokens": 400_000,  # Of each corpus, at most.
    "pretraining_epochs": 6,
    "epochs": 4,
    "max_steps": 0,  # Of each run, for a quick check.
}


def main(arguments: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workdir", required=True)
    parser.add_argument("--seeds", type=int, default=8)
    # At 2e-3 a model of the default size learns to answer O everywhere, and no more.
    parser.add_argument("--rates", type=float, nargs="+", default=[4e-4])
    for name, default in SIZES.items():
        parser.add_argument(f"--{name.replace('_', '-')}", type=int, default=default)
    options = parser.parse_args(arguments)
    workdir = files.absolute(options.workdir)

    tokens = write_corpora(options, workdir)
    starts = {"none": ""}
    pretraining = []
    for name in CORPORA:
        run = RunFolder(workdir / "pretraining" / name)
        scores = pretrain(options, workdir, name, run)
        starts[name] = str(run.model)
        pretraining.append(
            [name, f"{tokens:,}", f"{scores['loss']:.3f}", f"{scores['unigram_entropy']:.3f}"]
        )
        print("{}: {} tokens, held-out loss {}, unigram entropy {}".format(*pretraining[-1]))

    systems, rates = [], []
    for name, init in starts.items():
        config = sized(payslips.get_config(), options, workdir, init)
        config.data.overlap = options.window // 4
        config.train.update(
            epochs=options.epochs, batch_size=4, schedule="linear", warmup_share=0.1
        )
        f1s = [validation_f1(config, rate, workdir / "rates" / name) for rate in options.rates]
        config.train.learning_rate = options.rates[f1s.index(max(f1s))]
        rates.append([name, *(f"{100 * f1:.2f}" for f1 in f1s), f"{config.train.learning_rate:g}"])
        systems.append(finished_sweep(config, workdir / "payslips" / name, options.seeds))

    more = [
        comparison_table(compare(systems, over="groups"), "Significance over test customers"),
        Table(
            "Pre-training", ["Corpus", "Tokens", "Held-out loss", "Unigram entropy"], pretraining
        ),
        Table(
            "F1 on held-out training customers, by learning rate",
            ["Pre-training", *(f"{rate:g}" for rate in options.rates), "Chosen"],
            rates,
        ),
    ]
    for table in write_sections(workdir / "report", "Pre-training domain", {"": systems}, more):
        print(f"\n{table.markdown()}")


def write_corpora(options: argparse.Namespace, workdir: epath.Path) -> int:
    """Writes the vocabulary and both corpora. Returns the number of training tokens in each."""
    record = workdir / "corpora.json"
    sizes = {name: getattr(options, name) for name in ("window", "vocabulary", "tokens")}
    if record.exists():
        earlier = files.read_json(record)
        if earlier["sizes"] != sizes:
            raise LayoutLMError(f"{workdir} was made with {earlier['sizes']}. Choose another.")
        return earlier["training_tokens"]

    # A word is at least one token, so this many words are enough.
    pages = {name: read_pages(folder, options.tokens) for name, folder in CORPORA.items()}
    slips = [slip.pages[0] for slip in splits.load(payslips.get_config().data, "train")]
    # As many words from each source, so that the vocabulary suits neither corpus better.
    words = [[word for page in each for word in page.words] for each in (*pages.values(), slips)]
    fewest = min(map(len, words))
    sample = (word for each in words for word in random.Random(0).sample(each, fewest))
    tokenizer = Tokenizer.learn(sample, options.vocabulary)
    tokenizer.save(workdir / "vocabulary")

    totals = [sum(token_count(tokenizer, page.words) for page in each) for each in pages.values()]
    budget = min(options.tokens, *totals)
    held_out = round(HELD_OUT_SHARE * budget)
    for name, each in pages.items():
        remaining = iter(each)
        for split, share in (("test", held_out), ("train", budget - 2 * held_out)):
            folder = workdir / "corpora" / name / split
            folder.rmtree(missing_ok=True)
            for index, passage in enumerate(passages(remaining, tokenizer, options.window, share)):
                files.write_json(folder / f"{index:06d}.json", passage)
    # One more share is left spare, for the rest of the page on which the held-out part ends.
    files.write_json(record, {"sizes": sizes, "training_tokens": budget - 2 * held_out})
    return budget - 2 * held_out


def read_pages(folder: str, words: int) -> list[Page]:
    """Text pages of whole documents, until they hold this many words, in a random order."""
    paths = formats.find_files([files.data_dir(folder)])
    random.Random(0).shuffle(paths)
    pages: list[Page] = []
    for path in paths:
        if sum(len(page.words) for page in pages) < words:
            pages += [
                upright(in_reading_order(page)) for page in pdf.read_pages(path) if page.words
            ]
    random.Random(0).shuffle(pages)
    return pages


def passages(
    pages: Iterator[Page], tokenizer: Tokenizer, window: int, tokens: int
) -> Iterator[dict[str, Any]]:
    """Pages cut to the window, up to `tokens` in all, to the nearest word.

    A report's page holds more text than an invoice's. Cut alike, they give updates of one size.
    """
    for page in pages:
        ends = np.cumsum([len(pieces) for pieces in tokenizer.pieces(page.words)])
        # Short of the window, because the word on a cut goes whole into the next passage.
        numbers = ends[ends <= tokens] // (window - 8)
        for _, group in itertools.groupby(range(len(numbers)), numbers.item):
            indices = list(group)
            yield {"words": [page.words[i] for i in indices], "boxes": page.boxes[indices].tolist()}
        tokens -= ends[-1]
        if tokens <= 0:
            return
    raise LayoutLMError("A corpus ran out of pages. Give it more documents, or lower --tokens.")


def token_count(tokenizer: Tokenizer, words: Iterable[str]) -> int:
    return sum(map(len, tokenizer.pieces(list(words))))


def sized(
    config: ConfigDict, options: argparse.Namespace, workdir: epath.Path, init: str
) -> ConfigDict:
    config.model.update(init=init, vocabulary=str(workdir / "vocabulary"), dtype="float32")
    config.model.update(num_layers=options.layers, hidden_size=options.width, num_heads=2)
    config.model.local_start = True
    config.data.window = options.window
    config.runtime.rows_per_device = 4  # One short row is too little work for a call.
    config.train.max_steps = options.max_steps
    return config


def pretrain(
    options: argparse.Namespace, workdir: epath.Path, corpus: str, run: RunFolder
) -> dict[str, Any]:
    config = sized(pretrain_folder.get_config(), options, workdir, init="")
    config.data.update(dir=str(workdir / "corpora" / corpus), word_order="given")
    config.data.update(validation_share=0.0, eval_split="test")
    config.train.update(epochs=options.pretraining_epochs, batch_size=8, learning_rate=5e-4)
    if run.scores.exists() and run.config()["train"]["epochs"] != config.train.epochs:
        raise LayoutLMError(f"{run.path} was pre-trained for other epochs. Choose another folder.")
    return train.run_experiment(config, run.path)


def validation_f1(config: ConfigDict, rate: float, folder: epath.Path) -> float:
    """One seed, scored on training customers that it did not see."""
    trial = ConfigDict(config.to_dict())
    trial.data.update(validation_share=0.2, eval_split="validation")
    trial.train.learning_rate = rate
    return float(finished_sweep(trial, folder / f"{rate:g}", seeds=1).values("f1")[0])


def finished_sweep(config: ConfigDict, folder: epath.Path, seeds: int) -> System:
    if failed := sweep_plan.carry_out(sweep_plan.plan(config, folder, seeds, vary=[])):
        raise LayoutLMError(f"{len(failed)} runs in {folder} failed. The causes are above.")
    return dataclasses.replace(find_systems(folder)[0], name=folder.name)


if __name__ == "__main__":
    cli.run(main)
