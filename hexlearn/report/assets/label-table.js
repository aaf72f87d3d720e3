// The table of labels: sort it, narrow it, and pick a label to see it in the disk.
(() => {
  "use strict";
  const table = document.getElementById("per-label");
  if (!table) return;
  const rows = JSON.parse(document.getElementById("label-scores").textContent);
  const [filter, earlier, later, place] = ["label-filter", "earlier-labels", "later-labels", "label-page"]
    .map((id) => document.getElementById(id));
  const headings = [...table.querySelectorAll("thead th")];
  const PAGE = 12;
  let key = "f1", direction = 1, first = 0;

  function link(id, name) {
    const anchor = Object.assign(document.createElement("a"), { href: "#disk", textContent: name, title: id });
    anchor.addEventListener("click", () => pickLabel(id));
    return anchor;
  }

  function content(row, heading) {
    const value = row[heading.dataset.key];
    if (heading.dataset.key === "name") return [link(row.label, value)];
    if (heading.dataset.key === "confused_with_name") {
      return value ? [link(row.confused_with, value), ` (${row.confusions})`] : [];
    }
    if (value === null) return ["–"];
    return ["share" in heading.dataset ? (100 * value).toFixed(0) : value.toLocaleString("en")];
  }

  function compare(one, other) {
    const [a, b] = [one[key], other[key]], missing = (value) => value === null || value === "";
    if (missing(a) || missing(b)) return missing(a) - missing(b);
    return direction * (typeof a === "string" ? a.localeCompare(b) : a - b);
  }

  function show() {
    const words = filter.value.toLowerCase().split(/\s+/);
    const kept = rows.filter((row) => words.every((word) => `${row.name} ${row.label}`.toLowerCase().includes(word)));
    const page = kept.sort(compare).slice(first, first + PAGE);
    table.tBodies[0].replaceChildren();
    for (const row of page) {
      const line = table.tBodies[0].insertRow();
      for (const heading of headings) {
        Object.assign(line.insertCell(), { className: heading.className }).append(...content(row, heading));
      }
    }
    for (const heading of headings) {
      heading.ariaSort = heading.dataset.key !== key ? null : direction > 0 ? "ascending" : "descending";
    }
    place.textContent = `${page.length ? first + 1 : 0}–${first + page.length} of ${kept.length.toLocaleString("en")}`;
    earlier.disabled = first === 0;
    later.disabled = first + PAGE >= kept.length;
  }

  function on(target, type, change) {
    target.addEventListener(type, () => {
      change();
      show();
    });
  }
  for (const heading of headings) {
    on(heading.querySelector("button"), "click", () => {
      direction = key === heading.dataset.key ? -direction : 1;
      [key, first] = [heading.dataset.key, 0];
    });
  }
  on(filter, "input", () => (first = 0));
  on(earlier, "click", () => (first -= PAGE));
  on(later, "click", () => (first += PAGE));
  show();
})();
