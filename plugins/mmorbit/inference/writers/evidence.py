"""What identifying and reviewing ships need of a scene, taken while it is open."""

from base64 import b64encode
from dataclasses import asdict
from pathlib import Path

import numpy as np

from mmorbit.inference.detections import Detection
from mmorbit.inference.scene import Scene
from mmorbit.inference.writers.pictures import crop_of
from mmorbit.inference.writers.records import Record
from mmorbit.maritime.ghosts import find_ghosts
from mmorbit.maritime.viewing import viewing_of
from mmorbit.ops.drawing import jpeg_of
from mmorbit.structures import Window

CROP_REACH, MAX_CROP = 32, 160  # pixels


def add_evidence(record: Record, scene: Scene, found: list[Detection]) -> None:
    def amplitudes(window: Window) -> np.ndarray:
        return scene.normaliser.linear(scene.product.read(window))[..., 0]

    entries, viewing = record['detections'], viewing_of(scene.product, Path(scene.name).name)
    record['viewing'] = viewing and asdict(viewing)
    if found and viewing and scene.georeference:
        boxes = np.array([one.box for one in found])
        ghosts = find_ghosts(boxes, scene.georeference, viewing, amplitudes)
        for entry, is_ghost in zip(entries, ghosts, strict=True):
            entry['ghost'] = is_ghost
    for entry, one in sorted(zip(entries, found, strict=True), key=lambda pair: pair[1].box[1]):
        entry['window'], crop = crop_of(scene, one, CROP_REACH)
        crop.thumbnail((MAX_CROP, MAX_CROP))
        entry['crop'] = b64encode(jpeg_of(crop)).decode()
