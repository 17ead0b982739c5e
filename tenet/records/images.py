"""Keeping images small, in a run's records and in its report."""

import io

MAX_BYTES = 200_000
MAX_WIDTH = 1600


def small(data: bytes) -> bytes:
    """An image in its own format, scaled down until it fits. Anything else comes back as it is."""
    if len(data) <= MAX_BYTES:
        return data
    from PIL import Image, ImageOps

    try:
        opened = Image.open(io.BytesIO(data), formats=["PNG", "JPEG", "WEBP"])
        kind = "JPEG" if opened.format == "MPO" else opened.format  # Phones save a JPEG with extra frames.
        image = ImageOps.exif_transpose(opened).convert("RGB" if kind == "JPEG" else "RGBA")
    except (OSError, Image.DecompressionBombError):
        return data
    scale = min(MAX_WIDTH / image.width, 1)
    while len(data) > MAX_BYTES:
        scaled = image.resize((max(round(image.width * scale), 1), max(round(image.height * scale), 1)))
        (scaled.quantize() if kind == "PNG" else scaled).save(saved := io.BytesIO(), kind)
        data = saved.getvalue()
        scale *= 0.95 * (MAX_BYTES / len(data)) ** 0.5
    return data
