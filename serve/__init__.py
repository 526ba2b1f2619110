"""Forethought's patterns on Aegra. `python -m serve` starts them; see docs/serving.md."""
