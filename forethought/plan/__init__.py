"""Plans: their steps and kinds of step, references, checks and progress."""
