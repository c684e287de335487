"""Matrices that are stored in few bytes."""

import torch

from forensic_cli.models import storage
from forensic_cli.models.bases import DINO_SMALL
from forensic_cli.models.checkpoint import Checkpoint, load_base, load_checkpoint, save_checkpoint
from forensic_cli.models.config import CENTRED, Description, TracerConfig
from forensic_cli.models.tracer import Tracer
from forensic_cli.training.generated.rounding import round_matrix


def stored_again(matrix):
    parts = storage.rounded(matrix)
    return storage.unpacked({"m" + suffix: part for suffix, part in parts.items()}, {})["m"].float(), parts


def test_rounding_for_the_inputs_beats_plain_rounding_and_is_stored_exactly():
    torch.manual_seed(0)
    matrix, inputs = 0.03 * torch.randn(101, 192), torch.randn(2000, 40) @ torch.randn(40, 192)
    fitted = round_matrix(matrix, inputs.T @ inputs)
    (kept, parts), (plain, _) = stored_again(fitted), stored_again(matrix)
    assert kept.equal(fitted)
    assert (inputs @ (fitted - matrix).T).norm() < 0.4 * (inputs @ (plain - matrix).T).norm()
    assert 8 * sum(part.nbytes for part in parts.values()) < 3.4 * matrix.numel()


def test_only_what_was_learnt_is_stored_beside_a_base(forensic, published, tmp_path):
    forensic("models", "download", "generated-large", "--from", published[0])
    tracer = Tracer(TracerConfig(blocks=2)).eval()
    tracer.encoder.load_state_dict(load_base(DINO_SMALL), strict=False)
    tracer.encoder.add_adapters(4)
    for layer in (tracer.head, tracer.encoder.blocks[1].fc2.up):
        torch.nn.init.normal_(layer.weight)
    for name, bases in (("whole", {}), ("learnt", {"encoder": DINO_SMALL.name})):
        description = Description(architecture=tracer.config, preprocessing=CENTRED, bases=bases)
        save_checkpoint(tmp_path / name, Checkpoint(tracer, description))
    pictures = torch.rand(1, 3, 56, 56)
    before, after = (each(pictures).mask for each in (tracer, load_checkpoint(tmp_path / "learnt").network))
    assert (after - before).abs().max() < 0.05 * before.abs().max()
    assert (tmp_path / "learnt").stat().st_size < 0.25 * (tmp_path / "whole").stat().st_size


def test_a_compact_file_is_little_over_half_the_size_and_answers_alike(model, tmp_path):
    checkpoint = load_checkpoint(model)
    save_checkpoint(tmp_path / "compact", checkpoint, compact=True)
    pictures = torch.randn(1, 3, 56, 56)
    before, after = (each.network.encoder(pictures)[2] for each in (checkpoint, load_checkpoint(tmp_path / "compact")))
    assert 0 < (after - before).abs().mean() < 0.01
    assert (tmp_path / "compact").stat().st_size < 0.65 * model.stat().st_size
