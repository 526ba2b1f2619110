"""The smallest real model, through the same path as `local`. It downloads 270 MB, once."""

import os
import shutil
import subprocess
import sys
from collections import namedtuple
from typing import Literal

import gguf
import httpx
import numpy as np
import pytest

from forethought import (
    Limits,
    ModelAccessError,
    calculator,
    create_react,
    create_rewoo,
    local,
    tool_options,
)
from forethought.local import convert, fetch, notices, open_local
from forethought.local.quantise import kind_for, quantise
from forethought.local.server import thread_count
from forethought.profiles.small import claims, copying, grammars, profile
from forethought.profiles.small.program_grammar import program_grammar
from forethought.tools.toolbox import Toolbox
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
    monkeypatch.setattr("forethought.local.server._REPLY_TOKENS", 120)
    name = f"local:{TINY}" if create is create_react else f"local:{fetch.find_gguf(TINY)}"
    # Reading the agent's built-in examples would take most of this file's time.
    examples = {"agent": [{"input": "Hello", "output": "Final Answer: Hello."}]}
    monkeypatch.setitem(profile._DIALOGUES, "program", [("Request: Hello", "# No.\npass")])
    limits = Limits(max_model_calls=3, max_repairs=0)
    graph = create(name, [calculator], limits=limits, examples=examples)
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
    with pytest.raises(ModelAccessError, match=r"needs 38\d MB.*100 MB is free"):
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


@pytest.mark.parametrize(
    ("cores", "quota", "threads"),
    [(2, "max 100000", 2), (64, "max 100000", 32), (64, "250000 100000", 2), (8, "5000 100000", 1)],
)
def test_threads_keep_to_the_cores_and_a_containers_quota(
    cores, quota, threads, tmp_path, monkeypatch
):
    (tmp_path / "cpu.max").write_text(quota)
    monkeypatch.setattr("forethought.local.server._QUOTA", tmp_path / "cpu.max")
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(cores), raising=False)
    monkeypatch.delenv("FORETHOUGHT_THREADS", raising=False)
    assert thread_count() == threads
    monkeypatch.setenv("FORETHOUGHT_THREADS", "3")
    assert thread_count() == 3


def test_four_bits_make_a_smaller_model_that_still_knows_things():
    assert (
        fetch.find_gguf(f"{TINY}@Q4_0").stat().st_size < 0.8 * fetch.find_gguf(TINY).stat().st_size
    )
    model = open_local(f"{TINY}@q4_0").bind(max_tokens=20)
    assert "Paris" in model.invoke("What is the capital of France?").text
    with pytest.raises(ModelAccessError, match="Only q8_0, q6_k, q4_0"):
        fetch.find_gguf(f"{TINY}@q3_k")


def test_each_roles_prompt_stays_in_the_cache_while_another_role_speaks():
    model = open_local(TINY).bind(max_tokens=1)

    def cached(role, question):
        usage = model.invoke(
            [("system", f"You are the {role}. " * 20), ("user", question)]
        ).usage_metadata
        return usage["input_token_details"]["cache_read"] / usage["input_tokens"]

    shares = [cached(role, f"Question {n}?") for n, role in enumerate(["planner", "solver"] * 2)]
    assert max(shares[:2]) < 0.2 and min(shares[2:]) > 0.8


def test_examples_are_read_once_for_all_processes_and_no_request_is_kept(tmp_path):
    script = f"""
from langchain_core.messages import AIMessage
from forethought.local import EXAMPLE, open_local
turns = [("user", "Count: " + "one two " * 150), AIMessage("Three.", name=EXAMPLE)]
open_local({str(fetch.find_gguf(TINY))!r}).invoke([*turns, ("user", "Go " * 200)], max_tokens=1)
"""

    def start():
        env = {**os.environ, "FORETHOUGHT_CACHE": str(tmp_path)}
        done = subprocess.run([sys.executable, "-c", script], env=env, capture_output=True)
        assert done.returncode == 0, done.stderr
        (file,) = tmp_path.rglob("*.slot")
        return b"reading its examples" in done.stderr, file.stat().st_ino, file.read_bytes()[:12]

    (said, inode, head), again = start(), start()
    assert said and again == (False, inode, head)  # read again, it would be saved again
    assert 300 < int.from_bytes(head[8:], "little") < 400  # its tokens


def test_a_long_call_says_what_it_is_doing(monkeypatch):
    said = []
    monkeypatch.setattr(notices, "_SECONDS", 0.02)
    monkeypatch.setattr(notices, "say", said.append)
    open_local(TINY).invoke("Tell a story.", max_tokens=60, extra_body={"ignore_eos": True})
    assert any("is writing" in line for line in said)


def test_llama_cpp_takes_every_grammar():
    @tool_options(read_only=True)
    def search(
        query: str, kind: Literal['a "b"', "燕"] | None = None, page_id: int = 1, name: str = ""
    ): ...

    model, specs = open_local(TINY), Toolbox([calculator, search]).specs
    searching = Toolbox([tool_options(passages=True)(search)]).specs
    later = dict.fromkeys(["knows_an_id", "has_variables", "may_keep"], True)
    first_plan = dict.fromkeys(later, False)
    starts = [
        (program_grammar(specs, [], unseen=["search"], told="", **first_plan), "#"),
        (f"root ::= answer\n{claims._DENIAL['en']}", "I"),
        (
            grammars.agent_grammar(specs, ["other"], "燕鸥", thoughts=False, answer=claims._ANY),
            "FA",
        ),
        (grammars.agent_grammar({}, [], "", thoughts=True, answer=claims._NO_CLAIM), "T"),
        (grammars.plan_grammar(specs, ["other"], may_keep=True), "{"),
        (grammars.goals_grammar(["分析员"], may_omit=True, may_keep=False), "{"),
        (grammars.sentences_grammar(may_keep=False), "{"),
        (grammars.lines_grammar(3), "-"),
        (grammars.numbers_grammar(3, 2), "123"),
        (grammars.verdict_grammar("Score", "01"), "R"),
        (program_grammar(specs, ["a.b"], unseen=["search"], told="燕 a", **later), "#{"),
        (program_grammar(searching, [], unseen=[], told="", **first_plan), "#"),
        (program_grammar({}, [], unseen=[], told="", **first_plan), "#"),
        (copying.fact_grammar("Ada > which?", {"a": '["Ada: 燕"]'}), "ynC燕"),
        (copying.number_grammar({"a": "04.5 of 1,200"}), "-0123456789C"),
        (grammars.BLANK_FORM, "{"),
        (local.schema_grammar({"type": "array", "items": {"type": "integer"}}), "["),
    ]
    report = claims.report_grammar("1,200.50 on 03 " * 99, "zh")
    assert model.invoke("Hi", max_tokens=4, extra_body={"grammar": report}).text[0] >= "\u4e00"
    for grammar, first in starts:
        assert model.invoke("Hi", max_tokens=2, extra_body={"grammar": grammar}).text[0] in first


def test_six_bit_weights_read_back_closely():
    weights = np.random.default_rng(0).normal(size=(70, 512)).astype(np.float32)
    weights[0] = 0
    kind = kind_for(weights.shape, "Q6_K")
    read_back = gguf.dequantize(quantise(weights, kind), kind)
    assert kind.name == "Q6_K" and np.sqrt(np.mean((read_back - weights) ** 2)) < 0.02
    assert [kind_for(shape, "Q6_K").name for shape in ((4, 576), (512,))] == ["Q8_0", "F32"]
