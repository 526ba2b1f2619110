"""The smallest real model, through the same path as `local`. It downloads 270 MB, once."""

import shutil
from collections import namedtuple

import httpx
import pytest

from forethought import Limits, ModelAccessError, calculator, create_react, create_rewoo
from forethought.models import local
from forethought.models.local import convert, fetch, open_local
from tests.helpers import answer, run

TINY = "HuggingFaceTB/SmolLM2-135M-Instruct"
pytestmark = pytest.mark.timeout(600)


@pytest.fixture
def empty_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("FORETHOUGHT_CACHE", str(tmp_path))
    return tmp_path


def test_the_converted_model_knows_what_the_original_knows():
    """With a wrong rotary permutation or tokenizer it would write nonsense."""
    model = open_local(TINY).bind(max_tokens=30)
    assert "Paris" in model.invoke("What is the capital of France?").text
    assert "Rome" in model.invoke("What is the capital of Italy?").text


@pytest.mark.parametrize("create", [create_react, create_rewoo])
def test_a_pattern_runs_on_it_under_its_grammar(create, monkeypatch):
    monkeypatch.setattr("forethought.models.local.server._REPLY_TOKENS", 120)
    name = f"local:{TINY}" if create is create_react else f"local:{fetch.find_gguf(TINY)}"
    graph = create(name, [calculator], limits=Limits(max_model_calls=3, max_repairs=0))
    result = run(graph, "What is 17 times 3?")
    usage = result["report"]["usage"]
    assert answer(result) and usage["input_tokens"] > 100 and usage["cost_usd"] == 0


def test_it_listens_on_loopback_and_wants_its_key():
    url = open_local(TINY).openai_api_base
    assert url.startswith("http://127.0.0.1:")
    assert httpx.post(f"{url}/chat/completions", json={}, trust_env=False).status_code == 401


def test_an_interrupted_conversion_leaves_no_model(empty_cache, monkeypatch, capsys):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(convert, "_interleave_rotary", interrupt)
        fetch.find_gguf(TINY)
    assert list(empty_cache.rglob("*.gguf")) == []
    assert f"Downloading {TINY}" in capsys.readouterr().err
    made = fetch.find_gguf(TINY)
    assert [
        path for path in empty_cache.rglob("*") if path.suffix in (".gguf", ".safetensors")
    ] == [made]


def test_disk_space_is_checked_first(empty_cache, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: namedtuple("Usage", "free")(10**8))
    with pytest.raises(ModelAccessError, match=r"needs 42\d MB.*100 MB is free"):
        fetch.find_gguf(TINY)
    assert list(empty_cache.rglob("*.safetensors")) == []


def test_a_ready_gguf_is_chosen_by_quality():
    names = ["m-Q4_0.gguf", "mmproj-Q8_0.gguf", *(f"m-Q8_0-0000{n}-of-00002.gguf" for n in (1, 2))]
    assert fetch._pick_gguf(names) == names[2:]


def test_what_cannot_be_loaded_is_named(tmp_path, monkeypatch):
    (tmp_path / "page.gguf").write_text("<html>")
    (tmp_path / "cut.gguf").write_bytes(fetch.find_gguf(TINY).read_bytes()[:5_000_000])
    for source, words in [
        (tmp_path / "none.gguf", "no model file"),
        (tmp_path / "page.gguf", "not a GGUF"),
        (tmp_path / "cut.gguf", "could not load"),
        ("../a/b/c", "neither"),
    ]:
        with pytest.raises(ModelAccessError, match=words):
            open_local(str(source))
    with pytest.raises(ModelAccessError, match="layout"):
        convert.layout_of({"model_type": "gpt2"})
    monkeypatch.setattr(local, "find_spec", lambda name: None)
    with pytest.raises(ModelAccessError, match=r"pip install .*\[local\]"):
        open_local("")
