"""Changes to Triton that can be undone."""

from contextlib import ExitStack
from typing import Any


class Patches(ExitStack):
    def replace(self, owner: Any, name: str, value: Any) -> None:
        self.callback(setattr, owner, name, getattr(owner, name))
        setattr(owner, name, value)
