"""From light to an 8-bit picture."""

import numpy as np
from PIL import Image, ImageFilter
from scipy import ndimage

from mmorbit.synthetic.spacecraft.settings import Settings

GAMMA = 2.2
BLOOM_RADIUS = 3


def record(light: np.ndarray, settings: Settings, rng: np.random.Generator) -> Image.Image:
    """Blurs, lets glints bloom, and adds noise that grows with the light."""
    glare = Image.fromarray(np.clip(16 * (light.max(axis=2) - 1.5), 0, 255).astype(np.uint8))
    bloom = np.asarray(glare.filter(ImageFilter.GaussianBlur(BLOOM_RADIUS)), np.float32) / 64
    blur = rng.uniform(*settings.blur)
    blurred = ndimage.gaussian_filter(light + bloom[..., None], (blur, blur, 0), truncate=2.5)
    shown = blurred.clip(0, 1) ** np.float32(1 / GAMMA)
    read, shot = rng.uniform(*settings.read_noise), rng.uniform(*settings.shot_noise)
    noise = rng.standard_normal(shown.shape, np.float32) * np.sqrt(read**2 + shot**2 * shown)
    return Image.fromarray((255 * shown + noise + 0.5).clip(0, 255).astype(np.uint8))
