import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from helpers import read
from torch import nn

from forensic_cli.kinds import EDIT_KINDS
from forensic_cli.models.layers import Output
from forensic_cli.training.batches import Batch
from forensic_cli.training.distillation import OracleDistillation
from forensic_cli.training.learner import Learner
from forensic_cli.training.policy import Policies
from forensic_cli.training.processes import Processes
from forensic_cli.training.re_dts import ReDts
from forensic_cli.training.settings import DistillationSettings
from forensic_cli.training.teachers import Advice, Teacher

QUICK = "--arch", "d-net", "--width", 4, "--crop", 64, "--batch-size", 4, "--validation-samples", 4, "--device", "cpu"


class Student(nn.Module):
    """A free logit for each pixel of the batch, so that what a teacher does to one picture shows in its reward."""

    summary_size = 2

    def __init__(self):
        super().__init__()
        self.logits = nn.Parameter(torch.zeros(8, 1, 8, 8))

    def forward(self, pictures):
        return Output(self.logits * 1, self.logits.mean((1, 2, 3)), None, None, torch.zeros(8, 2))


class Adviser:
    def __init__(self, honest):
        self.name, self.honest = str(honest), honest

    def advise(self, batch):
        return Advice(batch.masks if self.honest else 1 - batch.masks, batch.forged * self.honest, batch.forged)


def distillation(steps, **changes):
    options = {"omega": 0.5, "policy_interval": 4, "policy_learning_rate": 0.1, "warm_up": 0.1, "policy_state": "paper"}
    options |= {"reward": 3} | changes
    settings = DistillationSettings(photos=".", steps=steps, teacher=["helpful", "harmful"], **options)
    return ReDts(Student(), [Adviser(True), Adviser(False)], settings, steps, Processes(torch.device("cpu")))


def teach(objective, steps):
    """Returns how often the helpful and the harmful teacher were chosen over those steps."""
    student = objective.network
    for step in steps:
        masks = (torch.rand(8, 1, 8, 8, generator=torch.Generator().manual_seed(step)) < 0.4).float()
        batch = Batch(None, masks, masks, torch.zeros(8, dtype=torch.long), None)
        nn.init.zeros_(student.logits)
        (gradient,) = torch.autograd.grad(objective.terms(student(masks), batch, step)["loss"].sum(), student.logits)
        student.logits.data -= 20 * gradient
        objective.after_update(batch, step)
    return [rates["splice"] for rates in objective.take_metrics()["selection"].values()]


def preference(reward):
    objective = distillation(240, reward=reward)
    teach(objective, range(1, 201))
    helpful, harmful = teach(objective, range(201, 241))
    return helpful - harmful


def test_the_policy_learns_to_prefer_the_helpful_teacher():
    assert preference(reward=1) > 0.6


def test_with_the_gradient_flipped_it_prefers_the_harmful_one(monkeypatch):
    update = Policies.update
    monkeypatch.setattr(Policies, "update", lambda self, progress: (self.pending.neg_(), update(self, progress)))
    assert preference(reward=1) < -0.6


class Specialist:
    """Right on its own kind, and blind to the others."""

    def __init__(self, index):
        self.index, self.name, self.kind = index, EDIT_KINDS[index], EDIT_KINDS[index]

    def advise(self, batch):
        knows = (batch.kinds == self.index).float()
        return Advice(batch.masks * knows[:, None, None, None], knows, knows)


def mixed_batch(step):
    generator = torch.Generator().manual_seed(step)
    masks = (torch.rand(8, 1, 8, 8, generator=generator) < 0.4).float()
    return Batch(None, masks, masks, torch.randint(3, (8,), generator=generator), None)


def test_by_default_each_policy_learns_to_pick_its_teacher_on_that_teachers_kind():
    settings = DistillationSettings(photos=".", steps=200, teacher=list(EDIT_KINDS))
    objective = ReDts(
        Student(), [Specialist(index) for index in range(3)], settings, 200, Processes(torch.device("cpu"))
    )
    for step in range(1, 201):
        batch = mixed_batch(step)
        objective.terms(objective.network(batch.pictures)._replace(kind=torch.zeros(8, 3, 1, 1)), batch, step)
        objective.after_update(batch, step)
        if step == 150:
            objective.take_metrics()
    for own, rates in zip(EDIT_KINDS, objective.take_metrics()["selection"].values(), strict=True):
        assert rates.pop(own) > 0.8
        assert max(rates.values()) < 0.2


def test_the_oracle_follows_only_the_teacher_of_the_true_kind():
    settings, batch = DistillationSettings(photos=".", steps=1, teacher=["a"]), mixed_batch(0)
    right = Output(60 * batch.masks - 30, torch.full((8,), 30.0), None, None, None)
    soft = OracleDistillation(Student(), [Specialist(0), Specialist(1)], settings).terms(right, batch, 1)["soft"]
    assert soft[batch.kinds < 2].max() < 1e-3
    assert soft[batch.kinds == 2].min() > 1


def test_the_oracle_needs_specialists(forensic, command):
    outcome = forensic(*command, "--strategy", "oracle", "--out", "m.safetensors")
    assert (outcome.code, "trained with --kind" in outcome.err) == (2, True)


def test_a_cache_spares_the_teachers_and_the_decoder_and_changes_nothing(forensic, command, monkeypatch):
    forensic(*command, "--out", "plain.safetensors")
    forensic(*command, "--out", "first.safetensors", "--cache", "kept")
    monkeypatch.delattr(Teacher, "_answer")
    monkeypatch.delattr("forensic_cli.synthesis.photos.load_whole")
    assert forensic(*command, "--out", "second.safetensors", "--cache", "kept").code == 0
    assert len({Path(f"{name}.safetensors").read_bytes() for name in ("plain", "first", "second")}) == 1


@pytest.mark.skipif(not torch.cpu.get_capabilities().get("avx512_vnni"), reason="needs AVX-512 VNNI")
def test_a_teacher_in_8_bits_advises_alike_and_keeps_its_answers_apart(model, tmp_path, monkeypatch):
    monkeypatch.setattr(nn.Module, "compile", lambda *_, **__: None)  # it takes a minute
    pixels = torch.randint(256, (2, 56, 56, 3), dtype=torch.uint8, generator=torch.Generator().manual_seed(0))
    batch = Batch(pixels, *[None] * 4)
    exact, rounded = (Teacher(model, torch.device("cpu"), tmp_path / "kept") for _ in range(2))
    rounded.use_int8(batch)
    assert 0 < (rounded.advise(batch).image - exact.advise(batch).image).abs().max() < 0.05


def test_warm_up_chooses_everyone_and_teaches_the_policy_nothing():
    objective = distillation(100)
    assert teach(objective, range(1, 11)) == [1, 1]
    assert not objective.policies.weights.any()
    assert not objective.policies.pending.any()


def test_updates_wait_for_the_interval():
    objective = distillation(100, warm_up=0, policy_interval=None, batch_size=2)
    teach(objective, range(1, 20))
    assert not objective.policies.weights.any()
    teach(objective, [20])
    assert objective.policies.weights.shape == (2, 2 * Student.summary_size + 3 + 1)
    assert objective.policies.weights.any()
    assert not objective.policies.pending.any()


@pytest.mark.parametrize(("reward", "expected"), [(1, 0), (2, -3), (3, -0.2 * 3 + 0.8 * 2)])
def test_the_rewards_for_a_cleared_authentic_picture(reward, expected):
    batch = Batch(None, None, torch.zeros(1, 1, 8, 8), None, None)
    output = Output(batch.masks - 30, torch.tensor([-30.0]), None, None, None)
    given = distillation(1, reward=reward).reward(output, batch, soft=torch.tensor([3.0]))
    assert float(given) == pytest.approx(expected, abs=1e-5)


@pytest.fixture
def command(photos, make_model):
    teachers = "--teacher", make_model(mask_bias=3.0), "--teacher", make_model(mask_bias=-3.0, calibrated=False)
    policy = "--policy-interval", 3, "--policy-learning-rate", 0.2, "--validate-every", 4
    return ["distill", *teachers, "--photos", photos, "--steps", 10, *policy, *QUICK]


@pytest.mark.parametrize("options", [(), ("--policy-state", "paper", "--reward", 3)])
def test_resuming_restores_the_policies(forensic, command, monkeypatch, options):
    command += options
    assert forensic(*command, "--out", "whole.safetensors").code == 0
    learn = Learner.learn
    with monkeypatch.context() as patch:
        patch.setattr(Learner, "learn", lambda self, loss, step: learn(self, loss, step) if step < 6 else sys.exit(9))
        assert forensic(*command, "--out", "cut.safetensors").code == 9
    forensic(*command, "--out", "cut.safetensors", "--resume")
    for suffix in (".safetensors", ".metrics.jsonl"):
        assert Path(f"cut{suffix}").read_bytes() == Path(f"whole{suffix}").read_bytes()
    assert read("cut.selection.png").std() > 10


def test_a_uniform_teacher_pulls_the_student_its_way(forensic, photos, make_model):
    def hard_loss(name, *options):
        forensic(
            "distill",
            "--photos",
            photos,
            "--steps",
            25,
            "--learning-rate",
            0.03,
            *options,
            *QUICK,
            "--out",
            f"{name}.safetensors",
        )
        last = json.loads(Path(f"{name}.metrics.jsonl").read_text().splitlines()[-1])
        return last["loss"] - 5 * last.get("soft", 0)

    misled = hard_loss("b", "--strategy", "uniform", "--teacher", make_model(mask_bias=9.0), "--omega", 5)
    assert misled > 1.5 * hard_loss("a", "--strategy", "none")


def test_a_teacher_that_will_not_load_is_named(forensic, photos):
    Path("bad.safetensors").write_text("no")
    outcome = forensic(
        "distill", "--teacher", "bad.safetensors", "--photos", photos, "--steps", 1, *QUICK, "--out", "m.safetensors"
    )
    assert outcome.code == 1
    assert "teacher will not load: bad.safetensors" in outcome.err


# Runs the command, then stores this process's own student and policies.
SPY = """
import os, torch
from forensic_cli.cli.main import run
from forensic_cli.training.loop import Training

def spy(self, finish=Training.run):
    finish(self)
    torch.save([self.objective.policies.weights, *self.learner.network.parameters()], os.environ["RANK"] + ".pt")

Training.run = spy
run()
"""


def test_two_processes_stay_in_step(command, tmp_path):
    (tmp_path / "spy.py").write_text(SPY)
    launch = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
    loopback = {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
    arguments = [*launch, "--master-port=29617", "spy.py", *map(str, command), "--out", "m.safetensors"]
    subprocess.run(arguments, cwd=tmp_path, env=os.environ | loopback, check=True, timeout=600)
    first, second = (torch.load(tmp_path / f"{rank}.pt") for rank in "01")
    assert first[0].any()
    assert all(ours.equal(theirs) for ours, theirs in zip(first, second, strict=True))
    assert json.loads((tmp_path / "m.metrics.jsonl").read_text().splitlines()[-1])["crops"] == 10 * 4 * 2
