"""Plans: their steps, references, reading and checking. Pure functions, no I/O."""
