"""Small labelled sets in each format, written the way the labelling tools write them."""

import json
import zlib

import cv2
import numpy as np

WIDTH, HEIGHT = 96, 64
NAMES = ("Normal-Fish", "Hypoxia-Fish")


def write_picture(path, boxes=()):
    """Dark noise of its own, with a pale block for each box."""
    rng = np.random.default_rng(zlib.crc32("/".join(path.parts[-2:]).encode()))
    picture = rng.integers(60, size=(HEIGHT, WIDTH, 3), dtype=np.uint8)
    for _, x1, y1, x2, y2 in boxes:
        picture[max(y1, 0) : y2, max(x1, 0) : x2] = (150, 200, 250)
    path.parent.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(path, picture)


def footage(videos=3, frames=5):
    """Each frame's name and boxes: a level fish on the left, and an upright one on the right."""
    rng, boxes = np.random.default_rng(0), {}
    for video in range(videos):
        for frame in range(frames):
            x, y, other_x, other_y = rng.integers((2, 2, 56, 2), (18, 46, 80, 30)).tolist()
            boxes[f"video{video}_{frame:04}"] = [
                (NAMES[0], x, y, x + 30, y + 14),
                (NAMES[1], other_x, other_y, other_x + 14, other_y + 30),
            ]
    return boxes


def voc_text(name, boxes):
    objects = "".join(
        f"\t<object>\n\t\t<name>{label}</name>\n\t\t<difficult>0</difficult>\n\t\t<bndbox><xmin>{x1}</xmin>"
        f"<ymin>{y1}</ymin><xmax>{x2}</xmax><ymax>{y2}</ymax></bndbox>\n\t</object>\n"
        for label, x1, y1, x2, y2 in boxes
    )
    return (
        f"<annotation>\n\t<filename>{name}.jpg</filename>\n\t<path>D:\\鱼\\{name}.jpg</path>\n"
        f"\t<size><width>{WIDTH}</width><height>{HEIGHT}</height></size>\n{objects}</annotation>\n"
    )


def yolo_text(boxes, names=NAMES):
    return "".join(
        f"{names.index(label)} {(x1 + x2) / 2 / WIDTH:.6f} {(y1 + y2) / 2 / HEIGHT:.6f} "
        f"{(x2 - x1) / WIDTH:.6f} {(y2 - y1) / HEIGHT:.6f}\n"
        for label, x1, y1, x2, y2 in boxes
    )


def coco_document(frames):
    return {
        "categories": [{"id": 7 * index, "name": name} for index, name in enumerate(NAMES)],
        "images": [
            {"id": index, "file_name": f"{name}.jpg", "width": WIDTH, "height": HEIGHT}
            for index, name in enumerate(frames)
        ],
        "annotations": [
            {"image_id": index, "category_id": 7 * NAMES.index(label), "bbox": [x1, y1, x2 - x1, y2 - y1]}
            for index, boxes in enumerate(frames.values())
            for label, x1, y1, x2, y2 in boxes
        ],
    }


def write_text(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")
    return path


def write_voc(folder, frames):
    for name, boxes in frames.items():
        write_picture(folder / "images" / f"{name}.jpg", boxes)
        write_text(folder / "Annotations" / f"{name}.xml", voc_text(name, boxes))
    return folder


def write_yolo(folder, frames):
    for name, boxes in frames.items():
        write_picture(folder / "images" / f"{name}.jpg", boxes)
        write_text(folder / "labels" / f"{name}.txt", yolo_text(boxes))
    write_text(folder / "data.yaml", f"names: {list(NAMES)}\n")
    return folder


def write_coco(folder, frames):
    for name, boxes in frames.items():
        write_picture(folder / "images" / f"{name}.jpg", boxes)
    write_text(folder / "annotations" / "instances.json", json.dumps(coco_document(frames)))
    return folder
