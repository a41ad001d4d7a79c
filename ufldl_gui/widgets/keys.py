"""Shortcuts as this system has them and writes them. The source gives them as on a PC."""

import re
import sys

from PySide6.QtGui import QKeySequence

# Qt itself takes Ctrl for ⌘, and Meta for ⌃. These keys a Mac lacks, or keeps for itself.
_ON_A_MAC = {
    "Del": "Ctrl+Backspace",
    "F1": "Ctrl+?",
    "F11": "Ctrl+Meta+F",
    "Ctrl+M": "Ctrl+Shift+M",
}
_IN_TEXT = re.compile(r"\bCtrl\+(?:Shift\+)?[\w.]|\bF1[01]?\b")


def shortcut(keys: str | QKeySequence.StandardKey) -> QKeySequence:
    """The shortcut that stands for `keys` here."""
    if sys.platform == "darwin" and isinstance(keys, str):
        keys = _ON_A_MAC.get(keys, keys)
    return QKeySequence(keys)


def spell(keys: str | QKeySequence.StandardKey) -> str:
    """A shortcut as the menus show it."""
    return shortcut(keys).toString(QKeySequence.SequenceFormat.NativeText)


def spell_keys_in(text: str) -> str:
    """`text`, with each shortcut and each Ctrl-click as this system calls it."""
    modifier = spell("Ctrl+A").removesuffix("A").removesuffix("+")
    return _IN_TEXT.sub(lambda keys: spell(keys[0]), text).replace("Ctrl-", f"{modifier}-")
