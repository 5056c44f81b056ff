"""What every exported web page shares. A page is one file: it runs no script and loads nothing else."""

from base64 import b64encode
from html import escape

_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
"""


def page_opening(title: str, style: str) -> str:
    """The page up to and including its heading. `style` is its CSS."""
    return f"{_HEAD}<style>{style}</style>\n<title>{escape(title)}</title>\n<h1>{escape(title)}</h1>"


def png_address(png: bytes) -> str:
    return f"data:image/png;base64,{b64encode(png).decode()}"
