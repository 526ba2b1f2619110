"""Safetensors of a Llama-like layout to a quantised GGUF file, one tensor in memory at a time."""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401  (teaches numpy bfloat16)
import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

from forethought.errors import ModelAccessError
from forethought.local.quantise import kind_for, quantise

_ARCHITECTURES = {
    "llama": gguf.MODEL_ARCH.LLAMA,
    "smollm3": gguf.MODEL_ARCH.SMOLLM3,
    "granite": gguf.MODEL_ARCH.GRANITE,
}
_LLAMA3_SPLIT = r"\p{N}{1,3}"


def layout_of(config: Mapping[str, Any]) -> gguf.MODEL_ARCH:
    kind = config.get("model_type")
    if kind not in _ARCHITECTURES or config.get("rope_scaling"):
        what = f"{kind} with scaled positions" if kind in _ARCHITECTURES else kind
        raise ModelAccessError(
            f"This model's layout ({what}) cannot be converted; the known ones are "
            f"{', '.join(_ARCHITECTURES)}. Choose a GGUF copy of it."
        )
    return _ARCHITECTURES[kind]


def convert(source: Path, target: Path, quant: str) -> None:
    config = json.loads((source / "config.json").read_text(encoding="utf-8"))
    architecture = layout_of(config)
    writer = gguf.GGUFWriter(target, gguf.MODEL_ARCH_NAMES[architecture])
    try:
        writer.add_file_type(gguf.LlamaFileType[f"MOSTLY_{quant}"])
        _add_sizes(writer, config)
        _add_tokenizer(writer, source, config)
        names = gguf.get_tensor_name_map(architecture, config["num_hidden_layers"])
        _write_tensors(writer, sorted(source.glob("*.safetensors")), names, config, quant)
    finally:
        writer.close()


def _add_sizes(writer: gguf.GGUFWriter, config: Mapping[str, Any]) -> None:
    heads = config["num_attention_heads"]
    head_size = config.get("head_dim") or config["hidden_size"] // heads
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads)
    writer.add_head_count_kv(config.get("num_key_value_heads", heads))
    writer.add_key_length(head_size)
    writer.add_value_length(head_size)
    writer.add_rope_dimension_count(head_size)
    writer.add_rope_freq_base((config.get("rope_parameters") or config).get("rope_theta", 10000))
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_vocab_size(config["vocab_size"])
    if config["model_type"] == "granite":
        writer.add_attention_scale(config["attention_multiplier"])
        writer.add_embedding_scale(config["embedding_multiplier"])
        writer.add_residual_scale(config["residual_multiplier"])
        writer.add_logit_scale(config["logits_scaling"])


def _add_tokenizer(writer: gguf.GGUFWriter, source: Path, config: Mapping[str, Any]) -> None:
    tokenizer = json.loads((source / "tokenizer.json").read_text(encoding="utf-8"))
    size = config["vocab_size"]
    tokens = [f"[PAD{index}]" for index in range(size)]
    kinds = [gguf.TokenType.UNUSED] * size
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(_pre_tokenizer(tokenizer, config))
    for text, index in tokenizer["model"]["vocab"].items():
        tokens[index], kinds[index] = text, gguf.TokenType.NORMAL
    for added in tokenizer["added_tokens"]:
        kind = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
        tokens[added["id"]], kinds[added["id"]] = added["content"], kind
    writer.add_token_list(tokens)
    writer.add_token_types(kinds)
    special = gguf.SpecialVocab(source, load_merges=True, n_vocab=size)
    special.add_special_token.setdefault("bos", False)
    special.add_to_gguf(writer, quiet=True)


def _pre_tokenizer(tokenizer: Mapping[str, Any], config: Mapping[str, Any]) -> str:
    """llama.cpp's name for the way this tokenizer splits text. A wrong one garbles silently."""
    splitting = tokenizer.get("pre_tokenizer") or {}
    parts = splitting.get("pretokenizers", [splitting])
    kinds = [part.get("type") for part in parts]
    if kinds == ["Digits", "ByteLevel"]:
        return "refact" if config["model_type"] == "granite" else "smollm"
    if kinds == ["ByteLevel"]:
        return "refact" if config["model_type"] == "granite" else "gpt-2"
    if kinds == ["Split", "ByteLevel"] and _LLAMA3_SPLIT in parts[0]["pattern"].get("Regex", ""):
        return "smaug-bpe" if config["model_type"] == "smollm3" else "llama-bpe"
    raise ModelAccessError("This model's tokenizer cannot be converted. Choose a GGUF copy of it.")


def _write_tensors(
    writer: gguf.GGUFWriter,
    shards: list[Path],
    names: gguf.TensorNameMap,
    config: Mapping[str, Any],
    quant: str,
) -> None:
    tensors = []
    for shard in shards:
        weights: Any = safe_open(shard, framework="numpy")
        for key in weights.keys():  # noqa: SIM118  (not a dict)
            if key.endswith("inv_freq"):
                continue
            name = names.get_name(key, try_suffixes=(".weight", ".bias"))
            if name is None:
                raise ModelAccessError(f"The tensor {key} is unknown. Choose a GGUF copy.")
            shape = tuple(weights.get_slice(key).get_shape())
            # The tensors that read and write tokens lose the most at 4 bits.
            finer = quant == "Q4_0" and not name.startswith("blk.")
            kind = kind_for(shape, "Q6_K" if finer else quant)
            size = int(np.prod(gguf.quant_shape_to_byte_shape(shape, kind)))
            writer.add_tensor_info(name, shape, np.dtype(np.float32), size, kind)
            tensors.append((weights, key, kind))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    heads = config["num_attention_heads"]
    for weights, key, kind in tensors:
        values = weights.get_tensor(key).astype(np.float32)
        if ".q_proj." in key:
            values = _interleave_rotary(values, heads)
        elif ".k_proj." in key:
            values = _interleave_rotary(values, config.get("num_key_value_heads", heads))
        writer.write_tensor_data(quantise(values, kind))


def _interleave_rotary(values: NDArray[np.float32], heads: int) -> NDArray[np.float32]:
    """Transformers pairs the two halves of a head; llama.cpp pairs neighbouring rows."""
    halves = values.reshape(heads, 2, -1, *values.shape[1:])
    return halves.swapaxes(1, 2).reshape(values.shape)
