"""The F1 and the calibration of models, such as one and its export, on labelled pages.

Example: python -m benchmarks.extraction.scores payslips/test --models runs/best best-int8
"""

import argparse
import os

import numpy as np
from tabulate import tabulate

import layoutlm_jax
from layoutlm_jax.evaluation.scores import score
from layoutlm_jax.extraction.calibration import calibrated
from layoutlm_jax.extraction.declared_fields import judged
from layoutlm_jax.readers.formats import find_files

BINS = 10


def calibration_error(confidences: np.ndarray, right: np.ndarray) -> float:
    """The mean gap between confidence and accuracy, over equal ranges of confidence."""
    bins = np.minimum(confidences * BINS, BINS - 1).astype(int)
    return np.abs(np.bincount(bins, confidences - right)).sum() / len(right)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--models", nargs="+", required=True)
    options = parser.parse_args()

    rows = []
    for model in options.models:
        extractor = layoutlm_jax.load(model)
        files = map(os.fspath, find_files([options.folder]))
        tagged, schema = list(extractor.tag(map(extractor.reader(), files))), extractor.schema
        outcomes = [
            (calibrated(confidence, schema.calibration), right)
            for document in tagged
            for confidence, right in judged(document, schema)
        ]
        error = calibration_error(*np.array(outcomes).T)
        rows.append([model, 100 * score(tagged)["f1"], len(outcomes), 100 * error])
    print(tabulate(rows, ("Model", "F1", "Fields", "Calibration error, %"), "github", ".2f"))


if __name__ == "__main__":
    main()
