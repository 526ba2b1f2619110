"""Chat models: the one door to them, their providers, and the protocols for tool calls."""
