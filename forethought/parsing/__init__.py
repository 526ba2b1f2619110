"""Read what a model or a person wrote as calls, plans or answers. Pure functions, no I/O."""
