"""Scenes that ship with dibr-engine."""
