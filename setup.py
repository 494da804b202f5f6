from pathlib import Path

from setuptools import find_packages, setup

setup(
    name="layoutlm-jax",
    version="0.1.0",
    description="LayoutLM in JAX: fields and headings from financial documents",
    long_description=Path("README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license="MIT",
    python_requires=">=3.11",
    # configs, launch and data_pipelines come in through the links in layoutlm_jax/,
    # so that an install adds a single top-level name.
    packages=find_packages(include=["layoutlm_jax", "layoutlm_jax.*"]),
    package_data={"": ["py.typed", "*.html", "*.css", "*.txt", "*.sbatch", "*.sh"]},
    entry_points={"console_scripts": ["layoutlm-jax = layoutlm_jax.launch.cli:main"]},
    install_requires=[
        "absl-py>=2.1",
        "babel>=2.14",
        "defusedxml>=0.7",
        "etils[epath]>=1.12",
        "filelock>=3.16",
        "flax>=0.12",
        "grain>=0.2.19",
        "huggingface-hub>=1.0",
        "importlib-resources>=6",  # TFDS needs it, and does not say so.
        "jax>=0.10",
        "jaxtyping>=0.3",
        "matplotlib>=3.10",
        "ml-collections>=1.1",
        "numpy>=2.0",
        "optax>=0.2.6",
        "orbax-checkpoint>=0.12",
        "pillow>=11",
        "pypdfium2>=5",
        "rapidfuzz>=3",
        "safetensors>=0.5",
        "scikit-learn>=1.6",
        "scipy>=1.14",
        "tensorboardX>=2.6",
        "tensorflow-datasets>=4.9.10",
        "tokenizers>=0.22",
        "tqdm>=4.66",
        "transformers>=5",
    ],
    extras_require={
        "dev": [
            "hypothesis",
            "mypy",
            "pdfplumber",
            "pytest",
            "ruff",
            "seqeval",
            "tensorboard",
            "torch",
        ],
    },
)
