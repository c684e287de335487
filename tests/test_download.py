"""`forensic models download`, on a tiny stand-in for the hub's file."""

import huggingface_hub
import pytest
import tiny_hub
import torch

from forensic_cli.models.bases import BASES, DINO_SMALL, SIGLIP
from forensic_cli.models.checkpoint import load_base
from forensic_cli.models.siglip import SiglipEncoder

DOWNLOAD = "models", "download", "generated-large"


def test_the_encoder_computes_what_an_independent_implementation_does(forensic, published):
    folder, reference = published
    assert forensic(*DOWNLOAD, "--from", folder).code == 0
    encoder, pictures = SiglipEncoder(tiny_hub.JUDGE), torch.rand(2, 3, 256, 256) * 2 - 1
    encoder.load_state_dict(load_base(SIGLIP))
    expected = reference(pictures)
    assert (encoder(pictures)[:, -encoder.width :] - expected).abs().max() < 0.02 * expected.abs().max()


def test_a_download_leaves_only_the_encoder_and_is_not_repeated(forensic, published, monkeypatch):
    asked = []

    def hub(name, file, revision, local_dir):
        asked.append((name, revision))
        local_dir.mkdir(parents=True)
        (local_dir / file).write_bytes((published[0] / local_dir.with_suffix(".safetensors").name).read_bytes())
        return str(local_dir / file)

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", hub)
    assert "First run `forensic models download generated-large`" in forensic("models").out
    assert [forensic(*DOWNLOAD).code for _ in range(2)] == [0, 0]
    assert asked == [(base.hub_name, base.revision) for base in (SIGLIP, DINO_SMALL)]
    assert set(SIGLIP.path.parent.iterdir()) == {SIGLIP.path, DINO_SMALL.path}
    assert "Downloaded." in forensic("models").out
    assert forensic("models", "--json", "--large").records[-1]["downloaded"]


def test_without_the_hub_the_message_names_the_way_round(forensic, published, monkeypatch):
    def hub(*_, **__):
        raise ConnectionError("no route")

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", hub)
    outcome = forensic(*DOWNLOAD)
    assert outcome.code == 1
    assert "--from" in outcome.err


def test_another_file_is_refused_and_kept(forensic, published, tmp_path):
    (other := tmp_path / "other.safetensors").write_bytes((published[0] / SIGLIP.path.name).read_bytes()[:-1] + b"x")
    outcome = forensic(*DOWNLOAD, "--from", tmp_path)
    assert (outcome.code, SIGLIP.path.exists(), other.exists()) == (1, False, True)
    assert "SHA-256 differs" in outcome.err


def test_a_folder_without_a_copy_is_explained(forensic, published):
    (published[0] / DINO_SMALL.path.name).unlink()
    outcome = forensic(*DOWNLOAD, "--from", published[0])
    assert outcome.code == 2
    assert f"facebook/dinov2-small's model.safetensors, of {BASES[DINO_SMALL.name].size:,} bytes" in outcome.err


def test_a_damaged_encoder_is_replaced(forensic, published):
    forensic(*DOWNLOAD, "--from", published[0])
    whole = SIGLIP.path.read_bytes()
    SIGLIP.path.write_bytes(whole[:-1] + bytes([whole[-1] ^ 1]))
    assert forensic(*DOWNLOAD, "--from", published[0]).code == 0
    assert SIGLIP.path.read_bytes() == whole


def test_analysis_never_downloads(forensic, published, photos):
    outcome = forensic("detect", photos, "--model", "generated-large")
    assert outcome.code == 1
    assert "run `forensic models download generated-large`" in outcome.err


@pytest.mark.parametrize(("name", "why"), [("cue-net", "needs no download"), ("huge", "is no model")])
def test_other_names_are_explained(forensic, name, why):
    outcome = forensic("models", "download", name)
    assert outcome.code == 2
    assert why in outcome.err
