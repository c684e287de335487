"""What the Matplotlib figures share."""

import io

from matplotlib.figure import Figure


def literal(text: str) -> str:
    """Matplotlib reads $ as mathematics, and hides labels that start with an underscore."""
    return " " + text.encode(errors="backslashreplace").decode().replace("$", r"\$")


def figure_png(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=100)
    return buffer.getvalue()
