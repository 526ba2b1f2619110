"""Patterns that reason without tools, try again, or choose another pattern."""
