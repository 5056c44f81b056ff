"""Shortening a text for display, and reading a number that was typed."""


def shortened(text: str, most: int) -> str:
    """At most this many letters, of which the last is an ellipsis if any were cut."""
    return text if len(text) <= most else text[: most - 1] + "…"


def typed_number(text: str) -> float:
    """Accepts the minus sign that the window shows, too. Raises `ValueError` with a message for the user."""
    try:
        return float(text.replace("−", "-"))
    except ValueError:
        raise ValueError(f"'{text[:30]}' is not a number.") from None
