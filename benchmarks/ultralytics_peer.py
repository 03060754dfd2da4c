"""Ultralytics' side of detector.py, which runs this in the peer's own environment.

PEER_PYTHON benchmarks/ultralytics_peer.py DATA.yaml SIZE_PX EPOCHS
"""

import os
import sys
import time
from pathlib import Path

os.environ |= {"YOLO_OFFLINE": "true", "YOLO_AUTOINSTALL": "false", "CI": "true"}  # no reports, no downloads

from ultralytics import YOLO


def main(data, size_px, epochs):
    model, marks = YOLO("yolov8n.yaml"), []
    for event in ("on_train_epoch_start", "on_train_epoch_end"):
        model.add_callback(event, lambda _: marks.append(time.process_time()))
    model.train(
        data=data,
        imgsz=size_px,
        epochs=epochs,
        # Its defaults suit 100 epochs. In a short run they would update seldom, and warm up throughout.
        batch=8,
        nbs=8,
        warmup_epochs=1,
        close_mosaic=max(1, epochs // 5),
        pretrained=False,
        cache="ram",
        device="cpu",
        amp=False,
        val=False,
        plots=False,
        project=Path.cwd(),
        name="yolov8n",
        exist_ok=True,
    )
    Path("training_s").write_text(str(sum(marks[1::2]) - sum(marks[::2])))
    tuned = YOLO("yolov8n/weights/last.pt")
    Path(tuned.export(format="onnx", imgsz=size_px, simplify=False)).replace("yolov8n.onnx")
    # Weights do not change the time of a frame, so YOLO26n stays untrained.
    for name, network in (("yolov8n", tuned), ("yolo26n", YOLO("yolo26n.yaml"))):
        folder = network.export(format="openvino", int8=True, imgsz=(384, 640), data=data, fraction=0.25)
        Path(folder).replace(f"{name}_int8_openvino_model")


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
