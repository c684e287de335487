import itertools
import typing

import numpy as np
import pytest
import pywt
import timm
import torch
from safetensors.torch import save_file

from forensic_cli.errors import CheckpointError, UsageError
from forensic_cli.models.checkpoint import KEY, Checkpoint, load_checkpoint, save_checkpoint
from forensic_cli.models.config import CueNetConfig, Description, DNetConfig, Encoder, Preprocessing
from forensic_cli.models.convnext import ConvNextEncoder
from forensic_cli.models.device import choose_device
from forensic_cli.models.fixed_encoders import HaarEncoder, SrmEncoder
from forensic_cli.models.networks import build_network
from forensic_cli.models.pretrained import load_pretrained_encoder
from forensic_cli.models.tensor_file import read_tensor_file, write_tensor_file

ATTO = "convnextv2-atto"
# Table 7 of Re-MTKD, and Tables III to V of D-Net.
CONFIGS = [
    CueNetConfig(blocks=4, width=8),
    CueNetConfig(encoder=ATTO, width=8, pooling="mean"),
    *(CueNetConfig(encoder=ATTO, width=8, ppm=False, edge=edge) for edge in ("none", "low", "high")),
    *(
        DNetConfig(width=4, depth=depth, downsampling=how, fixed_encoder="none", spgfe=False)
        for depth, how in itertools.product((3, 4, 5, 6), ("conv", "max-pool"))
    ),
    *(
        DNetConfig(width=4, fixed_encoder=encoder, fusion=fusion, spgfe=False)
        for encoder, fusion in itertools.product(("srm", "dwt"), ("simple", "hierarchical"))
    ),
    DNetConfig(width=4, fixed_encoder="none"),
    DNetConfig(width=4, depth=3, spgfe_kernels=(1, 9)),
]


def describe(network):
    return Checkpoint(network, Description(architecture=network.config, preprocessing=Preprocessing()))


@pytest.mark.parametrize("config", CONFIGS)
def test_every_variant_learns_everywhere_and_survives_saving(config, tmp_path):
    torch.manual_seed(0)
    network = build_network(config)
    pictures = torch.randn(2, 3, 4 * network.multiple, 5 * network.multiple)
    output = network(pictures)
    assert output.mask.shape == (2, 1, *pictures.shape[2:])
    assert (output.image.shape, output.summary.shape) == ((2,), (2, network.summary_size))
    sum(part.sum() for part in output if part is not None).backward()
    assert [name for name, parameter in network.named_parameters() if parameter.grad is None] == []

    save_checkpoint(tmp_path / "m", describe(network))
    loaded = load_checkpoint(tmp_path / "m")
    assert loaded.description.architecture == config
    torch.testing.assert_close(loaded.network(pictures).mask, network.eval()(pictures).mask, atol=0.02, rtol=0.02)


@pytest.mark.parametrize("encoder", typing.get_args(Encoder))
def test_every_encoder_size_builds(encoder):
    with torch.device("meta"):
        network = build_network(CueNetConfig(encoder=encoder, width=192)).eval()
        assert network(torch.empty(1, 3, 224, 224)).mask.shape == (1, 1, 224, 224)


def test_adapters_are_merged_on_saving(tmp_path):
    torch.manual_seed(0)
    network = build_network(CueNetConfig(blocks=4, width=8)).eval()
    pictures = torch.randn(1, 3, 56, 56)
    plain = network.encoder(pictures)[2]
    network.encoder.add_adapters(4)
    assert network.encoder(pictures)[2].equal(plain)
    for name, parameter in network.named_parameters():
        if name.endswith("up.weight"):
            torch.nn.init.normal_(parameter, std=0.2)
    adapted = network.encoder(pictures)[2]
    save_checkpoint(tmp_path / "m", describe(network))
    assert (adapted - plain).abs().mean() > 0.1
    assert (load_checkpoint(tmp_path / "m").network.encoder(pictures)[2] - adapted).abs().max() < 0.02


def test_convnext_v1_weights_give_the_same_features_in_v2(tmp_path):
    original = timm.create_model("convnext_atto", ls_init_value=0.7).eval()
    save_file(original.state_dict(), tmp_path / "v1")
    network = build_network(CueNetConfig(encoder=ATTO))
    load_pretrained_encoder(network, tmp_path / "v1")
    pictures = torch.randn(1, 3, 64, 64)
    torch.testing.assert_close(network.encoder(pictures)[3], original.forward_features(pictures), atol=1e-4, rtol=1e-4)
    with pytest.raises(CheckpointError, match="does not hold the weights of facebook/dinov2-small"):
        load_pretrained_encoder(build_network(CueNetConfig(blocks=4)), tmp_path / "v1")


@pytest.mark.parametrize("size", ["atto", "tiny"])
def test_our_convnext_agrees_with_timms(size):
    torch.manual_seed(0)
    original, ours = timm.create_model(f"convnextv2_{size}").eval(), ConvNextEncoder(f"convnextv2-{size}")
    weights = {name: tensor for name, tensor in original.state_dict().items() if not name.startswith("head.")}
    for name in (name for name in weights if ".grn." in name):
        weights[name].normal_(0, 0.5)
    ours.load_state_dict(weights)
    pictures = torch.randn(2, 3, 64, 96)
    torch.testing.assert_close(ours(pictures)[3], original.forward_features(pictures), atol=1e-3, rtol=1e-3)


def test_our_dinov2_agrees_with_timms(tmp_path):
    torch.manual_seed(0)
    original = timm.create_model("vit_small_patch14_dinov2", depth=4, init_values=0.6, dynamic_img_size=True).eval()
    renames = {
        "cls_token": "embeddings.cls_token",
        "pos_embed": "embeddings.position_embeddings",
        "patch_embed.proj": "embeddings.patch_embeddings.projection",
        "blocks": "encoder.layer",
        "attn.proj": "attention.output.dense",
        ".ls": ".layer_scale",
        "gamma": "lambda1",
    }
    published = {}
    for name, tensor in original.state_dict().items():
        for old, new in renames.items():
            name = name.replace(old, new)
        parts = zip(("query", "key", "value"), tensor.chunk(3), strict=True) if "qkv" in name else [("", tensor)]
        published |= {name.replace("attn.qkv", f"attention.attention.{role}"): part.clone() for role, part in parts}
    save_file(published, tmp_path / "dino")
    network = build_network(CueNetConfig(blocks=4)).eval()
    load_pretrained_encoder(network, tmp_path / "dino")
    pictures = torch.randn(1, 3, 518, 518)
    with torch.no_grad():
        ours = network.encoder(pictures)[2][:, 384:].flatten(2).mT
        torch.testing.assert_close(ours, original.forward_features(pictures)[:, 1:], atol=2e-3, rtol=1e-3)


def test_the_haar_encoder_agrees_with_pywavelets():
    pictures = torch.randn(1, 3, 16, 24)
    average = pictures[0].numpy()
    for level, ours in enumerate(HaarEncoder()(pictures), 1):
        average, details = pywt.dwt2(average, "haar")
        expected = np.stack([average, *details], 1).reshape(12, *average.shape[1:])
        np.testing.assert_allclose(ours[0] * 2**level, expected, atol=1e-5)


def test_the_srm_filters_pass_no_flat_colour():
    assert SrmEncoder().filters.sum((2, 3)).abs().max() < 1e-6


def test_saving_is_reproducible(model, tmp_path):
    save_checkpoint(tmp_path / "again", load_checkpoint(model))
    assert (tmp_path / "again").read_bytes() == model.read_bytes()


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda content: b"", "damaged"),
        (lambda content: content[:-100], "damaged"),
        (lambda content: content[:-9000] + b"\x01\x02\x03" + content[-8997:], "checksum"),
    ],
)
def test_damage_is_noticed(model, tmp_path, damage, cause):
    (tmp_path / "m").write_bytes(damage(model.read_bytes()))
    with pytest.raises(CheckpointError, match=cause):
        load_checkpoint(tmp_path / "m")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format_version": 2}, "version 2"),
        ({"architecture": {"arch": "cue-net", "blocks": 5}}, "do not fit"),
        ({"architecture": {"arch": "other"}}, "architecture"),
        ({"preprocessing": {"view_side": 0}}, "view_side"),
    ],
)
def test_a_wrong_header_is_noticed(model, tmp_path, change, cause):
    header, tensors = read_tensor_file(model, KEY)
    write_tensor_file(tmp_path / "m", KEY, header | change, tensors)
    with pytest.raises(CheckpointError, match=cause):
        load_checkpoint(tmp_path / "m")


@pytest.mark.parametrize(("write", "cause"), [(torch.save, "pickled"), (save_file, "not a forensic checkpoint")])
def test_foreign_files_are_refused(tmp_path, write, cause):
    write({"weight": torch.ones(3)}, tmp_path / "m")
    with pytest.raises(CheckpointError, match=cause):
        load_checkpoint(tmp_path / "m")


def test_a_gpu_comes_first_and_a_missing_one_is_named(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: ["sm_90"])
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda: (9, 0))
    assert choose_device().type == "cuda"
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(UsageError, match="no cuda device"):
        choose_device("cuda")
