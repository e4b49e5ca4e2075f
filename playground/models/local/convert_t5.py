"""Turns a flan-t5 checkpoint into a folder that CTranslate2 runs at 8 bits, without torch."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2 import specs

from playground.models.local.safetensors import Tensor, Tensors


def convert_t5(files: dict[str, Path], target: Path) -> None:
    config = json.loads(files["config.json"].read_bytes())
    tensors = Tensors(files["model.safetensors"])
    spec = specs.TransformerSpec.from_config(
        (config["num_layers"], config["num_decoder_layers"]),
        config["num_heads"],
        activation=specs.Activation.GELUTanh,
        ffn_glu=True,
        relative_attention_bias=True,
        rms_norm=True,
    )
    _set(spec.encoder.embeddings[0], tensors["shared.weight"])
    _set(spec.decoder.embeddings, tensors["shared.weight"])
    _set(spec.decoder.projection, tensors["lm_head.weight"])
    for side in ("encoder", "decoder"):
        _fill_stack(getattr(spec, side), side, tensors, config)

    tokenizer = json.loads(files["tokenizer.json"].read_bytes())
    tokens = [token for token, _ in tokenizer["model"]["vocab"]]
    tokens += [f"<unused_{n}>" for n in range(config["vocab_size"] - len(tokens))]
    spec.register_source_vocabulary(tokens)
    spec.register_target_vocabulary(tokens)
    spec.config.bos_token = spec.config.decoder_start_token = "<pad>"
    spec.validate()
    target.mkdir(exist_ok=True)
    spec.save(str(target))
    (target / "tokenizer.json").write_bytes(files["tokenizer.json"].read_bytes())


def _set(part: Any, weights: Tensor) -> None:
    """Rounds each row to 8 bits at once, so that the full model is never in memory."""
    part.weight_scale = 127 / np.maximum(np.abs(weights).max(axis=1), np.float32(1e-12))
    part.weight = np.rint(weights * part.weight_scale[:, None]).astype(np.int8)


def _fill_stack(stack: Any, side: str, tensors: Tensors, config: dict[str, Any]) -> None:
    stack.scale_embeddings = False
    stack.layer_norm.gamma = tensors[f"{side}.final_layer_norm.weight"]
    # Only the first block holds the bias for positions, and all use it.
    bias = tensors[f"{side}.block.0.layer.0.SelfAttention.relative_attention_bias.weight"]
    for n, block in enumerate(stack.layer):
        own = block.self_attention
        own.relative_attention_bias = bias
        own.relative_attention_max_distance = np.int32(config["relative_attention_max_distance"])
        # Each part, the checkpoint's name for it, and the matrices that each of its own joins.
        parts = [(own, "SelfAttention", own.linear, ["q k v", "o"])]
        if side == "decoder":
            cross = block.attention
            parts.append((cross, "EncDecAttention", cross.linear, ["q", "k v", "o"]))
        for attention, *_ in parts:
            attention.queries_scale = 1.0
        ffn = block.ffn
        linears = [ffn.linear_0, ffn.linear_0_noact, ffn.linear_1]
        parts.append((ffn, "DenseReluDense", linears, ["wi_0", "wi_1", "wo"]))
        for position, (part, name, linears, sources) in enumerate(parts):
            layer = f"{side}.block.{n}.layer.{position}"
            part.layer_norm.gamma = tensors[f"{layer}.layer_norm.weight"]
            for linear, keys in zip(linears, sources, strict=True):
                matrices = [tensors[f"{layer}.{name}.{key}.weight"] for key in keys.split()]
                _set(linear, np.concatenate(matrices))
