"""glTF, GLB, OBJ and STL files as spacecraft."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import trimesh
from trimesh.visual.material import PBRMaterial

from mmorbit.errors import MMOrbitError
from mmorbit.synthetic.spacecraft.craft import (
    Craft,
    Material,
    Piece,
    area_vectors,
    dot,
    flat_normals,
    linear_light,
)

MODEL_SUFFIXES = ('.glb', '.gltf', '.obj', '.stl')
MAX_BYTES, MAX_TRIANGLES = 2**30, 10_000_000
BARE = Material((0.6, 0.6, 0.6))
PAINTED = Material()  # for a mesh whose colours are in its vertices or faces


class NotingResolver(trimesh.resolvers.FilePathResolver):
    """trimesh goes on without a texture or material file that it cannot find."""

    def __init__(self, path: Path) -> None:
        super().__init__(str(path))
        self.missing: list[str] = []

    def get(self, name: str) -> bytes:
        try:
            return super().get(name.replace('\\', '/'))
        except OSError, ValueError:
            self.missing.append(name)
            raise


def read_craft(path: Path, warn: Callable[[str], None]) -> Craft:
    if path.stat().st_size > MAX_BYTES:
        raise MMOrbitError(f'{path} is over the limit of 1 GB. Simplify it.')
    resolver = NotingResolver(path)
    try:
        scene = trimesh.load_scene(
            path, resolver=resolver, process=False, split_objects=True, split_groups=True
        )
        pieces = _pieces(scene)
    except Exception as error:  # each kind of damage raises a different type
        cause = f'{resolver.missing[0]} is missing' if resolver.missing else error
        raise MMOrbitError(f'{path} is a broken mesh ({cause}). Export it again.') from error
    if missing := ', '.join(dict.fromkeys(resolver.missing)):
        warn(f'{path} is drawn without what is missing from its folder: {missing}')
    return Craft(pieces)


def _pieces(scene: trimesh.Scene) -> list[Piece]:
    placed = [(node, *scene.graph[node]) for node in scene.graph.nodes_geometry]
    placed = [one for one in placed if len(getattr(scene.geometry[one[2]], 'faces', ()))]
    if sum(len(scene.geometry[name].faces) for *_, name in placed) > MAX_TRIANGLES:
        raise ValueError(f'it is over the limit of {MAX_TRIANGLES:,} triangles')
    pieces = []
    materials: dict[int, Material] = {}
    for node, matrix, name in placed:
        mesh = scene.geometry[name]
        if not np.isfinite(mesh.vertices).all():
            raise ValueError(f'{name} has a vertex that is not a number')
        if not np.any(mesh.vertices):  # what trimesh gives for Draco data that it cannot decode
            raise ValueError(f'{name} has faces of no area; Draco needs DracoPy and trimesh 5')
        if source := getattr(mesh.visual, 'material', None):
            materials.setdefault(id(source), _material(source))
        material = materials.get(id(source), PAINTED if mesh.visual.defined else BARE)
        names = (str(name), *_lineage(scene, node))
        pieces.append(_piece(mesh, material, names).moved(matrix))
    if not (pieces := [piece for piece in pieces if len(piece.corners)]):
        raise ValueError('it has no faces with an area')
    return pieces


def _lineage(scene: trimesh.Scene, node: str) -> list[str]:
    parent = scene.graph.transforms.parents.get(node)
    return [] if parent is None else [str(node), *_lineage(scene, parent)]


def _piece(mesh: Any, material: Material, names: tuple[str, ...]) -> Piece:
    kept = np.any(area_vectors(mesh.triangles), axis=1)
    faces, corners = mesh.faces[kept], mesh.triangles[kept]
    flat, smooth = flat_normals(corners), mesh.vertex_normals[faces]
    # A file without normals gets them averaged over its creases too, which would round them off.
    normals = np.where(abs(dot(flat, smooth))[..., None] > 0.85, smooth, flat)
    uv = getattr(mesh.visual, 'uv', None)
    uv = np.zeros((len(faces), 3, 2)) if uv is None else np.nan_to_num(uv[faces])
    tint = linear_light(mesh.visual.face_colors[kept, :3] / 255) if material is PAINTED else None
    return Piece(corners, normals, uv, material, tint, names)


def _material(source: Any) -> Material:
    name = str(source.name or '')
    if not isinstance(source, PBRMaterial):  # an OBJ file's, whose colour is in sRGB
        opacity = float(np.ravel(source.kwargs.get('d', 1))[0])
        colour = (1, 1, 1) if source.image else linear_light(source.diffuse[:3] / 255)
        return Material(colour, source.image, opacity=opacity, name=name)
    factor = np.ones(4) if source.baseColorFactor is None else source.baseColorFactor / 255
    texture, mode = source.baseColorTexture, source.alphaMode or 'OPAQUE'
    finish = np.array([_given(source.roughnessFactor, 1), _given(source.metallicFactor, 1)])
    if source.metallicRoughnessTexture:
        finish *= np.mean(source.metallicRoughnessTexture.convert('RGB'), axis=(0, 1))[1:] / 255
    return Material(
        factor[:3],
        texture and texture.convert('RGB' if mode == 'OPAQUE' else 'RGBA'),
        metallic=finish[1],
        roughness=finish[0],
        opacity=1 if mode == 'OPAQUE' else factor[3],
        cutoff=_given(source.alphaCutoff, 0.5) if mode == 'MASK' else None,
        name=name,
    )


def _given(value: float | None, default: float) -> float:
    return float(default if value is None else value)
