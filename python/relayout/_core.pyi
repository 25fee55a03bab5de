from collections.abc import Sequence

version: str

def answer(operation: str, options: Sequence[tuple[str, str]], /) -> tuple[bool, str]:
    """Whether the request was valid, and the answer as JSON."""
