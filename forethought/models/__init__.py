"""Chat models: the one function that calls them, providers, and the protocols for calls."""
