// Only the chosen test's details are ever in the document, which keeps a long report fast.
"use strict";
const byId = (id) => document.getElementById(id);
const details = JSON.parse(byId("details").textContent);
const rows = [...byId("tests").tBodies[0].rows];
const switchedOff = new Set();
let shown = -1;

function element(tag, text) {
  const made = document.createElement(tag);
  made.textContent = text ?? "";
  return made;
}

function classAfter(node, prefix) {
  return [...node.classList].find((name) => name.startsWith(prefix));
}

// The address holds the chosen test and the filter, so links, reloading, Back and Forward all agree.
function address(test) {
  const fields = { test, name: byId("search").value, only: byId("outcome").value };
  return `#${new URLSearchParams(Object.entries(fields).filter(([, value]) => value))}`;
}

function follow() {
  const fields = new URLSearchParams(location.hash.slice(1));
  byId("search").value = fields.get("name") ?? "";
  byId("outcome").value = fields.get("only") ?? "";
  filter();
  // An address cannot hold the bytes of a name that are not UTF-8, so names are compared as it would have them.
  const named = details.findIndex(({ file }) => new URLSearchParams({ file }).get("file") === fields.get("test"));
  const wrong = details.findIndex(({ standing }) => standing !== "passed");
  if (rows.length) show(named < 0 ? Math.max(wrong, 0) : named);
}

function choose(row, remember) {
  const n = rows.indexOf(row);
  if (n !== shown) history[remember ? "pushState" : "replaceState"](null, "", address(details[n].file));
  show(n);
  row.querySelector("a").focus();
}

function filter() {
  const words = byId("search").value.toLowerCase().split(/\s+/);
  const only = byId("outcome").value;
  rows.forEach((row, n) => {
    const path = details[n].file.toLowerCase();
    const name = path.split(/[\\/]/).pop();
    const isNamed = words.every((word) => (word.includes("/") ? path : name).includes(word));
    row.hidden = !(isNamed && (!only || row.dataset.outcome === only || details[n].standing === only));
  });
  byId("count").value = `${rows.filter((row) => !row.hidden).length} shown`;
  offerTab();
}

// The list is one stop for Tab, and the arrow keys move within it.
function offerTab() {
  byId("tests").querySelector("a[tabindex='0']")?.setAttribute("tabindex", -1);
  const row = rows[shown]?.hidden === false ? rows[shown] : rows.find(({ hidden }) => !hidden);
  row?.querySelector("a").setAttribute("tabindex", 0);
}

function step(event) {
  const listed = rows.filter(({ hidden }) => !hidden);
  const at = listed.indexOf(event.target.closest("tr"));
  const next = listed[{ ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: listed.length - 1 }[event.key]];
  if (!next) return;
  event.preventDefault();
  choose(next, false);
}

function figure(svg) {
  const made = element("figure");
  made.innerHTML = svg; // All the text in it is escaped.
  made.querySelectorAll(".event").forEach((event) => event.setAttribute("tabindex", 0));
  return made;
}

// A picture keeps its size, so that it can be read. One that is too wide can be shrunk.
function offerZoom(figure) {
  if (figure.scrollWidth <= figure.clientWidth) return;
  const button = element("button", "Fit to the page");
  button.addEventListener("click", () => {
    button.textContent = figure.classList.toggle("whole") ? "Full size" : "Fit to the page";
  });
  figure.prepend(button);
}

function block({ heading, text, picture, note }) {
  return picture ? figure(picture) : heading ? element("h3", heading) : note ? element("p", note) : element("pre", text);
}

function applySwitches() {
  for (const arrow of document.querySelectorAll(".arrow")) {
    arrow.classList.toggle("off", switchedOff.has(classAfter(arrow, "rel-")));
  }
}

function relationSwitch(name, relation) {
  const box = Object.assign(element("input"), { type: "checkbox", checked: !switchedOff.has(relation) });
  box.addEventListener("change", () => {
    box.checked ? switchedOff.delete(relation) : switchedOff.add(relation);
    applySwitches();
  });
  const label = element("label");
  label.append(box, name);
  return label;
}

function listing({ number, file, text, edited = [] }) {
  const made = Object.assign(element("ol"), { id: `file-${number}` });
  made.append(...text.trimEnd().split("\n").map((line) => element("li", line)));
  edited.forEach((line) => made.children[line - 1]?.classList.add("edited"));
  return number ? [element("h3", file), made] : [made];
}

function reveal(line) {
  const sources = byId("sources");
  sources.scrollTo(0, line ? line.offsetTop - sources.clientHeight / 2 : 0);
}

function show(n) {
  if (n === shown) return;
  const { file, standing, messages, sources = [], blocks = [] } = details[n];
  rows[shown]?.removeAttribute("aria-current");
  shown = n;
  rows[n].setAttribute("aria-current", "true");
  rows[n].scrollIntoView({ block: "nearest" });
  offerTab();
  byId("file").textContent = file;
  byId("standing").textContent = byId("standing").dataset.standing = standing;
  byId("sources").replaceChildren(...sources.flatMap(listing));
  byId("blocks").replaceChildren(...(messages ? [element("pre", messages)] : []), ...blocks.map(block));
  const keys = [...document.querySelectorAll(".key")];
  const names = new Map(keys.map((key) => [classAfter(key, "rel-"), key.textContent.trim()]));
  const drawn = [...names].filter(([relation]) => document.querySelector(`.arrow.${relation}`));
  byId("relations").lastChild.replaceChildren(...drawn.map(([relation, name]) => relationSwitch(name, relation)));
  byId("relations").hidden = !drawn.length;
  applySwitches();
  document.querySelectorAll("figure").forEach(offerZoom);
  byId("answer").scrollTo(0, 0);
  reveal(byId("sources").querySelector(".edited"));
}

function markLine({ target }) {
  byId("sources").querySelector(".marked")?.classList.remove("marked");
  const event = target.closest(".event");
  const source = event && byId(classAfter(event, "file-") ?? "file-0");
  const line = source?.children[classAfter(event, "line-")?.slice("line-".length) - 1];
  if (!line) return;
  line.classList.add("marked");
  reveal(line);
}

function refilter() {
  history.replaceState(null, "", address(details[shown]?.file));
  filter();
}

rows.forEach((row, n) => (row.querySelector("a").href = `#${new URLSearchParams({ test: details[n].file })}`));
byId("search").addEventListener("input", refilter);
byId("outcome").addEventListener("change", refilter);
byId("blocks").addEventListener("mouseover", markLine);
byId("blocks").addEventListener("focusin", markLine);
byId("tests").tBodies[0].addEventListener("keydown", step);
byId("tests").tBodies[0].addEventListener("click", (event) => {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  choose(event.target.closest("tr"), true);
});
addEventListener("hashchange", follow);
follow();
