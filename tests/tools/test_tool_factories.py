import math
from functools import partial

import pytest

from forethought import (
    ConfigurationError,
    create_file_tools,
    create_read_page,
    create_search_docs,
    create_weather,
    create_web_search,
    tool_options,
)


@pytest.mark.parametrize("value", [0, True, 2.5, "3"])
@pytest.mark.parametrize(
    ("factory", "name"),
    [
        (partial(create_search_docs, "."), "max_results"),
        (partial(create_file_tools, "."), "max_files"),
        (create_web_search, "max_results"),
        (create_read_page, "max_bytes"),
    ],
)
def test_a_count_is_a_whole_number(factory, name, value):
    with pytest.raises(ConfigurationError, match=f"{name} must be a whole number of 1 or more"):
        factory(**{name: value})


@pytest.mark.parametrize("value", [0, True, math.inf, math.nan, "3"])
@pytest.mark.parametrize("factory", [tool_options, create_weather, partial(create_file_tools, ".")])
def test_a_timeout_is_a_finite_number(factory, value):
    with pytest.raises(ConfigurationError, match="timeout must be a positive number"):
        factory(timeout=value)
