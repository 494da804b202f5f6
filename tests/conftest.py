import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("quick")


def pytest_configure(config):
    """Keeps the tests' records and compiled programs out of the user's cache."""
    if "LAYOUTLM_JAX_CACHE" not in os.environ:
        cache = tempfile.TemporaryDirectory(prefix="layoutlm-jax-")
        config.add_cleanup(cache.cleanup)
        os.environ["LAYOUTLM_JAX_CACHE"] = cache.name
    os.environ.setdefault("JAX_PLATFORMS", "cpu")
    os.environ.pop("DOCILE_TOKEN", None)


@pytest.fixture(scope="session")
def real_data():
    """real_data("payslips") is that folder of real data, or skips the test."""

    def folder(name):
        root = os.environ.get("LAYOUTLM_JAX_DATA")
        if not root or not Path(root, name).exists():
            pytest.skip(f"needs {name} under $LAYOUTLM_JAX_DATA")
        return Path(root, name)

    return folder


@pytest.fixture(scope="session")
def command():
    """Runs `python launch/NAME.py ARGUMENTS`, which must succeed unless `fails` is set."""

    def run(name, *arguments, fails=False, env=None, cwd=None):
        script = Path(__file__).parents[1] / "launch" / f"{name}.py"
        result = subprocess.run(
            [sys.executable, script, *map(str, arguments)],
            capture_output=True,
            text=True,
            env=os.environ | (env or {}),
            cwd=cwd,
        )
        assert "Traceback" not in result.stderr, result.stderr
        assert bool(result.returncode) == fails, result.stderr
        return result

    return run
