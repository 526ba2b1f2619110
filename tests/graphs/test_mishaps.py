import json

import pytest

from tests.helpers import MAIN, TRAITS, WAYS, WITHOUT_TOOLS, reason
from tests.mishaps import MISHAPS, try_mishap

# The others are wired from the same nodes, and two ways still cover sync, async and streams.
CASES = [
    (pattern, way)
    for pattern in TRAITS
    for way in (WAYS if pattern in MAIN else ("invoke", "astream"))
]


@pytest.mark.usefixtures("one_certificate")
@pytest.mark.parametrize(("pattern", "way"), CASES)
@pytest.mark.parametrize("mishap", MISHAPS, ids=lambda mishap: mishap.name)
def test_every_pattern_comes_through(mishap, pattern, way):
    trial = try_mishap(mishap, pattern, way)
    if trial.error:
        raise trial.error
    assert trial.came_through, trial
    unhindered = pattern in WITHOUT_TOOLS and not trial.arose
    assert reason(trial.output) in (("done",) if unhindered else mishap.ends)
    report = trial.output["report"]
    assert json.loads(json.dumps(report, allow_nan=False)) == report
