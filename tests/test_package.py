"""The wheel, away from the checkout, with no extra and in a locale that is not UTF-8."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

from tests.helpers import plan, step

ROOT = Path(__file__).parent.parent
RUN_WITHOUT_EXTRAS = """
import sys
extras = "sqlalchemy psycopg mcp trafilatura ddgs xllamacpp gguf numpy langchain"
sys.modules.update(dict.fromkeys(extras.split()))
import forethought
assert "unpacked" in forethought.__file__
[getattr(forethought, name) for name in forethought.__all__]
from forethought.cli.main import main
sys.exit(main(sys.argv[1:]))
"""


def test_the_wheel_is_whole_and_needs_no_extra(tmp_path, endpoint):
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert {"py.typed", "LICENSE"} <= {Path(name).name for name in wheel.namelist()}
        wheel.extractall(tmp_path / "unpacked")
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes" / "tea.md").write_text("绿茶每盒 68 元。", encoding="utf-8")
    endpoint.script = [plan(step(1, "search_docs", query="绿茶")), "68 元"]
    env = {**os.environ, "PYTHONPATH": "unpacked", "OPENAI_BASE_URL": endpoint.url}
    env |= {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    flags = ["--model=openai:m", "--pattern=rewoo", "--docs=notes", "--report=run.html", "Tea?"]
    command = [sys.executable, "-c", RUN_WITHOUT_EXTRAS, "run", *flags]
    done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith(b"68 ") and "绿茶每盒" in str(endpoint.requests[1])
    assert "search_docs" in (tmp_path / "run.html").read_text(encoding="utf-8")
