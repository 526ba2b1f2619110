"""Nothing else runs most of the benchmarks, so a rename in the package would break them unseen."""

from importlib import import_module

import pytest

from tests.helpers import ROOT

NEEDS_AN_EXTRA = {"minilm"}


@pytest.mark.parametrize(
    "name", sorted({file.stem for file in ROOT.glob("benchmarks/*.py")} - NEEDS_AN_EXTRA)
)
def test_a_benchmark_finds_the_names_that_it_imports(name):
    assert import_module(f"benchmarks.{name}").__doc__
