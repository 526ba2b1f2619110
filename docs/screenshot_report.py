"""Save the top of a comparison's report as docs/plots/report.png.

python docs/screenshot_report.py FOLDER_WITH_REPORT
"""

import shutil
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

PICTURE = Path(__file__).parent / "plots" / "report.png"
WIDTH, ROWS, MAX_BYTES = 1180, 5, 200_000

if __name__ == "__main__":
    if len(sys.argv) != 2 or not (report := Path(sys.argv[1], "report.html")).is_file():
        sys.exit("Give the folder that holds a comparison's report.html.")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"),  # else Playwright's own
            args=["--disable-lcd-text"],  # coloured edges make the file much larger
        )
        page = browser.new_page(viewport={"width": WIDTH, "height": 2000}, offline=True)
        page.goto(report.resolve().as_uri())
        rows = page.locator(f".grid tbody tr:nth-child(-n + {ROWS})").all()
        for row in reversed(rows):  # as many as fit
            height = row.evaluate("row => row.getBoundingClientRect().bottom")
            picture = page.screenshot(clip={"x": 0, "y": 0, "width": WIDTH, "height": height})
            if len(picture) < MAX_BYTES:
                break
        else:
            sys.exit(f"The picture does not fit in {MAX_BYTES:,} bytes. Compare fewer patterns.")
    PICTURE.write_bytes(picture)
    print(f"{PICTURE}: {len(picture):,} bytes")
