import json

import pytest

from forethought import PATTERNS
from tests.helpers import reason
from tests.mishaps import MISHAPS, try_mishap


@pytest.mark.parametrize("pattern", PATTERNS)
@pytest.mark.parametrize("mishap", MISHAPS, ids=lambda mishap: mishap.name)
def test_every_pattern_comes_through(mishap, pattern, way):
    trial = try_mishap(mishap, PATTERNS[pattern], way)
    if trial.error:
        raise trial.error
    assert trial.came_through, trial
    assert reason(trial.output) in mishap.ends
    report = trial.output["report"]
    assert json.loads(json.dumps(report, allow_nan=False)) == report
