"""The small profile: examples as earlier turns, plans as outlines, and grammars."""
