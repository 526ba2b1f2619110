"""An agent's loop: choose calls, run them, reflect, and notice repeats."""
