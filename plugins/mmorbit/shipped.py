"""Where the files that come with mmorbit lie."""

from pathlib import Path

PACKAGE = Path(__file__).parent


def configs_folder() -> Path:
    """Inside the package when installed from a wheel, else at the top of the checkout."""
    return PACKAGE / 'configs' if (PACKAGE / 'configs').is_dir() else PACKAGE.parents[1] / 'configs'


def shipped_models() -> dict[str, Path]:
    return {path.stem: path for path in sorted(PACKAGE.glob('model_file/trained/*.safetensors'))}
