// Only the chosen test's details are ever in the document, which keeps a long report fast.
"use strict";
const byId = (id) => document.getElementById(id);
const details = JSON.parse(byId("details").textContent);
const rows = [...byId("tests").tBodies[0].rows];
const switchedOff = new Set();

function element(tag, text) {
  const made = document.createElement(tag);
  made.textContent = text ?? "";
  return made;
}

function classAfter(node, prefix) {
  return [...node.classList].find((name) => name.startsWith(prefix));
}

function filter() {
  const words = byId("search").value.toLowerCase().split(/\s+/);
  const outcome = byId("outcome").value;
  rows.forEach((row, n) => {
    const name = details[n].file.toLowerCase();
    row.hidden = !(words.every((word) => name.includes(word)) && (!outcome || row.dataset.outcome === outcome));
  });
  byId("count").value = `${rows.filter((row) => !row.hidden).length} shown`;
}

function figure(svg) {
  const made = element("figure");
  made.innerHTML = svg; // Graphviz has escaped all the text in it.
  made.querySelectorAll(".event").forEach((event) => event.setAttribute("tabindex", 0));
  return made;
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

function listing(id, text) {
  const made = Object.assign(element("ol"), { id });
  made.append(...(text ? text.trimEnd().split("\n") : []).map((line) => element("li", line)));
  return made;
}

function show(n) {
  const { file, messages, source, headers = [], sections = [] } = details[n];
  document.querySelector("tr[aria-current]")?.removeAttribute("aria-current");
  rows[n].setAttribute("aria-current", "true");
  byId("file").textContent = file;
  byId("sources").replaceChildren(
    listing("source", source),
    ...headers.flatMap((header) => [element("h3", header.file), listing(`file-${header.number}`, header.source)]),
  );
  byId("sections").replaceChildren(
    ...(messages ? [element("pre", messages)] : []),
    ...sections.flatMap(({ text, pictures }) => [...pictures.map(figure), element("pre", text)]),
  );
  const keys = [...document.querySelectorAll(".key")];
  const names = new Map(keys.map((key) => [classAfter(key, "rel-"), key.textContent.trim()]));
  const drawn = [...names].filter(([relation]) => document.querySelector(`.arrow.${relation}`));
  byId("relations").lastChild.replaceChildren(...drawn.map(([relation, name]) => relationSwitch(name, relation)));
  byId("relations").hidden = !drawn.length;
  applySwitches();
}

function markLine({ target }) {
  const sources = byId("sources");
  sources.querySelector(".marked")?.classList.remove("marked");
  const event = target.closest(".event");
  const source = event && byId(classAfter(event, "file-") ?? "source");
  const line = source?.children[classAfter(event, "line-")?.slice("line-".length) - 1];
  if (!line) return;
  line.classList.add("marked");
  sources.scrollTop = line.offsetTop - sources.clientHeight / 2;
}

byId("search").addEventListener("input", filter);
byId("outcome").addEventListener("change", filter);
byId("sections").addEventListener("mouseover", markLine);
byId("sections").addEventListener("focusin", markLine);
byId("tests").tBodies[0].addEventListener("click", ({ target }) => show(rows.indexOf(target.closest("tr"))));
filter();
if (rows.length) show(0);
