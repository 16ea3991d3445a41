"""Heights from a greyscale image, through Pillow."""

import os

import numpy as np
from PIL import Image, ImageOps

from .._checks import Floats


def read_heights(path: str | os.PathLike[str]) -> Floats:
    """As `image_heights`, for a file."""
    with open(path, "rb") as file:
        try:
            with Image.open(file) as image:
                return image_heights(ImageOps.exif_transpose(image))
        except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
            raise ValueError(f"cannot read heights from {os.fspath(path)}: {error}") from None


def image_heights(image: Image.Image) -> Floats:
    """From 0 for black to 1 for white, bottom row first. A float image keeps its values."""
    if image.mode == "F":
        return np.array(image, np.float64)[::-1]
    # Pillow reads some 16-bit files into its 32-bit mode.
    if image.mode.startswith("I"):
        return np.array(image, np.float64)[::-1] / 65535
    # Paint programs save grey as colour, or with a palette.
    colours = np.asarray(image.convert("RGB"))[::-1]
    if (colours != colours[..., :1]).any():
        raise ValueError("the image is in colour; save it as greyscale")
    return colours[..., 0].astype(np.float64) / 255
