"""`fishguard rebuild`: how each shipped model is made."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from fishguard.training.architectures import Blueprint
from fishguard.training.edge import Edge
from fishguard.training.export import export
from fishguard.training.lessons import train_head, train_student
from fishguard.training.material import Material
from fishguard.training.posture import PostureNetwork, export_posture, train_posture
from fishguard.training.posture_examples import Examples
from fishguard.training.teacher import HEAD_FILE, TeacherHead
from fishguard.training.trainer import Schedule
from fishguard.training.views import Pixels
from fishguard.training.weights import Trained, save_weights, write_tensors
from fishguard.vision.labels import FISH
from fishguard.vision.posture import MODEL_FILE, VIEWS

LESSONS = 5000
EDGE_PX = 640
# The loss teaches a score of about the chance of a fish times its box's overlap, so a fish that is as likely
# as not scores about a third. This takes that to a half, where the daemon counts it.
_CALIBRATION_LOGITS = math.log(2)


def rebuild(model: str, data: Path, folder: Path, effort: float) -> Iterator[Path]:
    def schedule(steps: int, batch: int, rate: float) -> Schedule:
        return Schedule(steps=math.ceil(steps * effort), batch=batch, optimizer="muon", learning_rate=rate)

    material = Material(data, math.ceil(LESSONS * min(effort, 1)))
    if model in ("teacher", "all"):
        yield ship_teacher(train_head(material.lessons, schedule(2000, 16, 0.003)), folder)
    if model in ("edge", "all"):
        student = train_student(material.lessons, material.curriculum, schedule(10000, 32, 0.004))
        yield from ship_edge(student, [each.scene.image for each in material.lessons[:200]], folder)
    if model in ("posture", "all"):
        network = train_posture(material.posture_examples, schedule(3000, 64, 0.002))
        yield ship_posture(network, material.posture_examples, folder)


def ship_teacher(head: TeacherHead, folder: Path) -> Path:
    head.shift_scores(_CALIBRATION_LOGITS)
    write_tensors(folder / HEAD_FILE, head.half().state_dict(), "")
    return folder / HEAD_FILE


def ship_posture(network: PostureNetwork, examples: Examples, folder: Path) -> Path:
    rng = np.random.default_rng(0)
    export_posture(network, folder / MODEL_FILE, [examples.draw(view, rng)[0] for view in VIEWS * 100])
    return folder / MODEL_FILE


def ship_edge(student: Edge, calibration: list[Pixels], folder: Path) -> tuple[Path, Path]:
    """In INT8 for cameras, and in half precision for `adapt` and `train --weights edge` to start from."""
    student.shift_scores(_CALIBRATION_LOGITS)
    blueprint, onnx, weights = Blueprint("edge", (FISH,)), folder / "edge.onnx", folder / "edge.safetensors"
    mosaics = [np.hstack(calibration[at : at + 2]) for at in range(0, len(calibration), 2)]
    export(Trained(student, blueprint, EDGE_PX), onnx, mosaics)
    save_weights(weights, student.half(), blueprint, EDGE_PX)
    return onnx, weights
