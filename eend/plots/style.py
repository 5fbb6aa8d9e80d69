"""The colours that pictures and the report share."""

from colorsys import hls_to_rgb

INK, MUTED, RULE, PAPER = "#1f2933", "#616e7c", "#dde2e8", "#f3f5f8"

ERROR_COLOURS = {"missed": "#f0a202", "false alarm": "#8e5ad6", "confusion": "#dc3545"}

_SERIES = (
    *("#2b6cb0", "#1fa388", "#c75b9b", "#8c6248", "#56b4e9"),
    *("#7a9a2e", "#48486e", "#e07b39", "#0e6655", "#c9b037"),
)


def series_colour(index: int) -> str:
    """Ten chosen colours, and then more without end: irrational steps never come round again."""
    if index < len(_SERIES):
        return _SERIES[index]
    hue, lightness, saturation = (index * step % 1 for step in (5**0.5 / 2 - 0.5, 2**0.5, 3**0.5))
    channels = hls_to_rgb(hue, 0.3 + 0.4 * lightness, 0.45 + 0.45 * saturation)
    return "#" + bytes(round(255 * channel) for channel in channels).hex()
