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

HELPERS = """
const all = (selector) => [...document.querySelectorAll(selector)];
const visible = (selector) => all(selector).filter((node) => node.getClientRects().length).length;
const set = (id, value, event) => { byId(id).value = value; byId(id).dispatchEvent(new Event(event)); };
const travel = (by) => new Promise((done) => { onhashchange = () => setTimeout(done); history.go(by); });
const state = () => [byId("file").textContent, ...all("input#search, select").map(({ value }) => value),
  visible("tbody tr")];
const colour = (node) => getComputedStyle(node).color;
const seen = {};
"""
# What a reader does, and what they see.
MANY = """
Object.assign(seen, { title: document.title, rows: visible("tbody tr"), file: byId("file").textContent });
seen.source = all("#file-0 li").map((line) => line.textContent);
seen.labels = all("svg text").map((text) => text.textContent).join("|");
seen.intruders = all("img, b").length;
seen.stops = all("nav :is(input, select, a)").filter((node) => node.tabIndex >= 0).length;
all(".event")[1].dispatchEvent(new MouseEvent("mouseover", { bubbles: true }));
seen.marked = all(".marked").map((line) => line.textContent.trim());
seen.arrows = visible(".arrow");
all("#relations label").find((label) => label.textContent === "fr").click();
seen.withoutFr = visible(".arrow");
set("outcome", "unreachable", "change");
seen.unreachable = visible("tbody tr");
set("search", "mp 777", "input");
seen.found = visible("tbody tr");
all("tbody tr:not([hidden])")[0].click();
seen.explanation = byId("blocks").textContent;
document.activeElement.dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowDown", bubbles: true }));
seen.next = [byId("file").textContent, document.activeElement.textContent];
seen.requests = performance.getEntriesByType("resource").length;
"""
TRAVEL = """
seen.linked = state();
seen.results = all("tbody tr").map((row) => [row.lastChild.textContent, colour(row.lastChild)]);
seen.summary = byId("summary").textContent.trim();
seen.paper = getComputedStyle(document.body).backgroundColor;
all(".event").at(-1).focus();
all(".event").at(-1).dispatchEvent(new FocusEvent("focusin", { bubbles: true }));
seen.onScreen = [all(".marked")[0], all(".event").at(-1)].map((node) => {
  const { left, top, height } = node.getBoundingClientRect();
  return node.contains(document.elementFromPoint(left + 9, top + height / 2));
});
seen.textHeight = Math.min(...all("svg text").map((text) => text.getBoundingClientRect().height));
seen.wraps = all("pre").some((pre) => getComputedStyle(pre).whiteSpace !== "pre");
seen.overflows = document.documentElement.scrollWidth > innerWidth;
seen.scrolled = byId("answer").scrollTop = 50;
all("tbody tr")[1].click();
set("outcome", "failed", "change");
seen.moved = [...state(), byId("answer").scrollTop];
await travel(-1);
seen.back = state();
await travel(1);
seen.forward = state();
"""


def details(path):
    return json.loads(re.search(r'id="details">(.*?)</script>', path.read_text(), re.S)[1])


def visit(page, folder, script, *options, fragment=""):
    path = folder / "visited.html"
    ending = 'document.body.replaceChildren(element("samp", JSON.stringify(seen)));'
    script = f"<script>onload = () => setTimeout(async () => {{ {HELPERS}{script}{ending} }});</script>"
    path.write_text(page.replace("</body>", f"{script}</body>"))
    flags = (
        "headless disable-gpu disable-quic no-first-run disable-background-networking disable-sync dump-dom"
    )
    command = [CHROMIUM, *(f"--{flag}" for flag in flags.split()), "--disable-component-update"]
    command += ["--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={folder / 'profile'}"]
    command += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command += [*options, "--virtual-time-budget=20000", path.as_uri() + fragment]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120).stdout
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
    rows = [Row(str(awkward), "reachable", "passed", "", sb)]
    rows += [Row(f"MP-{n:04}", "unreachable", "passed", "", mp | {"file": f"MP-{n:04}"}) for n in range(1999)]
    seen = visit(render("report", (), rows).decode(), tmp_path, MANY)
    assert (seen["rows"], seen["unreachable"], seen["found"]) == (2000, 1999, 2)
    assert (seen["title"], seen["intruders"], seen["requests"]) == ("report", 0, 0)
    assert (seen["file"], seen["source"]) == (str(awkward), source.splitlines())
    assert name in seen["labels"]
    assert seen["marked"] == ["int r0 = atomic_load_explicit(y, memory_order_relaxed);"]
    assert (seen["arrows"], seen["withoutFr"]) == (4, 2)
    assert "breaks store-order" in seen["explanation"]
    assert (seen["stops"], seen["next"]) == (3, ["MP-1777", "MP-1777"])


@needs_chromium
@pytest.mark.parametrize(("width", "dark"), [(700, False), (1366, True)])
def test_links_history_results_and_small_screens(width, dark, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "sb").mkdir()
    for name in ("SB", "MP", "six-threads"):
        shutil.copy(catalog.path(name, "litmus"), tmp_path / "sb")
    names = [f"sb/{name}.litmus" for name in ("SB", "MP", "six-threads")]
    result = invoke("check", *names, "-m", "tso", "--expect", "reachable", "-j", 1, "--html", "page.html")
    options = [f"--window-size={width},768", f"--blink-settings=preferredColorScheme={int(not dark)}"]
    fragment = "#test=sb%2Fsix-threads.litmus&name=.lit"
    seen = visit(Path("page.html").read_text(), tmp_path, TRAVEL, *options, fragment=fragment)
    (first, passed), (second, failed), _ = seen["results"]
    assert (result.exit_code, first, second) == (1, "passed", "failed") and passed != failed
    assert seen["summary"] == "2 failed 1 passed"
    assert (seen["paper"] == "rgb(255, 255, 255)") != dark
    assert seen["onScreen"] == [True, True] and seen["textHeight"] > 10
    assert not (seen["wraps"] or seen["overflows"])
    assert seen["linked"] == seen["back"] == [names[2], ".lit", "", 3]
    assert seen["moved"] == [*seen["forward"], 0] == [names[1], ".lit", "failed", 2, 0]


@pytest.mark.parametrize(
    ("command", "expected", "pictures"),
    [
        (["check", "--json"], "SC would forbid", 1),
        (["robust"], "not-robust", 1),
        (["fence"], "+  atomic_thread_fence", 0),
        (["compare", "-m", "sc"], "only tso", 2),
        (["check", "--expect-comments"], "no Result: comment", 1),
        (["weaken"], "must be right as it stands", 1),
    ],
)
def test_each_command_writes_a_page(command, expected, pictures, tmp_path):
    page = tmp_path / "page.html"
    assert invoke(*command, "SB", "missing.litmus", "-m", "tso", "-j", 1, "--html", page).exit_code == 2
    shown, refused = details(page)
    assert any(expected in block.get("text", "") for block in shown["blocks"])
    assert sum("picture" in block for block in shown["blocks"]) == pictures
    assert "No such file" in refused["messages"]
    assert not re.search(r'(src|href)=\\?"(?!#)', page.read_text())


def test_a_refused_file_has_its_source_and_a_repair_its_places(tmp_path):
    (tmp_path / "bad.ax").write_text("thread {")
    invoke("fence", "SB", tmp_path / "bad.ax", "-m", "tso", "-j", 1, "--html", tmp_path / "page.html")
    repaired, refused = details(tmp_path / "page.html")
    assert (repaired["sources"][0]["edited"], refused["sources"][0]["text"]) == ([8, 13], "thread {")


def test_a_picture_follows_its_reason_or_says_why_it_is_missing(tmp_path, monkeypatch):
    invoke("check", "MP", "-m", "tso", "--html", tmp_path / "page.html")
    reason, picture = details(tmp_path / "page.html")[0]["blocks"]
    assert "breaks store-order" in reason["text"] and "forbidden under tso" in picture["picture"]
    monkeypatch.setattr("axiomatic.reports.page._DRAWABLE", 3)
    invoke("check", "MP", "-m", "tso", "--html", tmp_path / "page.html")
    assert "no picture of this, as it has 6 events" in details(tmp_path / "page.html")[0]["blocks"][1]["note"]


def test_resumed_results_keep_their_pictures(tmp_path):
    for name in ("first.html", "second.html"):
        test = catalog.path("SB", "litmus")
        invoke("check", test, "--resume", tmp_path / "journal", "--html", tmp_path / "page.html")
        (tmp_path / "page.html").rename(tmp_path / name)
    assert details(tmp_path / "first.html") == details(tmp_path / "second.html")


def test_a_page_says_what_was_assumed_and_what_was_left_out(tmp_path):
    page = tmp_path / "page.html"
    options = "-D N=2 --skip-check data-race --expect reachable"
    invoke("check", "ticket", "-m", "rc11", "--unroll", 0, *options.split(), "--html", page)
    assert f"<code>{options}</code>" in page.read_text()
    invoke("compare", "SB", "MP", "-m", "sc", "-m", "tso", "--differences", "-j", 1, "--html", page)
    assert "differ on 1 of 2. Those on which they agree are left out." in page.read_text()
    assert "<th>Test</th><th>Differs</th><th>sc</th>" in page.read_text()


def test_a_picture_comes_after_what_its_cycle_relies_on(tmp_path):
    invoke("check", "MP+fences", "-m", "power", "--html", tmp_path / "page.html")
    reason, picture = details(tmp_path / "page.html")[0]["blocks"]
    assert "This relies on" in reason["text"] and "picture" in picture


def test_a_judged_loop_is_explained_at_the_bound_at_which_it_was_judged(tmp_path):
    (tmp_path / "t.litmus").write_text(
        "C t\n(* Result: Never *)\n{}\n"
        "P0(atomic_int *x, atomic_int *y) { while (!atomic_load(y)) atomic_fetch_add(x, 1); }\n"
        "P1(atomic_int *y) { atomic_store(y, 1); }\nexists (x=4)"
    )
    result = invoke("check", tmp_path / "t.litmus", "--expect-comments", "--html", tmp_path / "page.html")
    judged, explained, *_ = details(tmp_path / "page.html")[0]["blocks"]
    assert (
        result.exit_code == 3 and "with unroll 2" in judged["text"] and "with unroll 2" in explained["text"]
    )
