// The table of suggestions. Only one page of rows is in the document, and only ever as text.
(() => {
  "use strict";
  const byId = (id) => document.getElementById(id);
  if (!byId("sheet")) return;

  const PAGE = 50;
  const sheet = JSON.parse(byId("sheet").textContent);
  const review = new Review(sheet);
  const { rows } = review;
  const { plain } = Review;
  const terms = new Map(sheet.terms);
  const body = byId("review").tBodies[0];
  const collator = new Intl.Collator("en", { numeric: true });
  const count = (number) => number.toLocaleString("en");
  const nameOf = (row, end) => plain(row[`${end}_name`] || row[end]);
  const verbOf = (row) => (row.kind === "exclusion" ? "excludes" : "implies");

  // Searching

  // Case and accents do not count, and PATO_0000014 is PATO:0000014.
  const fold = (text) =>
    text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().replace(/[\s_:]+/g, " ").trim();
  const spaced = (text) => ` ${text.replace(/[^\p{L}\p{N}]+/gu, " ").trim()} `;

  function searchable(row) {
    const names = ["source", "target"].flatMap((end) => [nameOf(row, end), plain(row[end])]).map(fold);
    const links = [row.source, row.target].map((id) => fold(terms.get(id)?.url ?? ""));
    const rest = [row.kind, verbOf(row), row.evidence, row.against, row.precedents, row.group];
    return { names, links, words: spaced(names.join(" ")), rest: spaced(fold(rest.join(" "))) };
  }

  // Lower is closer: a whole name, a word of one, the start of a word, any part, then the evidence.
  function distance(row, phrase, words) {
    const text = (row.searchable ??= searchable(row));
    if (text.names.includes(phrase) || text.links.includes(phrase)) return 0;
    const start = words.trimEnd();
    if (start && text.words.includes(words)) return 1;
    if (start && text.words.includes(start)) return 2;
    if (text.names.some((name) => name.includes(phrase))) return 3;
    const edited = spaced(fold(`${row.relation} ${row.note}`));
    return start && (text.rest.includes(start) || edited.includes(start)) ? 4 : Infinity;
  }

  function matcher(query) {
    const phrases = (query.match(/"[^"]+"|[^\s"]+/g) ?? []).map((word) => fold(word.replaceAll('"', "")));
    const parts = phrases.filter(Boolean).map((phrase) => [phrase, spaced(phrase)]);
    const whole = phrases.join(" ");
    return (row) => {
      const total = parts.reduce((sum, part) => sum + distance(row, ...part), 0);
      return parts.length && row.searchable.names.includes(whole) ? -1 : total;
    };
  }

  const GROUPS = {
    pattern: (row) => row.group && `${row.kind}\n${row.existing}\n${row.group}`,
    target: (row) => `${row.kind}\n${row.existing}\n${row.target}`,
  };
  const groupSizes = { pattern: new Map(), target: new Map() };
  for (const row of rows.filter((row) => !row.earlier)) {
    for (const [by, sizes] of Object.entries(groupSizes)) {
      const key = GROUPS[by](row);
      if (key) sizes.set(key, (sizes.get(key) ?? 0) + 1);
    }
  }

  const ORDERS = {
    place: (a, b) => a.place - b.place,
    source: (a, b) => collator.compare(nameOf(a, "source"), nameOf(b, "source")),
    target: (a, b) => collator.compare(nameOf(a, "target"), nameOf(b, "target")),
    relation: (a, b) => collator.compare(a.relation + a.kind, b.relation + b.kind),
    confidence: (a, b) => a.confidence - b.confidence,
    decision: (a, b) => collator.compare(a.decision || "undecided", b.decision || "undecided"),
  };
  let order = { column: "place", sign: 1 };
  let group = null; // { by, row }, while only the rows that go with one row are shown
  let matching = [];
  let current = 0; // the place in `matching` of the row that the keys act on

  // A decision does not filter again, so that no row slips away from under the pointer.
  function filter() {
    const [kind, state] = [byId("kind").value, byId("state").value];
    const distanceOf = matcher(byId("search").value);
    const wanted = group
      ? (row) => !row.earlier && GROUPS[group.by](row) === GROUPS[group.by](group.row)
      : (row) =>
          ["all", row.kind].includes(kind) &&
          ["all", row.decision].includes(state) &&
          (!row.earlier || row.decision || row.note) &&
          (row.distance = distanceOf(row)) < Infinity;
    const byDistance = !group && order.column === "place" && order.sign > 0;
    matching = rows
      .filter(wanted)
      .sort((a, b) => (byDistance && a.distance - b.distance) || order.sign * ORDERS[order.column](a, b));
    for (const button of document.querySelectorAll("[data-sort]")) {
      const direction = order.sign > 0 ? "ascending" : "descending";
      button.parentElement.ariaSort = button.dataset.sort === order.column ? direction : null;
    }
    current = 0;
    draw();
  }

  function search() {
    group = null;
    filter();
  }

  function showGroup(by, row) {
    group = { by, row };
    filter();
    moveTo(0);
    byId("group").scrollIntoView({ block: "start" });
  }

  function leaveGroup() {
    if (!group) return;
    const { row } = group;
    search();
    // With only undecided rows in view, the row that led to the group may be gone.
    const place = matching.includes(row) ? matching.indexOf(row) : matching.findIndex((r) => r.place > row.place);
    moveTo(Math.max(place, 0));
  }

  // Drawing

  function make(tag, properties, ...children) {
    const element = Object.assign(document.createElement(tag), properties);
    element.append(...children.filter(Boolean));
    return element;
  }

  const button = (value, text, className = "") => make("button", { type: "button", value, className }, text);
  const fact = (title, text) => text && make("p", { className: "fact" }, make("b", {}, `${title} `), text);

  function relationOf(row) {
    const stated = make("span", {}, row.relation || verbOf(row), row.existing === "yes" && make("b", { className: "stated" }, "stated now"));
    if (row.kind === "exclusion") return [stated];
    if (row.existing === "yes") {
      const others = ["", "is_a", "part_of"].filter((value) => !value || value !== row.relation);
      const options = others.map((value) => make("option", { value }, value || "nothing"));
      return [stated, make("label", {}, "In its place: ", make("select", { name: "replacement" }, ...options))];
    }
    const choices = [...new Set([row.given.relation, row.relation, "is_a", "part_of"])];
    const options = choices.map((value) => make("option", { value }, value || verbOf(row)));
    return [make("select", { name: "relation", ariaLabel: "Relation" }, ...options)];
  }

  function termOf(row, end) {
    const term = terms.get(row[end]);
    const id = plain(row[end]);
    const link = term?.url
      ? make("a", { href: term.url, target: "_blank", rel: "noreferrer", className: "id" }, id)
      : row[`${end}_name`] && make("span", { className: "id" }, id);
    const parents = term && (plain(term.parents) || "none");
    return make(
      "td",
      { className: `term ${end}` },
      make("p", {}, make("strong", {}, nameOf(row, end)), " ", link),
      term?.definition ? make("p", { className: "definition" }, plain(term.definition)) : term && sheet.defined && make("p", { className: "definition missing" }, "No definition."),
      fact(end === "source" ? "Parents now:" : "Its parents:", parents),
      end === "target" && row.effect && fact(...row.effect),
    );
  }

  // A clause may begin with a name such as mRNA, so only a plain word gets a capital.
  const capitalised = (text) => text.replace(/^\p{Ll}(?=\P{Lu}*?(\s|$))/u, (letter) => letter.toUpperCase());

  function evidenceOf(row) {
    const list = (className, title, items) =>
      items.length > 0 &&
      make("div", { className }, make("b", {}, title), make("ul", {}, ...items.map((item) => make("li", {}, item))));
    const clauses = (cell) =>
      plain(cell).replace(/\.$/, "").split("; ").filter(Boolean).map(capitalised);
    const doubted = row.existing === "yes";
    const precedents = plain(row.precedents).split(" | ").filter(Boolean);
    return make(
      "td",
      { className: "evidence" },
      list(doubted ? "against" : "for", doubted ? "Why doubt it" : "For", clauses(row.evidence)),
      list(doubted ? "for" : "against", doubted ? "Why keep it" : "Against", clauses(row.against)),
      list("precedents", "Precedents", precedents),
    );
  }

  function groupsOf(row) {
    if (group || row.earlier) return [];
    return Object.entries(groupSizes).map(([by, sizes]) => {
      const size = sizes.get(GROUPS[by](row));
      return size > 1 && button(`by-${by}`, `${count(size)} rows with this ${by}`, "link");
    });
  }

  function lineOf(row) {
    const doubted = row.existing === "yes";
    const confidence = Number(row.confidence);
    const figure = row.confidence && (confidence < 0.01 ? "< 0.01" : confidence.toFixed(2));
    const meaning = doubted ? "doubt" : row.calibrated === "no" ? "order only" : "confidence";
    return make(
      "tr",
      {},
      make("td", { className: "place" }, row.earlier ? "earlier" : count(row.place + 1)),
      termOf(row, "source"),
      make("td", { className: "relation" }, ...relationOf(row)),
      termOf(row, "target"),
      make("td", { className: "confidence" }, figure && make("b", {}, figure), figure && make("small", {}, meaning)),
      evidenceOf(row),
      make(
        "td",
        { className: "decision" },
        button("accept", doubted ? "Keep" : "Accept"),
        button("reject", doubted ? "Remove" : "Reject"),
        button("unsure", "Unsure"),
        make("input", { className: "note", placeholder: "Note", ariaLabel: "Note", autocomplete: "off" }),
        button("clear", "Clear", "link"),
        make("span", { className: "groups" }, ...groupsOf(row)),
      ),
    );
  }

  const firstShown = () => current - (current % PAGE);
  const shown = () => matching.slice(firstShown(), firstShown() + PAGE);
  const undecided = (some) => some.filter((row) => !row.decision);
  // Among suggestions, "Reject the rest" must not remove an existing edge.
  const rest = () => undecided(shown()).filter((row) => (row.existing === "yes") === sheet.doubts);

  function draw() {
    body.replaceChildren(...shown().map(lineOf));
    const first = firstShown();
    byId("range").textContent = matching.length
      ? `${count(first + 1)} to ${count(first + body.rows.length)} of ${count(matching.length)}`
      : "No row matches";
    byId("previous").disabled = first === 0;
    byId("next").disabled = first + PAGE >= matching.length;
    byId("group").hidden = !group;
    if (group) {
      const [yes, no] = group.row.existing === "yes" ? ["Keep", "Remove"] : ["Accept", "Reject"];
      byId("accept-group").textContent = `${yes} all undecided`;
      byId("reject-group").textContent = `${no} all undecided`;
      const shared = group.by === "target" ? nameOf(group.row, "target") : plain(group.row.group);
      byId("group-name").replaceChildren(`${count(matching.length)} rows with the ${group.by} `, make("b", {}, shared));
    }
    byId("reviewing").hidden = !rows.length;
    paint();
  }

  // The changes that the page does not apply. A settled one stays in place, so that nothing moves.
  const asideLines = new Map();
  function paintAside() {
    const open = new Map(review.setAside.map((each) => [each.row.key, each]));
    for (const [key, { row, mine }] of open) {
      if (asideLines.has(key)) continue;
      const spell = (cells) => {
        const details = [cells.date, plain(cells.by), plain(cells.note)].filter(Boolean).join(", ");
        return cells.decision ? `${Review.verdictOf(cells)}${details && ` (${details})`}` : "no decision";
      };
      const claim = make("b", {}, `${nameOf(row, "source")} ${row.given.relation || verbOf(row)} ${nameOf(row, "target")}`);
      asideLines.set(key, make("li", {}, claim, `. Yours: ${spell(mine)}. Recorded: ${spell(row.given)}.`));
      byId("aside-rows").append(asideLines.get(key));
    }
    for (const [key, line] of asideLines) line.className = open.has(key) ? "" : "settled";
    byId("aside").hidden = !asideLines.size;
    byId("restore").disabled = byId("discard").disabled = !open.size;
  }

  function paint() {
    shown().forEach((row, at) => {
      const line = body.rows[at];
      line.className = row.decision;
      // Tab stops at one row and its controls, so that it takes few presses to leave the table.
      for (const part of [line, ...line.querySelectorAll("a, button, select, input")]) {
        part.tabIndex = at === current % PAGE ? 0 : -1;
        if (part.tagName === "SELECT") part.value = row[part.name];
        else if (part.tagName === "INPUT" && part !== document.activeElement) part.value = plain(row.note);
        else if (part.value === "clear") part.disabled = !row.decision;
        else if (DECISIONS.includes(part.value)) part.setAttribute("aria-pressed", part.value === row.decision);
        if (part.value === "reject" && row.existing === "yes") part.textContent = row.replacement ? "Replace" : "Remove";
      }
    });
    const having = (decision) => rows.filter((row) => row.decision === decision && (decision || !row.earlier)).length;
    const earlier = rows.filter((row) => row.earlier && row.decision).length;
    const [yes, no] = sheet.doubts && !earlier ? ["kept", "to remove"] : ["accepted", "rejected"];
    byId("tally").textContent =
      `${count(having("accept"))} ${yes}, ${count(having("reject"))} ${no}, ` +
      (having("unsure") ? `${count(having("unsure"))} unsure, ` : "") +
      `${count(having(""))} undecided.` +
      (earlier ? ` ${count(earlier)} from earlier lists.` : "");
    const { pending } = review;
    byId("pending").textContent = pending
      ? `${count(pending)} ${review.saved ? "to download" : "unsaved: download"}`
      : "";
    paintAside();
    byId("undo").disabled = !review.canUndo;
    byId("accept-rest").disabled = byId("reject-rest").disabled = !rest().length;
    byId("accept-group").disabled = byId("reject-group").disabled = !undecided(matching).length;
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

  // Deciding

  const DECISIONS = ["accept", "reject", "unsure"];
  const placeOf = (element) => firstShown() + element.closest("tr").sectionRowIndex;

  function edit(some, change) {
    review.edit(some, change);
    paint();
  }

  function decide(decision) {
    edit([matching[current]], { decision });
    moveTo(current + 1);
  }

  function clear(row) {
    review.clear(row);
    paint();
    // The button is gone, so its row takes the focus. Nothing may scroll under the finger.
    body.rows[matching.indexOf(row) % PAGE].focus({ preventScroll: true });
  }

  function undo() {
    const row = review.undo();
    paint();
    moveTo(matching.indexOf(row));
  }

  function download() {
    const href = URL.createObjectURL(new Blob(review.download(), { type: "text/tab-separated-values" }));
    make("a", { href, download: sheet.file }).click();
    paint();
  }

  // Events

  function toggleGroup(by) {
    if (group) leaveGroup();
    else if (groupSizes[by].get(GROUPS[by](matching[current])) > 1) showGroup(by, matching[current]);
  }

  const ROW_KEYS = {
    a: () => decide("accept"),
    r: () => decide("reject"),
    s: () => decide("unsure"),
    c: () => clear(matching[current]),
    n: () => body.rows[current % PAGE].querySelector(".note").focus(),
    p: () => toggleGroup("pattern"),
    t: () => toggleGroup("target"),
    j: () => moveTo(current + 1),
    k: () => moveTo(current - 1),
    ArrowDown: () => moveTo(current + 1),
    ArrowUp: () => moveTo(current - 1),
  };
  const PAGE_KEYS = {
    "/": () => byId("search").select(),
    u: undo,
    j: () => moveTo(current),
    k: () => moveTo(current),
    Escape: leaveGroup,
  };
  document.addEventListener("keydown", (event) => {
    const { key, target } = event;
    const onRow = body.contains(target);
    let action = (onRow && ROW_KEYS[key]) || PAGE_KEYS[key];
    if (target.tagName === "INPUT") {
      const leaves = onRow ? ["Enter", "Escape"] : target.id === "search" ? ["Enter", "ArrowDown"] : [];
      action = leaves.includes(key) && !event.isComposing && (() => moveTo(onRow ? current : 0));
    }
    const inMenu = target.tagName === "SELECT" && (key.startsWith("Arrow") || (!onRow && key !== "/"));
    if (!action || inMenu || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  });
  body.addEventListener("focusin", ({ target }) => {
    current = placeOf(target);
    paint();
  });
  // A button sets its decision and never takes it back, so a double click is one click.
  body.addEventListener("click", ({ target }) => {
    if (target.tagName !== "BUTTON") return;
    const row = matching[placeOf(target)];
    if (target.value === "clear") clear(row);
    else if (DECISIONS.includes(target.value)) edit([row], { decision: target.value });
    else showGroup(target.value.replace("by-", ""), row);
  });
  body.addEventListener("change", ({ target }) => {
    const change = target.tagName === "SELECT" ? { [target.name]: target.value } : { note: Review.guarded(target.value) };
    edit([matching[placeOf(target)]], change);
  });
  byId("review").tHead.addEventListener("click", (event) => {
    const column = event.target.dataset.sort;
    if (!column) return;
    order = { column, sign: column === order.column ? -order.sign : 1 };
    filter();
  });
  byId("search").addEventListener("input", search);
  byId("kind").addEventListener("change", search);
  byId("state").addEventListener("change", search);
  byId("reviewer").addEventListener("input", ({ target }) => review.sign(target.value));
  const CLICKS = {
    previous: () => moveTo(firstShown() - PAGE),
    next: () => moveTo(firstShown() + PAGE),
    "accept-rest": () => edit(rest(), { decision: "accept" }),
    "reject-rest": () => edit(rest(), { decision: "reject" }),
    "accept-group": () => edit(undecided(matching), { decision: "accept" }),
    "reject-group": () => edit(undecided(matching), { decision: "reject" }),
    "leave-group": leaveGroup,
    restore: () => (review.restore(), filter()),
    discard: () => (review.discard(), paint()),
    undo,
    download,
  };
  for (const [id, action] of Object.entries(CLICKS)) byId(id).addEventListener("click", action);
  // Without this, a second tab on the same ontology would write over the first one's decisions.
  window.addEventListener("storage", (event) => {
    if (event.key !== review.storageKey) return;
    review.recall();
    paint();
  });
  // After Back, a browser may put the earlier query into the box, or a page that missed decisions.
  window.addEventListener("pageshow", (event) => {
    if (event.persisted) review.recall();
    if (event.persisted) paint();
    else filter();
  });
  window.addEventListener("beforeunload", (event) => {
    document.activeElement?.blur(); // keeps a note that is still being typed
    if (!review.saved && review.pending) event.preventDefault();
  });

  byId("reviewer").value = review.reviewer;
  filter();
})();
