"""A spacecraft's mesh, and each picture's camera, pose and depth, as a BOP dataset."""

from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from scipy.spatial import ConvexHull
from scipy.spatial.distance import pdist

from mmorbit.data.folder import NOT_SEARCHED
from mmorbit.output_folder import OutputFolder
from mmorbit.synthetic.spacecraft.craft import Craft
from mmorbit.synthetic.spacecraft.photographs import Photograph

FOLDER = 'bop'
MAX_DEPTH = 2**16 - 1
MAX_HULL_POINTS = 4000


class PoseWriter:
    """Lengths are in millimetres, and a unit of the spacecraft's file is taken as a metre."""

    def __init__(self, out: OutputFolder, name: str, craft: Craft) -> None:
        self.out, self.craft, self.millimetres = out, craft, 1000 * craft.unit_length
        self.root = out.path / FOLDER / name
        self.scene = self.root / 'test' / '000000'
        self.cameras: dict[int, Any] = {}
        self.poses: dict[int, Any] = {}
        self.root.mkdir(parents=True, exist_ok=True)
        (out.path / FOLDER / NOT_SEARCHED).touch()

    def add(self, taken: Photograph, jpeg: Path) -> None:
        number, camera = len(self.poses), taken.camera
        step = (camera.distance + 2) / MAX_DEPTH  # no point is further than 2 from the centre
        self.out.write(self.scene / f'rgb/{number:06}.jpg', jpeg.read_bytes())
        for name, pixels in (
            (f'depth/{number:06}', np.rint(taken.depth / step).astype(np.uint16)),
            (f'parts/{number:06}', taken.parts.astype(np.uint16)),
            (f'mask_visib/{number:06}_000000', 255 * (taken.depth > 0).astype(np.uint8)),
        ):
            with self.out.writing(self.scene / f'{name}.png') as scratch:
                Image.fromarray(pixels).save(scratch, 'PNG', compress_level=1)
        focal_length, (x, y) = camera.scale * camera.distance, camera.centre - 0.5
        self.cameras[number] = {
            'cam_K': [focal_length, 0, x, 0, focal_length, y, 0, 0, 1],
            'depth_scale': step * self.millimetres,
        }
        self.poses[number] = [
            {
                'obj_id': 1,
                'cam_R_m2c': camera.axes.ravel().tolist(),
                'cam_t_m2c': [0, 0, camera.distance * self.millimetres],
            }
        ]

    def finish(self) -> None:
        import trimesh  # slow to load, and training does without

        self.out.write_json(self.scene / 'scene_camera.json', self.cameras)
        self.out.write_json(self.scene / 'scene_gt.json', self.poses)
        points = self.millimetres * self.craft.corners.reshape(-1, 3).astype(float)
        mesh = trimesh.Trimesh(points, np.arange(len(points)).reshape(-1, 3), process=False)
        self.out.write(self.root / 'models/obj_000001.ply', trimesh.exchange.ply.export_ply(mesh))
        hull = points[ConvexHull(points, qhull_options='QJ').vertices]
        info: dict[str, Any] = {'diameter': pdist(hull[:: len(hull) // MAX_HULL_POINTS + 1]).max()}
        for axis, low, size in zip('xyz', points.min(axis=0), np.ptp(points, axis=0), strict=True):
            info |= {f'min_{axis}': low, f'size_{axis}': size}
        info['parts'] = dict(enumerate(self.craft.labels, 1))
        self.out.write_json(self.root / 'models/models_info.json', {1: info})
