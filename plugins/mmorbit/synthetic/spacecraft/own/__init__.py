"""A user's own 3D models, each with a file that names its parts."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from mmorbit.data.folder import walk
from mmorbit.data.naming import folded
from mmorbit.errors import MMOrbitError
from mmorbit.shipped import configs_folder
from mmorbit.synthetic.spacecraft.craft import Craft
from mmorbit.synthetic.spacecraft.own.meshes import MODEL_SUFFIXES, read_craft
from mmorbit.synthetic.spacecraft.own.parts import label_parts
from mmorbit.synthetic.spacecraft.sets import Subject

PARTS_SUFFIXES = ('.yaml', '.yml')


@dataclass(frozen=True)
class Model:
    path: Path
    parts: Path
    warn: Callable[[str], None]

    def read(self) -> Craft:
        return read_craft(self.path, self.warn)

    def label(self, craft: Craft) -> Craft:
        if not self.parts.is_file():
            raise MMOrbitError(f'{self.path} has no parts file. Write {self.parts}; see --preview.')
        label_parts(craft, self.parts)
        return craft

    def subject(self) -> Subject:
        """An OBJ or glTF file has its textures beside it, so those count as the model too."""
        near = walk(self.path.parent) if self.path.suffix.lower() in ('.obj', '.gltf') else []
        assets = [file for file in near if file.suffix not in (*MODEL_SUFFIXES, *PARTS_SUFFIXES)]
        states = [
            (file.name, file.stat().st_size, file.stat().st_mtime_ns)
            for file in (self.path, self.parts, *assets)
            if file.exists()
        ]
        fingerprint = hashlib.sha256(repr(states).encode()).hexdigest()
        return Subject(self.path.stem, lambda rng: self.label(self.read()), fingerprint)


def nasa_parts() -> Path:
    return configs_folder() / 'nasa_parts'


def find_models(
    places: Sequence[Path], parts_folder: Path | None, warn: Callable[[str], None]
) -> list[Model]:
    """`places` are files and folders. A model's parts file has its name, and lies beside it."""
    models: dict[str, Model] = {}
    for place in places:
        files = [place] if place.is_file() else walk(place)
        if not (found := [file for file in files if file.suffix.lower() in MODEL_SUFFIXES]):
            raise MMOrbitError(f'No glTF, GLB, OBJ or STL model at {place}. Check the path.')
        for path in found:
            names = [(parts_folder or path.parent) / (path.stem + end) for end in PARTS_SUFFIXES]
            model = Model(path, next(filter(Path.exists, names), names[0]), warn)
            if (first := models.setdefault(folded(path.stem), model)) != model:
                raise MMOrbitError(f'{first.path} and {path} share a name. Rename one.')
    return list(models.values())
