import functools
import pickle
from pathlib import Path

import pytest

from layoutlm_jax.data_pipelines import records
from layoutlm_jax.data_pipelines.chunk import Chunk
from layoutlm_jax.document import Document
from tests import small


@pytest.mark.skipif(not Path("/proc/self/fd").exists(), reason="counts open files in /proc")
def test_only_a_few_chunks_are_open_at_once(tmp_path, monkeypatch):
    monkeypatch.setenv("LAYOUTLM_JAX_CACHE", str(tmp_path))
    monkeypatch.setattr(records, "_opened", functools.lru_cache(2)(records._opened.__wrapped__))
    documents = [Document(str(n), [small.page([str(n)])] * 2) for n in range(6)]
    chunks = [Chunk(x.id, f"chunk{x.id}", functools.partial(list, [x])) for x in documents]
    pages = pickle.loads(pickle.dumps(records.Pages(records.prepare(chunks))))
    assert [x.pages[0].words[0] for x in pages[::-1]] == [*"554433221100"]
    opened = [str(file.resolve()) for file in Path("/proc/self/fd").iterdir()]
    assert sum("array_record" in name and str(tmp_path) in name for name in opened) == 2
