"""What cameras and picture editors add to a photograph, and a render lacks."""

import string
from typing import Any

import cv2
import numpy as np
from mmcv.transforms import BaseTransform
from mmdet.registry import TRANSFORMS
from numpy.random import randint, uniform

LETTERS = list(string.ascii_letters + string.digits + '   ')


@TRANSFORMS.register_module()
class Retouch(BaseTransform):
    """Adds shade, glare, captions, lines, contrast, blur, sharpening and JPEG blocks.

    Each has the chance `prob`. It takes three channels from 0 to 255 and gives uint8.
    """

    def __init__(self, prob: float = 0.35) -> None:
        self.prob = prob

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        image = results['img'].clip(0, 255).astype(np.uint8)
        for edit in (_shade, _glare, _caption, _lines, _contrast, _soften, _sharpen, _compress):
            if uniform() < self.prob:
                image = edit(image)
        results['img'] = image
        return results

    def __repr__(self) -> str:
        return f'{type(self).__name__}(prob={self.prob})'


def _glare(image: np.ndarray) -> np.ndarray:
    """The sun or a haze, screened over the picture."""
    rows, columns = np.ogrid[0:1:128j, 0:1:128j]  # type: ignore[misc]
    (y, x), radius = uniform(-0.2, 1.2, 2), 10 ** uniform(-1.7, -0.2)
    peak = min(uniform(0.05, 0.25) / radius, 2)
    glow = peak / (1 + ((rows - y) ** 2 + (columns - x) ** 2) / radius**2)
    return ~_dimmed(~image, 1 - glow[..., None] * uniform(0.4, 1, 3))


def _shade(image: np.ndarray) -> np.ndarray:
    """Light that falls unevenly."""
    cells = randint(2, 7)
    return _dimmed(image, uniform(0.35, 1.6, (cells, cells, 1)) * uniform(0.85, 1.15, 3))


def _dimmed(image: np.ndarray, shares: np.ndarray) -> np.ndarray:
    field = cv2.resize((255 * shares.clip(0, 1)).astype(np.uint8), image.shape[1::-1])
    return cv2.multiply(image, field, scale=1 / 255)


def _soften(image: np.ndarray) -> np.ndarray:
    """As a small picture is when it is enlarged."""
    return cv2.GaussianBlur(image, (0, 0), 0.4 + 2 * uniform() ** 3)


def _caption(image: np.ndarray) -> np.ndarray:
    text, corner = ''.join(np.random.choice(LETTERS, randint(3, 25))), _point(image)
    font, size, boldness = randint(8), uniform(0.3, 1.2), randint(1, 3)
    return cv2.putText(image, text, corner, font, size, _pale(), boldness, cv2.LINE_AA)


def _lines(image: np.ndarray) -> np.ndarray:
    """Orbits and beams, faint enough that a part still shows through."""
    drawn = image.copy()
    for _ in range(randint(1, 4)):
        axes = (uniform(0.1, 2, 2) * max(image.shape)).astype(int).tolist()
        stroke = _pale(), int(10 ** uniform(0, 1.3)), cv2.LINE_AA
        cv2.ellipse(drawn, _point(image), axes, uniform(0, 180), 0, 360, *stroke)
    share = uniform(0.1, 0.5)
    return cv2.addWeighted(drawn, share, image, 1 - share, 0)


def _contrast(image: np.ndarray) -> np.ndarray:
    return _unsharp(image, cv2.blur(image, (randint(9, 60),) * 2), uniform(0.2, 1))


def _sharpen(image: np.ndarray) -> np.ndarray:
    return _unsharp(image, cv2.GaussianBlur(image, (0, 0), uniform(0.7, 2)), uniform(0.4, 2))


def _compress(image: np.ndarray) -> np.ndarray:
    coded = cv2.imencode('.jpg', image, [cv2.IMWRITE_JPEG_QUALITY, randint(30, 90)])[1]
    return np.asarray(cv2.imdecode(coded, cv2.IMREAD_COLOR))


def _unsharp(image: np.ndarray, blurred: np.ndarray, amount: float) -> np.ndarray:
    return cv2.addWeighted(image, 1 + amount, blurred, -amount, 0)


def _point(image: np.ndarray) -> tuple[int, int]:
    return randint(image.shape[1]), randint(image.shape[0])


def _pale() -> list[int]:
    return randint(140, 256, 3).tolist()
