"""Patterns that plan first: the planner, the worker, the replanner and the solver."""
