"""What version 0.1.0 stored and offered. README.md says what each file is."""

from pathlib import Path

STORED = Path(__file__).parent / "stored"
