"""Importing this module has Triton's own conversions proved, in every kernel that is launched."""

from . import enable_checks

enable_checks(races=False, conversions=True)
