import math

import cv2
import numpy as np
import pytest
import torch
from helpers import box

from forensic_cli.models.layers import Output
from forensic_cli.training.batches import Batch
from forensic_cli.training.losses import d_net_loss, edge_label, hard_loss, soft_loss


def batch_of(*masks):
    return Batch(None, None, torch.tensor(np.stack(masks))[:, None].float(), None, None)


def output_of(mask, image=0.0):
    return Output(mask, torch.zeros(len(mask)) + image, mask, None, None)


def test_the_hard_loss_of_a_network_that_says_one_half():
    batch = batch_of(box((32, 32), 0, 0, 16, 32), box((32, 32), 0, 0, 0, 0))
    terms = {name: float(values.mean()) for name, values in hard_loss(output_of(batch.masks * 0), batch, 0.1).items()}
    bce = math.log(2) * (0.75 * 0.5 + 0.25 * 2.5)
    dice = 1 - 2 * 256 / (256 + 512)
    edge = 1 - 2 * 96 / (256 + 192)  # a band of six rows
    assert terms["loss"] == pytest.approx(0.1 * bce + 0.9 * dice + 0.2 * (math.log(2) + edge))


def test_d_nets_loss_is_plain_cross_entropy_unless_weighted():
    batch = batch_of(box((32, 32), 0, 0, 16, 32))
    output = output_of(batch.masks * 0)
    assert float(d_net_loss(output, batch)["loss"]) == pytest.approx(math.log(2))
    assert float(d_net_loss(output, batch, 3, 5)["loss"]) == pytest.approx(3 * math.log(2) + 1)


def test_a_missed_small_edit_costs_as_much_as_a_large_one():
    batch = batch_of(box((32, 32), 0, 0, 30, 30), box((32, 32), 0, 0, 2, 2))
    logits = batch.masks * 40 - 20
    logits[1] = -20
    assert float(hard_loss(output_of(logits), batch, 0)["segmentation"].mean()) == pytest.approx(0.5)


def test_the_edge_label_is_dilation_minus_erosion():
    mask = box((32, 32), 0, 9, 20, 15) | box((32, 32), 28, 2, 1, 1)
    expected = cv2.morphologyEx(mask.astype(np.uint8), cv2.MORPH_GRADIENT, np.ones((7, 7)))
    assert (edge_label(batch_of(mask).masks)[0, 0].numpy() == expected).all()


def test_a_floor_keeps_the_soft_dice_off_nearly_empty_maps():
    student, teacher = output_of(torch.full((1, 1, 8, 8), -4.0)), torch.full((1, 1, 8, 8), 1e-3)
    without, floored = (float(soft_loss(student, teacher, torch.zeros(1), 0, 1, floor)) for floor in (0, 0.01))
    assert without > 0.8
    assert floored < 0.05


def test_matching_the_teacher_is_the_soft_optimum():
    teacher = torch.randn(2, 1, 8, 8, generator=torch.Generator().manual_seed(0))
    mask, image = teacher.clone().requires_grad_(), torch.tensor([0.7, -2], requires_grad=True)
    soft_loss(output_of(mask, image), teacher.sigmoid(), image.detach().sigmoid(), 0.1, 3).sum().backward()
    assert max(mask.grad.abs().max(), image.grad.abs().max()) < 1e-6


@pytest.mark.parametrize(("variant", "taught"), [(1, [True, False]), (2, [False, True]), (3, [True, True])])
def test_the_soft_variants_teach_their_own_outputs(variant, taught):
    mask, image = torch.zeros(1, 1, 8, 8, requires_grad=True), torch.zeros(1, requires_grad=True)
    soft_loss(output_of(mask, image), torch.ones(1, 1, 8, 8), torch.ones(1), 0.1, variant).sum().backward()
    assert [bool(mask.grad.any()), bool(image.grad.any())] == taught
