"""Keys as this computer's keyboard names them."""

import re
import sys

_IS_MAC = sys.platform == "darwin"
# A key, or a key to hold. Any other "Ctrl" is the user's own text, such as a control group's name.
_CONTROL = re.compile(r"\bCtrl\+(Shift\+)?(?=[A-Z0-9]\b|Page )|(?<=hold )Ctrl\b")


def with_local_keys(text: str) -> str:
    """Qt gives a Mac's Command key the shortcuts of Ctrl, but cannot change the sentences about them."""
    return _CONTROL.sub(lambda key: "⇧⌘" if key[1] else "⌘", text) if _IS_MAC else text
