"""Does `fishguard detect` give Ultralytics' own boxes, from each kind of ONNX file that it exports?

PEER_PYTHON benchmarks/ultralytics_files.py FISHGUARD TUNED.pt FOLDER

FISHGUARD is the command's path, and TUNED.pt the YOLOv8n that detector.py leaves in its folder.
The other networks are untrained, which their files' layout does not show.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

os.environ |= {"YOLO_OFFLINE": "true", "YOLO_AUTOINSTALL": "false", "YOLO_VERBOSE": "false", "CI": "true"}
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import cv2
import numpy as np
import torch
from torchvision import ops
from ultralytics import YOLO

SIZE_PX, MOST_BOXES = 192, 8
SAME_FISH_IOU = 0.55  # fishguard's
TOLERANCE_PX, TOLERANCE_SCORE = 0.5, 0.01
KINDS = [
    ("tuned", {}),
    ("tuned", {"dynamic": True}),
    ("tuned", {"nms": True, "conf": 0.001, "iou": SAME_FISH_IOU}),
    ("tuned", {"half": True}),
    *((name, {}) for name in ("yolov5n", "yolov10n", "yolo11n", "yolo11n-seg", "yolo11n-pose", "yolo26n")),
    ("yolo26n", {"nms": False}),  # end to end
]


@torch.no_grad()
def untrained(name, picture):
    """With batch norms fitted to the picture, or every box would get the same score; and with small boxes,
    as fishguard cuts a box to the picture before it sifts overlaps, and Ultralytics after."""
    torch.manual_seed(0)
    model = YOLO(f"{name}.yaml")
    for part in model.model.modules():
        if isinstance(part, torch.nn.BatchNorm2d):
            part.momentum = 1
        elif isinstance(part, torch.nn.Conv2d) and part.bias is not None and part.out_channels in (4, 64):
            part.bias[:] = -torch.arange(16.0).repeat(4) if part.out_channels == 64 else 0.7
    canvas = np.full((SIZE_PX, SIZE_PX, 3), 114, np.float32)
    canvas[36:-36] = cv2.resize(cv2.imread(picture)[..., ::-1], (SIZE_PX, SIZE_PX - 72))
    model.model.train()(torch.from_numpy(canvas / 255).permute(2, 0, 1)[None])
    return model


def export(model, options, path):
    model.model.names = {index: f"normal{'_' * index}" for index in model.model.names}
    Path(model.export(format="onnx", imgsz=SIZE_PX, **options)).replace(path)
    return path


def compare(fishguard, model, picture):
    """The number of their boxes and of ours, and how far ours are from theirs in pixels and in score."""
    (result,) = YOLO(model).predict(picture, imgsz=SIZE_PX, conf=1e-4, iou=SAME_FISH_IOU, agnostic_nms=True)
    # Theirs keep boxes that lie in the padding, and an end-to-end model's doubles; fishguard drops both.
    rows = result.boxes.data[ops.box_area(result.boxes.xyxy) > 0]
    rows = rows[ops.nms(rows[:, :4], rows[:, 4], SAME_FISH_IOU)].numpy()
    min_score = rows[MOST_BOXES - 1 : MOST_BOXES + 1, 4].mean()
    theirs = rows[rows[:, 4] >= min_score, :5]
    command = [fishguard, "detect", picture, "--model", model, "--min-score", str(min_score), "--json"]
    detections = json.loads(subprocess.check_output(command))["detections"]
    ours = np.array([[*each["box"], each["score"]] for each in detections])
    gaps = abs(ours[:, None] - theirs)
    nearest = gaps[np.arange(len(ours)), gaps[..., :4].max(2).argmin(1)]
    return len(theirs), len(ours), nearest[:, :4].max(), nearest[:, 4].max()


def main(fishguard, tuned, folder):
    source = min(Path(os.environ["FISHGUARD_DATA"], "vision/patin-basin/images/val").absolute().iterdir())
    folder.mkdir(parents=True, exist_ok=True)
    os.chdir(folder)
    # Not square, to need padding; and not over twice the model's size, where fishguard averages pixels.
    cv2.imwrite("fish.png", cv2.resize(cv2.imread(source), (320, 320))[60:260])
    print("file                                boxes: theirs  ours  worst gap: px  score")
    agree = True
    for number, (name, options) in enumerate(KINDS):
        model = export(
            YOLO(tuned) if name == "tuned" else untrained(name, "fish.png"), options, f"{number}.onnx"
        )
        theirs, ours, gap_px, gap_score = compare(fishguard, model, "fish.png")
        print(
            f"{' '.join([name, *options]):42} {theirs:6} {ours:5} {gap_px:14.2f} {gap_score:6.3f}", flush=True
        )
        agree &= theirs == ours and gap_px <= TOLERANCE_PX and gap_score <= TOLERANCE_SCORE
    sys.exit(not agree)


if __name__ == "__main__":
    main(*(Path(each).absolute() for each in sys.argv[1:]))
