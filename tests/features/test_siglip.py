"""The towers against plain numpy on tiny random weights, and against transformers on the real ones."""

import hashlib
from dataclasses import replace

import numpy as np
import pytest
from safetensors.numpy import save_file
from scipy.special import softmax
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from milstudio.arrays import unit_length
from milstudio.errors import WeightsError
from milstudio.features import TEXTS, WORDS
from milstudio.features.backbones.weights import SIGLIP
from tests.support.words import answers, real_answers

needs_weights = pytest.mark.skipif(
    not all(file.find() for file in SIGLIP.files), reason="the weights are not on disk"
)
WIDTH, HEADS, LAYERS, PATCH, LENGTH = 128, 2, 2, 4, 6
VOCABULARY = ["<unk>", "</s>", "red", "deer"]


def random_weights():
    random, weights = np.random.default_rng(0), {}

    def add(name, *shape):
        scale = np.prod(shape[1:]) ** -0.5
        weights[f"{name}.weight"] = (
            scale * random.normal(size=shape) if shape[1:] else random.uniform(1, 2, shape)
        )
        weights[f"{name}.bias"] = 0.2 * random.normal(size=shape[0])

    def add_perceptron(block, norm):
        add(f"{block}.{norm}", WIDTH)
        add(f"{block}.mlp.fc1", 2 * WIDTH, WIDTH)
        add(f"{block}.mlp.fc2", WIDTH, 2 * WIDTH)

    for tower, count in (("vision_model", 9), ("text_model", LENGTH)):
        weights[f"{tower}.embeddings.position_embedding.weight"] = random.normal(size=(count, WIDTH))
        for block in (f"{tower}.encoder.layers.{depth}" for depth in range(LAYERS)):
            add(f"{block}.layer_norm1", WIDTH)
            add_perceptron(block, "layer_norm2")
            for name in ("q", "k", "v", "out"):
                add(f"{block}.self_attn.{name}_proj", WIDTH, WIDTH)
    add("vision_model.embeddings.patch_embedding", WIDTH, 3, PATCH, PATCH)
    add("vision_model.post_layernorm", WIDTH)
    add("vision_model.head.attention.out_proj", WIDTH, WIDTH)
    add_perceptron("vision_model.head", "layernorm")
    add("text_model.final_layer_norm", WIDTH)
    add("text_model.head", WIDTH, WIDTH)
    weights |= {
        "vision_model.head.probe": random.normal(size=(1, 1, WIDTH)),
        "vision_model.head.attention.in_proj_weight": random.normal(size=(3 * WIDTH, WIDTH)) / WIDTH**0.5,
        "vision_model.head.attention.in_proj_bias": random.normal(size=3 * WIDTH),
        "text_model.embeddings.token_embedding.weight": random.normal(size=(len(VOCABULARY), WIDTH)),
    }
    return {name: array.astype(np.float32) for name, array in weights.items()}


W = random_weights()


def linear(x, name):
    return x @ W[f"{name}.weight"].reshape(-1, x.shape[1]).T + W[f"{name}.bias"]


def norm(x, name):
    standard = (x - x.mean(axis=1, keepdims=True)) / np.sqrt(x.var(axis=1, keepdims=True) + 1e-6)
    return standard * W[f"{name}.weight"] + W[f"{name}.bias"]


def attention(query, key, value):
    heads = zip(*(np.split(x, HEADS, axis=1) for x in (query, key, value)), strict=True)
    return np.hstack([softmax(q @ k.T / np.sqrt(q.shape[1]), axis=1) @ v for q, k, v in heads])


def perceptron(x, block, name):
    wide = linear(norm(x, f"{block}.{name}"), f"{block}.mlp.fc1")
    hidden = wide / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (wide + 0.044715 * wide**3)))
    return x + linear(hidden, f"{block}.mlp.fc2")


def encode(x, tower):
    x = x + W[f"{tower}.embeddings.position_embedding.weight"]
    for block in (f"{tower}.encoder.layers.{depth}" for depth in range(LAYERS)):
        normed = norm(x, f"{block}.layer_norm1")
        mixed = attention(*(linear(normed, f"{block}.self_attn.{name}_proj") for name in "qkv"))
        x = perceptron(x + linear(mixed, f"{block}.self_attn.out_proj"), block, "layer_norm2")
    return x


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    """Pinned like the real weights, and their folder."""
    folder = tmp_path_factory.mktemp("tiny")
    save_file(W, folder / "model.safetensors")
    tokenizer = Tokenizer(models.WordLevel({word: n for n, word in enumerate(VOCABULARY)}, "<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.TemplateProcessing("$A </s>", special_tokens=[("</s>", 1)])
    tokenizer.save(str(folder / "tokenizer.json"))
    model, words = (
        replace(file, sha256=hashlib.sha256((folder / file.file).read_bytes()).hexdigest())
        for file in SIGLIP.files
    )
    return replace(model, tokenizer=words), folder


def test_the_image_tower_equals_a_plain_one(tiny):
    pixels = np.random.default_rng(1).integers(0, 256, (3 * PATCH, 3 * PATCH, 3), np.uint8)
    planes, corners = pixels.transpose(2, 0, 1) / 127.5 - 1, range(0, 3 * PATCH, PATCH)
    patches = np.array([planes[:, y : y + PATCH, x : x + PATCH].ravel() for y in corners for x in corners])
    tokens = encode(linear(patches, "vision_model.embeddings.patch_embedding"), "vision_model")
    tokens, head = norm(tokens, "vision_model.post_layernorm"), "vision_model.head"
    joint = (np.split(W[f"{head}.attention.in_proj_{part}"], 3) for part in ("weight", "bias"))
    asked = (x @ w.T + b for x, w, b in zip((W[f"{head}.probe"][0], tokens, tokens), *joint, strict=True))
    expected = perceptron(linear(attention(*asked), f"{head}.attention.out_proj"), head, "layernorm")
    tower = replace(WORDS, weights=tiny[0]).load(tiny[1])
    assert tower(pixels) @ unit_length(expected[0]) > 0.999
    assert tower(pixels[:1, :7]).shape == (WIDTH,)


@pytest.mark.parametrize(("text", "tokens"), [("red deer", [2, 3, 1, 1, 1, 1]), ("deer " * 9, [3] * 5 + [1])])
def test_the_text_tower_equals_a_plain_one(tiny, text, tokens):
    encoded = encode(W["text_model.embeddings.token_embedding.weight"][tokens], "text_model")
    expected = linear(norm(encoded, "text_model.final_layer_norm")[-1:], "text_model.head")
    assert replace(TEXTS, weights=tiny[0]).load(tiny[1])(text) @ unit_length(expected[0]) > 0.999


def test_another_file_is_refused_by_its_network(tiny):
    with pytest.raises(WeightsError, match="not the weights of google/siglip") as refusal:
        WORDS.load(tiny[1])
    assert refusal.value.repository == SIGLIP.repository


@needs_weights
def test_the_towers_equal_the_reference_implementation():
    """From transformers' SiglipModel: the tokens, the start of each unit embedding, and their cosines."""
    y, x = np.indices((182, 266))
    pixels = np.dstack([(3 * x + y) % 256, x * y // 64 % 256, 255 * ((x // 20 + y // 30) % 2)])
    photo, texts = WORDS.load()(pixels.astype(np.uint8)), TEXTS.load()
    assert photo[:6] == pytest.approx([0.0038, -0.0014, 0.0103, -0.0147, -0.0033, -0.0031], abs=0.005)
    board = texts("a photo of a chessboard.")
    assert board[:6] == pytest.approx([0.0002, -0.0157, -0.0172, -0.0435, -0.0375, -0.0185], abs=0.003)
    assert (
        texts.tokens("Größe 007, Reh!") == [6646, 6201, 198, 162, 288, 262, 24312, 262, 332, 387] + [1] * 54
    )
    assert [photo @ board, photo @ texts("Größe 007, Reh!")] == pytest.approx([0.0637, -0.0543], abs=0.004)


@needs_weights
def test_the_stand_ins_answer_as_the_towers_do():
    fresh = real_answers(step=40)
    for name in ("photos", "texts"):
        kept, made = (unit_length(rows.astype(float)) for rows in (answers()[name][::40], fresh[name]))
        assert ((kept * made).sum(axis=1) > 0.99).all(), "out of date: run python -m tests.support.words"
