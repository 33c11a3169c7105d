"""What `--html` adds to `check` on a folder of tests, and how soon Chromium, on PATH, shows the page.

python benchmarks/report.py FOLDER
"""

import argparse
import os
import re
from pathlib import Path
from tempfile import TemporaryDirectory

from measure import heading, measure, need, row

CLOCK = "<script>document.body.offsetHeight; document.title = `shown at ${performance.now()}`</script>"
QUIET = "--disable-gpu --no-first-run --disable-background-networking --disable-component-update"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder")
    check = ["axiomatic", "check", parser.parse_args().folder, "-j", "1"]
    need("chromium")
    with TemporaryDirectory() as scratch:
        page = Path(scratch, "report.html")
        alone, reported = measure(check).seconds, measure([*check, "--html", str(page)]).seconds
        page.write_text(page.read_text() + CLOCK)
        flags = [*QUIET.split(), f"--user-data-dir={scratch}", *["--no-sandbox"] * (os.geteuid() == 0)]
        shown = measure(["chromium", "--headless", *flags, "--dump-dom", page.as_uri()]).output
        [milliseconds] = re.findall(r"<title>shown at ([\d.]+)", shown)
        heading("Check", "With the report", "Ratio", "Megabytes", "Seconds until it is shown")
        figures = alone, reported, reported / alone, page.stat().st_size / 1e6, float(milliseconds) / 1e3
        row(*(f"{figure:.2f}" for figure in figures))


if __name__ == "__main__":
    main()
