"""Pages a second from records to masked, packed updates, for each second of processor time.

Example: python -m benchmarks.input_pipeline
"""

import itertools
import time
from collections.abc import Sequence

from layoutlm_jax.data_pipelines import records
from layoutlm_jax.data_pipelines.batching import MaskingBatcher
from layoutlm_jax.data_pipelines.feed import PageStream
from layoutlm_jax.launch import cli
from layoutlm_jax.tasks import config_files, starting_model


def main(arguments: Sequence[str]) -> None:
    payslips, paper = config_files.load("payslips"), config_files.load("docile")
    pages = records.pages(payslips.data, "train")
    batcher = MaskingBatcher(
        starting_model.tokenizer(paper, pages), starting_model.pipeline(paper, "masked_lm")
    )
    feed = PageStream(pages, batcher, paper.train.batch_size, seed=0, rows_per_device=1).feed()
    updates = feed.from_step(0)
    # The tokenizer remembers words, so only the first epoch is like a corpus of new pages.
    for name, epochs in (("first epoch", 1), ("later epochs", 10)):
        started = time.process_time()
        count = sum(u.examples for u in itertools.islice(updates, epochs * feed.steps_per_epoch))
        print(f"{name}: {count / (time.process_time() - started):,.0f} pages a second a core")


if __name__ == "__main__":
    cli.run(main)
