"""Shapes that could cost a reader the square of their size. A benchmark times them."""

import pytest

from forethought import ConfigurationError, load_mcp_tools
from forethought.tools.builtin.web.content import title_and_text


@pytest.mark.parametrize(
    ("rest", "fault"),
    [("/* " * 999, "Extra data: line 2 column 1"), ('"' + '\\"' * 999, "Extra data: line 2")],
    ids=["comment", "string"],
)
def test_what_an_mcp_file_never_closes_is_an_error_at_its_start(rest, fault, tmp_path):
    (tmp_path / "mcp.json").write_text('{"mcpServers": {}} /* closed */\n' + rest)
    with pytest.raises(ConfigurationError, match=fault):
        load_mcp_tools(tmp_path / "mcp.json")


@pytest.mark.parametrize("cells", ["<td> </td>" * 300, "<td colspan=99 rowspan=99></td>" * 5])
def test_a_page_with_a_huge_grid_is_given_whole(cells):
    page = f"<nav>Home</nav><p>{'Some words. ' * 60}</p><table><tr>{cells}<td>Tea<td>7</table>"
    _, text = title_and_text(page.encode(), "text/html", None)
    assert text.startswith("Home\n\nSome words.") and text.endswith("| Tea | 7")
