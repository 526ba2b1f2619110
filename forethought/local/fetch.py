"""From a model's name to a GGUF file on this machine."""

from __future__ import annotations

import json
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import huggingface_hub as hub
from filelock import FileLock
from huggingface_hub.errors import GatedRepoError, HFValidationError, RepositoryNotFoundError
from huggingface_hub.utils import validate_repo_id  # type: ignore[attr-defined]

from forethought.errors import ForethoughtError, ModelAccessError
from forethought.local.convert import convert, layout_of
from forethought.local.notices import say, telling
from forethought.runtime.folders import cache_folder

_PREFERRED_QUANTS = ("q8_0", "q6_k", "q5_k_m", "q4_k_m", "q4_0")
_SOURCE_FILE = re.compile(r"model[^/]*\.safetensors|[^/]*(config|tokenizer|tokens_map)\.json")
_SHARD = re.compile(r"-\d{5}-of-\d{5}\.gguf$")
# They take 8.5, 6.6 and 4.5 bits a weight, against the source's 16 or more.
_CONVERTED_SHARE = {"q8_0": 0.55, "q6_k": 0.43, "q4_0": 0.32}


def find_gguf(source: str) -> Path:
    if source.lower().endswith(".gguf"):
        path = Path(source).expanduser()
        if not path.is_file():
            raise ModelAccessError(f"There is no model file at {path}.")
        return path.resolve()
    repo, _, quant = source.partition("@")
    try:
        validate_repo_id(repo)
        if "@" in source and not re.fullmatch(r"\w+", quant):
            raise HFValidationError
    except HFValidationError:
        raise ModelAccessError(
            f"{source!r} is neither a .gguf file nor a Hugging Face repository (owner/name, or "
            "owner/name@q4_0)."
        ) from None
    ready = cache_folder() / "models" / (repo.replace("/", "--") + (quant and f"@{quant.lower()}"))
    if not _models_in(ready):
        with _explained(repo):
            ready.parent.mkdir(parents=True, exist_ok=True)
            with _turn_to_install(ready):
                if not _models_in(ready):
                    _install(repo, quant.lower(), ready)
    return _models_in(ready)[0]


@contextmanager
def _turn_to_install(ready: Path) -> Iterator[None]:
    lock = FileLock(f"{ready}.lock")
    with telling(lambda: "Waiting for another process, which is fetching this model."):
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def _models_in(folder: Path) -> list[Path]:
    return sorted(folder.glob("*.gguf"))


@contextmanager
def _explained(repo: str) -> Iterator[None]:
    try:
        yield
    except ForethoughtError:
        raise
    except GatedRepoError as error:
        raise ModelAccessError(
            f"{repo} is gated: accept its licence on Hugging Face and set HF_TOKEN."
        ) from error
    except RepositoryNotFoundError as error:
        raise ModelAccessError(
            f"Hugging Face has no model {repo}. Check the name; a private one needs HF_TOKEN."
        ) from error
    except Exception as error:
        reason = " ".join(str(error).split())[:300]
        raise ModelAccessError(
            f"Could not fetch {repo}: {reason} Check the name and the connection, and try "
            "again. HF_ENDPOINT chooses a mirror."
        ) from error


def _install(repo: str, quant: str, ready: Path) -> None:
    """Work in a folder of its own; `ready` appears by one rename, whole or not at all."""
    work = ready.with_name(ready.name + ".partial")
    source, made = work / "source", work / "made"
    names = hub.list_repo_files(repo)
    ggufs, quant = _pick_gguf(names, quant), quant or "q6_k"
    if not ggufs and quant not in _CONVERTED_SHARE:
        raise ModelAccessError(
            f"{repo} has no {quant} file. Only {', '.join(_CONVERTED_SHARE)} can be made here."
        )
    wanted = ggufs or _pick_safetensors(repo, names, source)
    files = hub.snapshot_download(
        repo, allow_patterns=wanted, local_dir=source, dry_run=True, tqdm_class=_Quiet
    )
    total = sum(file.file_size or 0 for file in files)
    missing = sum(file.file_size or 0 for file in files if file.will_download)
    shutil.rmtree(made, ignore_errors=True)
    made.mkdir(parents=True)
    kept = total if ggufs else int(total * _CONVERTED_SHARE[quant])
    _check_space(work, missing + (0 if ggufs else kept), repo)
    say(
        f"Downloading {repo} from Hugging Face, once: {_size(missing)}. "
        f"It will take {_size(kept)} in {ready}."
    )
    with telling(partial(_growth, "Downloading", source, total)):
        hub.snapshot_download(repo, allow_patterns=wanted, local_dir=source, tqdm_class=_Quiet)
    for name in ggufs:
        (source / name).replace(made / Path(name).name)
    if not ggufs:
        say("Converting it for llama.cpp.")
        try:
            with telling(partial(_growth, "Converting", made, kept)):
                convert(source, made / f"model-{quant}.gguf", quant.upper())
        except BaseException:
            shutil.rmtree(made)
            raise
    shutil.rmtree(ready, ignore_errors=True)
    made.replace(ready)
    shutil.rmtree(work)
    say("The model is ready.")


class _Quiet(hub.utils.tqdm):  # type: ignore[name-defined, misc]
    def __init__(self, *args: object, **kwargs: object) -> None:
        super().__init__(*args, **{**kwargs, "disable": True})


def _pick_gguf(names: Sequence[str], wanted: str = "") -> list[str]:
    """The files of the best ready quantisation; several when it is split."""
    found = sorted(n for n in names if n.endswith(".gguf") and "mmproj" not in n.lower())
    found = [name for name in found if wanted in name.lower()]
    if not found:
        return []
    best = next((n for quant in _PREFERRED_QUANTS for n in found if quant in n.lower()), found[0])
    return [name for name in found if _SHARD.sub("", name) == _SHARD.sub("", best)]


def _pick_safetensors(repo: str, names: Sequence[str], source: Path) -> list[str]:
    wanted = [n for n in names if _SOURCE_FILE.fullmatch(n) or n == "chat_template.jinja"]
    if "config.json" not in wanted or not any(n.endswith(".safetensors") for n in wanted):
        raise ModelAccessError(f"{repo} has neither GGUF nor safetensors weights.")
    config = hub.hf_hub_download(repo, "config.json", local_dir=source, tqdm_class=_Quiet)
    # Refuse an unknown layout before gigabytes are fetched.
    layout_of(json.loads(Path(config).read_text(encoding="utf-8")))
    if "tokenizer.json" not in wanted:
        raise ModelAccessError(f"{repo} has no tokenizer.json. Choose a GGUF copy of it.")
    return wanted


def _check_space(folder: Path, needed: int, repo: str) -> None:
    free = shutil.disk_usage(folder).free
    if free < needed:
        raise ModelAccessError(
            f"{repo} needs {_size(needed)} of disk space in {cache_folder()}, and {_size(free)} "
            "is free. Free some, or set FORETHOUGHT_CACHE to a folder on another disk."
        )


def _size(size: int) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"


def _growth(doing: str, folder: Path, total: int) -> str:
    size = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
    return f"{doing}: {_size(size)} of about {_size(total)}."
