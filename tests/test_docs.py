from docs.draw_patterns import PAGE, with_drawings
from forethought import PATTERNS


def test_every_pattern_has_its_drawing_and_it_is_current():
    page = PAGE.read_text(encoding="utf-8")
    assert all(f"<!-- drawing: {name} -->\n```mermaid" in page for name in PATTERNS)
    assert with_drawings(page) == page, "run: python docs/draw_patterns.py"
