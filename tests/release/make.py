"""Write `stored/` with the release's own code: python -m tests.release.make CHECKOUT"""

import os
import sys
import tempfile
from pathlib import Path

if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    checkout = Path(sys.argv[1]).resolve()
    sys.path.insert(0, str(checkout))
    import forethought

    if not Path(forethought.__file__).is_relative_to(checkout):
        sys.exit(f"{checkout} is not a checkout of Forethought.")
    from tests.release.recording import record_all

    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(
            FORETHOUGHT_DATA=f"{scratch}/data",
            FORETHOUGHT_CACHE=f"{scratch}/cache",
            LANGSMITH_TRACING="false",
        )
        record_all(checkout, Path(scratch))
