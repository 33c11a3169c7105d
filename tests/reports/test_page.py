"""--html, in a real browser with no network."""

import html
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from axiomatic.reports.page import Row, render
from axiomatic.support import catalog
from helpers.commands import AWKWARD, invoke

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
needs_chromium = pytest.mark.skipif(not CHROMIUM, reason="chromium is not on PATH")

# What a reader does, and what they see.
VISIT = """
const all = (selector) => [...document.querySelectorAll(selector)];
const visible = (selector) => all(selector).filter((node) => node.getClientRects().length).length;
const set = (id, value, event) => { byId(id).value = value; byId(id).dispatchEvent(new Event(event)); };
const seen = { title: document.title, rows: visible("tbody tr"), file: byId("file").textContent };
seen.source = all("#source li").map((line) => line.textContent);
seen.labels = all("svg text").map((text) => text.textContent).join("|");
seen.intruders = all("img, b").length;
all(".event")[1].dispatchEvent(new MouseEvent("mouseover", { bubbles: true }));
seen.marked = all(".marked").map((line) => line.textContent.trim());
seen.arrows = visible(".arrow");
all("#relations label").find((label) => label.textContent === "fr").click();
seen.withoutFr = visible(".arrow");
const started = performance.now();
set("outcome", "unreachable", "change");
seen.unreachable = visible("tbody tr");
set("search", "mp 777", "input");
seen.found = visible("tbody tr");
all("tbody tr:not([hidden])")[0].click();
seen.milliseconds = performance.now() - started;
seen.explanation = byId("sections").textContent;
seen.requests = performance.getEntriesByType("resource").length;
document.body.replaceChildren(element("samp", JSON.stringify(seen)));
"""


def details(path):
    return json.loads(re.search(r'id="details">(.*?)</script>', path.read_text(), re.S)[1])


def visit(page, folder):
    path = folder / "visited.html"
    path.write_text(page.replace("</body>", f"<script>{VISIT}</script></body>"))
    flags = (
        "headless disable-gpu disable-quic no-first-run disable-background-networking disable-sync dump-dom"
    )
    command = [CHROMIUM, *(f"--{flag}" for flag in flags.split()), "--disable-component-update"]
    command += ["--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={folder / 'profile'}"]
    command += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    dom = subprocess.run([*command, path.as_uri()], capture_output=True, text=True, timeout=120).stdout
    return json.loads(html.unescape(re.search("<samp>(.*)</samp>", dom, re.S)[1]))


@needs_chromium
def test_a_page_of_2000_tests_works(tmp_path):
    name = re.sub('[ ";]', "/", AWKWARD)  # These would end the name.
    source = Path(catalog.path("SB", "litmus")).read_text().replace("C SB", f"C {name}")
    source = source.replace("Store buffering", AWKWARD)
    awkward = tmp_path / "<b>'\"\\.litmus"
    awkward.write_text(source)
    invoke("check", awkward, "MP", "-m", "tso", "-j", 1, "--html", tmp_path / "two.html")
    sb, mp = details(tmp_path / "two.html")
    rows = [Row(str(awkward), "reachable", "", sb)]
    rows += [Row(f"MP-{n:04}", "unreachable", "", mp | {"file": f"MP-{n:04}"}) for n in range(1999)]
    seen = visit(render("report", (), rows).decode(), tmp_path)
    assert (seen["rows"], seen["unreachable"], seen["found"]) == (2000, 1999, 2)
    assert (seen["title"], seen["intruders"], seen["requests"]) == ("report", 0, 0)
    assert (seen["file"], seen["source"]) == (str(awkward), source.splitlines())
    assert name in seen["labels"]
    assert seen["marked"] == ["int r0 = atomic_load_explicit(y, memory_order_relaxed);"]
    assert (seen["arrows"], seen["withoutFr"]) == (4, 2)
    assert "breaks store-order" in seen["explanation"]
    assert seen["milliseconds"] < 10_000


@pytest.mark.parametrize(
    ("command", "expected", "pictures"),
    [
        (["check", "--json"], "SC would forbid", 1),
        (["robust"], "not-robust", 1),
        (["fence"], "+  atomic_thread_fence", 0),
        (["compare", "-m", "sc"], "only tso", 2),
    ],
)
def test_each_command_writes_a_page(command, expected, pictures, tmp_path):
    page = tmp_path / "page.html"
    assert invoke(*command, "SB", "missing.litmus", "-m", "tso", "-j", 1, "--html", page).exit_code == 2
    shown, refused = details(page)
    assert any(expected in section["text"] for section in shown["sections"])
    assert sum(len(section["pictures"]) for section in shown["sections"]) == pictures
    assert "No such file" in refused["messages"]
    assert not re.search(r'(src|href)=\\?"(?!#)', page.read_text())


def test_resumed_results_keep_their_pictures(tmp_path):
    for name in ("first.html", "second.html"):
        test = catalog.path("SB", "litmus")
        invoke("check", test, "--resume", tmp_path / "journal", "--html", tmp_path / "page.html")
        (tmp_path / "page.html").rename(tmp_path / name)
    assert details(tmp_path / "first.html") == details(tmp_path / "second.html")
