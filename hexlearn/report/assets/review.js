// The table of suggestions. Only one page of rows is in the document, and only ever as text.
(() => {
  "use strict";
  const byId = (id) => document.getElementById(id);
  if (!byId("sheet")) return;

  const PAGE = 50;
  const sheet = JSON.parse(byId("sheet").textContent);
  const body = byId("review").tBodies[0];
  const collator = new Intl.Collator("en", { numeric: true });
  const count = (number) => number.toLocaleString("en");
  // The sheet guards a would-be formula with an apostrophe, which a page does not need.
  const plain = (cell) => cell.replace(/^'(?=[=+\-@'])/, "");
  const rows = sheet.rows.map((cells, place) => ({
    ...Object.fromEntries(sheet.header.map((name, at) => [name, cells[at]])),
    place,
  }));
  const nameOf = (row, end) => plain(row[`${end}_name`] || row[end]);
  const SEARCHED = ["source", "source_name", "target", "target_name", "relation", "pattern", "evidence"];
  const texts = rows.map((row) => SEARCHED.map((name) => row[name]).join("\n").toLowerCase());
  const ORDERS = {
    place: (a, b) => a.place - b.place,
    source: (a, b) => collator.compare(nameOf(a, "source"), nameOf(b, "source")),
    target: (a, b) => collator.compare(nameOf(a, "target"), nameOf(b, "target")),
    relation: (a, b) => collator.compare(a.relation + a.kind, b.relation + b.kind),
    confidence: (a, b) => a.confidence - b.confidence,
    decision: (a, b) => collator.compare(a.decision || "undecided", b.decision || "undecided"),
  };
  let order = { column: "place", sign: 1 };
  let matching = rows;
  let current = 0; // the place in `matching` of the row that the keys act on

  // Decisions

  const storageKey = `hexlearn-${sheet.key}`;
  const history = [];
  let edits = {};
  let stored = true;
  let downloaded = true;

  function recall() {
    try {
      edits = JSON.parse(localStorage.getItem(storageKey)) ?? {};
    } catch {
      stored = false;
    }
    for (const [place, edit] of Object.entries(edits)) Object.assign(rows[place], edit);
  }

  const editOf = ({ decision, relation }) => ({ decision, relation });

  function apply(changes) {
    for (const [row, change] of changes) edits[row.place] = editOf(Object.assign(row, change));
    downloaded = false;
    try {
      localStorage.setItem(storageKey, JSON.stringify(edits));
    } catch {
      stored = false;
    }
    paint();
  }

  function edit(some, change) {
    if (!some.length) return;
    history.push(some.map((row) => [row, editOf(row)]));
    apply(some.map((row) => [row, change]));
  }

  function undo() {
    const changes = history.pop();
    if (!changes) return;
    apply(changes);
    const place = matching.indexOf(changes[0][0]);
    if (place >= 0) moveTo(place);
  }

  function download() {
    const quote = (cell) => (/["\t\n\r]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell);
    const table = [sheet.header, ...rows.map((row) => sheet.header.map((name) => row[name]))];
    const lines = table.map((cells) => `${cells.map(quote).join("\t")}\n`);
    const href = URL.createObjectURL(new Blob(lines, { type: "text/tab-separated-values" }));
    make("a", { href, download: "reviewed.tsv" }).click();
    downloaded = true;
    paint();
  }

  // Drawing

  function make(tag, properties, ...children) {
    const element = Object.assign(document.createElement(tag), properties);
    element.append(...children.filter(Boolean));
    return element;
  }

  function relationOf(row) {
    if (row.kind === "exclusion") return row.relation || "excludes";
    const given = sheet.rows[row.place][sheet.header.indexOf("relation")];
    const choices = [...new Set([given, "is_a", "part_of"])];
    const options = choices.map((value) => make("option", { value }, value || "implies"));
    return make("select", { ariaLabel: "Relation" }, ...options);
  }

  function lineOf(row) {
    const cell = (className, ...children) => make("td", { className }, ...children);
    const aside = (text) => text && make("small", {}, text);
    const term = (end) => cell("term", nameOf(row, end), row[`${end}_name`] && aside(plain(row[end])));
    const button = (value, text) => make("button", { type: "button", value }, text);
    const confidence = Number(row.confidence);
    const details = [row.pattern && `Like: ${plain(row.pattern)}`, row.margin && `Margin: ${row.margin}°`];
    return make(
      "tr",
      {},
      cell("number", count(row.place + 1)),
      term("source"),
      cell("relation", relationOf(row)),
      term("target"),
      cell("number", confidence < 0.01 ? "< 0.01" : confidence.toFixed(2), row.calibrated === "no" && aside("order only")),
      cell("evidence", plain(row.evidence), ...details.map(aside)),
      cell("decision", button("accept", "Accept"), button("reject", "Reject")),
    );
  }

  const firstShown = () => current - (current % PAGE);
  const shown = () => matching.slice(firstShown(), firstShown() + PAGE);
  const undecided = () => shown().filter((row) => !row.decision);

  function draw() {
    body.replaceChildren(...shown().map(lineOf));
    const first = firstShown();
    byId("range").textContent = matching.length
      ? `${count(first + 1)} to ${count(first + body.rows.length)} of ${count(matching.length)}`
      : "No row matches";
    byId("previous").disabled = first === 0;
    byId("next").disabled = first + PAGE >= matching.length;
    paint();
  }

  function paint() {
    shown().forEach((row, at) => {
      const line = body.rows[at];
      line.className = row.decision;
      // Tab stops at one row and its controls, so that it takes few presses to leave the table.
      for (const part of [line, ...line.querySelectorAll("button, select")]) {
        part.tabIndex = at === current % PAGE ? 0 : -1;
        if (part.tagName === "SELECT") part.value = row.relation;
        if (part.tagName === "BUTTON") part.setAttribute("aria-pressed", part.value === row.decision);
      }
    });
    const having = (decision) => count(rows.filter((row) => row.decision === decision).length);
    const safety = stored ? " Kept in this browser until you download them." : " Not saved: download them.";
    byId("tally").textContent =
      `${having("accept")} accepted, ${having("reject")} rejected, ${having("")} undecided.` +
      (downloaded ? "" : safety);
    byId("undo").disabled = !history.length;
    byId("accept-rest").disabled = byId("reject-rest").disabled = !undecided().length;
  }

  // A decision does not filter again, so that no row slips away from under the pointer.
  function filter() {
    const words = byId("search").value.toLowerCase().match(/"[^"]+"|[^\s"]+/g) ?? [];
    const phrases = words.map((word) => word.replaceAll('"', ""));
    const [kind, state] = [byId("kind").value, byId("state").value];
    matching = rows
      .filter((row) => ["all", row.kind].includes(kind) && ["all", row.decision].includes(state))
      .filter((row) => phrases.every((phrase) => texts[row.place].includes(phrase)))
      .sort((a, b) => order.sign * ORDERS[order.column](a, b));
    for (const button of document.querySelectorAll("[data-sort]")) {
      const direction = order.sign > 0 ? "ascending" : "descending";
      button.parentElement.ariaSort = button.dataset.sort === order.column ? direction : null;
    }
    current = 0;
    draw();
  }

  function moveTo(place) {
    if (place < 0 || place >= matching.length) return;
    const first = firstShown();
    current = place;
    if (first === firstShown()) paint();
    else draw();
    const line = body.rows[current % PAGE];
    line.focus({ preventScroll: true });
    line.scrollIntoView({ block: "nearest" });
  }

  // Events

  const placeOf = (event) => firstShown() + event.target.closest("tr").sectionRowIndex;

  function decide(decision) {
    edit([matching[current]], { decision });
    if (decision) moveTo(current + 1);
  }

  const KEYS = {
    a: () => decide("accept"),
    r: () => decide("reject"),
    c: () => decide(""),
    u: undo,
    j: () => moveTo(current + 1),
    k: () => moveTo(current - 1),
    ArrowDown: () => moveTo(current + 1),
    ArrowUp: () => moveTo(current - 1),
    "/": () => byId("search").focus(),
  };
  body.addEventListener("keydown", (event) => {
    const arrowInMenu = event.target.tagName === "SELECT" && event.key.startsWith("Arrow");
    if (!KEYS[event.key] || arrowInMenu || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    KEYS[event.key]();
  });
  body.addEventListener("focusin", (event) => {
    current = placeOf(event);
    paint();
  });
  body.addEventListener("click", (event) => {
    if (event.target.tagName !== "BUTTON") return;
    const row = matching[placeOf(event)];
    edit([row], { decision: row.decision === event.target.value ? "" : event.target.value });
  });
  body.addEventListener("change", (event) => {
    edit([matching[placeOf(event)]], { relation: event.target.value });
  });
  byId("review").tHead.addEventListener("click", (event) => {
    const column = event.target.dataset.sort;
    if (!column) return;
    order = { column, sign: column === order.column ? -order.sign : 1 };
    filter();
  });
  byId("search").addEventListener("input", filter);
  byId("search").addEventListener("keydown", (event) => {
    if (!["Enter", "ArrowDown"].includes(event.key)) return;
    event.preventDefault();
    moveTo(0);
  });
  byId("kind").addEventListener("change", filter);
  byId("state").addEventListener("change", filter);
  byId("previous").addEventListener("click", () => moveTo(firstShown() - PAGE));
  byId("next").addEventListener("click", () => moveTo(firstShown() + PAGE));
  byId("accept-rest").addEventListener("click", () => edit(undecided(), { decision: "accept" }));
  byId("reject-rest").addEventListener("click", () => edit(undecided(), { decision: "reject" }));
  byId("undo").addEventListener("click", undo);
  byId("download").addEventListener("click", download);
  // Without this, a second tab with the same page would write over the first one's decisions.
  window.addEventListener("storage", (event) => {
    if (event.key !== storageKey) return;
    recall();
    paint();
  });
  window.addEventListener("beforeunload", (event) => {
    if (!stored && !downloaded) event.preventDefault();
  });

  recall();
  filter();
})();
