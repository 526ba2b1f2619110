"""Whether an answer is right: by rule, by a model, or by the user's own function."""
