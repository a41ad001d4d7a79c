"""The stated limits on input, each checked before the work that it bounds."""

from ufldl_core.errors import DataError

MAX_PIXELS = 250_000_000
MAX_UNPACKED_BYTES = 4_000_000_000
MAX_TEXT_BYTES = 1_000_000_000
MAX_AXES = 5
MAX_NESTING = 16
MAX_CHANNELS = 1024
MOST_LIKELY_CHANNELS = 8  # a longer axis that nothing names is not taken for channels


def in_bytes(size: float) -> str:
    """A size as people say it: 1.5 GB."""
    for unit in ("bytes", "kB", "MB", "GB"):
        if size < 999.5:
            return f"{size:.3g} {unit}"
        size /= 1000
    return f"{size:,.1f} TB"


def require_memory(nbytes: float, what: str) -> None:
    """Refuse at once if `what`, a noun phrase such as "20,000 patches", would not fit in memory."""
    import psutil

    free = psutil.virtual_memory().available
    if nbytes > free:
        raise DataError(
            f"There is not enough memory for {what}: {in_bytes(nbytes)} is needed and "
            f"{in_bytes(free)} is free. Use less data, or close other programs."
        )


def require_unpackable(nbytes: int, name: str) -> None:
    """Refuse content that has to be held whole in memory and is too large for that."""
    if nbytes > MAX_UNPACKED_BYTES:
        raise DataError(
            f"{name} unpacks to {in_bytes(nbytes)} or more, past the limit of "
            f"{in_bytes(MAX_UNPACKED_BYTES)}. Store it as a plain .npy or HDF5 file, which is "
            "read only where sampled."
        )
    require_memory(nbytes, name)


def require_pixels(height: int, width: int, name: str) -> None:
    """Refuse an image that is too large to decode."""
    if height * width > MAX_PIXELS:
        raise DataError(
            f"{name} is {height:,} x {width:,} pixels, past the limit of "
            f"{MAX_PIXELS // 10**6} megapixels. Split it into tiles."
        )
