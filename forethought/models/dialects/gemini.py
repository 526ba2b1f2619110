"""Gemini, through Google's Gen AI client."""

from __future__ import annotations

from forethought.models.dialects import PDF, Dialect

GEMINI = Dialect(
    authors=("google_genai",),
    # This client counts attempts, and takes 0 for its default.
    prepare=lambda call: call.with_options(max_retries=1),
    says_why_it_ends=True,
    max_tools=512,
    media=("image/png", "image/jpeg", "image/webp", "image/hei", "audio/", "video/", "text/", PDF),
)
