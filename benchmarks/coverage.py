"""Accuracy against coverage of a finished run, as the confidence threshold moves.

Example: python -m benchmarks.coverage runs/payslips
"""

import argparse

from layoutlm_jax import files
from layoutlm_jax.evaluation import predictions
from layoutlm_jax.evaluation.coverage import coverage, format_coverage
from layoutlm_jax.extraction.calibration import calibrated
from layoutlm_jax.extraction.declared_fields import judged
from layoutlm_jax.inference.pipeline import PipelineConfig
from layoutlm_jax.training.run_folder import RunFolder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=files.absolute)
    run = RunFolder(parser.parse_args().run)
    schema = PipelineConfig.from_json(
        files.read_json(run.model / "config.json")["layoutlm_jax"]
    ).schema
    # A run that was trained from values has judged its fields against the table already.
    rows = files.read_json(run.scores).get("coverage") or coverage(
        [
            (calibrated(confidence, schema.calibration), right)
            for page in predictions.read(run.predictions)
            for confidence, right in judged(page, schema)
        ]
    )
    print("Calibrated." if schema.calibration else "Not calibrated.", end="\n\n")
    print(format_coverage(rows))


if __name__ == "__main__":
    main()
