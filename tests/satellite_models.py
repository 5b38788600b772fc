"""A small satellite written by trimesh, whose two wings are tiles that do not touch."""

import trimesh
from trimesh.visual import TextureVisuals
from trimesh.visual.material import PBRMaterial


def write_satellite(folder, suffix, rules, name='sat', scale=1):
    tiles = [
        trimesh.creation.box((0.099, 0.3, 0.01)).apply_translation((side * (0.35 + n / 10), 0, 0))
        for side in (-1, 1)
        for n in range(7)
    ]
    scene = trimesh.Scene()
    for mesh_name, mesh, material, colour in (
        ('bus', trimesh.creation.box((0.3, 0.3, 0.3)), 'foil', (200, 150, 20, 255)),
        ('panel.001', trimesh.util.concatenate(tiles), 'cells', (10, 20, 120, 255)),
    ):
        mesh.visual = TextureVisuals(material=PBRMaterial(material, baseColorFactor=colour))
        scene.add_geometry(mesh.apply_scale(scale), geom_name=mesh_name)
    folder.mkdir(exist_ok=True)
    path = folder / f'{name}{suffix}'
    if suffix == '.gltf':
        for file, data in trimesh.exchange.gltf.export_gltf(scene).items():
            (path if file.endswith(suffix) else folder / file).write_bytes(data)
    else:
        scene.export(path)
    path.with_suffix('.yaml').write_bytes(rules.encode())
    return path
