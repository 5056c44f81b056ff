"""The character encodings to choose from, and how a file looks in each."""

import re

ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "cp1252": "Western",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp1257": "Baltic",
    "cp874": "Thai",
    "cp932": "Japanese",
    "gb18030": "Simplified Chinese",
    "cp950": "Traditional Chinese",
    "cp949": "Korean",
    "cp850": "DOS",
    "mac-roman": "Old Mac",
}
_USUAL_ENCODINGS = (
    f"{name} ({ENCODINGS[name]})" for name in ("cp1250", "cp1251", "cp1253", "cp932", "gb18030")
)
ENCODING_ADVICE = f"give --encoding, such as {', '.join(_USUAL_ENCODINGS)}"


def foreign_sample(text: str) -> str:
    """A piece of the first line with more than ASCII in it; "" if there is none."""
    found = re.search(r"[^\n]{0,40}[^\x00-\x7f][^\r\n]{0,30}", text)
    return found[0].replace("\t", " ").strip() if found else ""


def samples(lines: tuple[str, ...], encoding: str) -> dict[str, str]:
    """The first word beyond ASCII in lines that were read as `encoding`, as each encoding would read it."""
    line = next((line for line in lines if not line.isascii()), "")
    if not line or encoding.startswith("utf"):
        return {}
    data = line.encode(encoding, "replace")
    texts = {name: data.decode(name, "replace") for name in ENCODINGS if not name.startswith("utf")}
    words = {name: re.search(r"\w{0,8}[^\x00-\x7f][^,;\t]{0,11}", text) for name, text in texts.items()}
    return {name: word[0] for name, word in words.items() if word and "\ufffd" not in texts[name]}
