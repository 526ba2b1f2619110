"""The texts that models read. A small model reads 20 tokens a second, so each one counts."""
