"""Importing this module has every launch checked for races."""

from . import enable_checks

enable_checks(races=True)
