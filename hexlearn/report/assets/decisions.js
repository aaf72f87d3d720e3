// The rows, and the changes that a curator has made to their decisions.
//
// decisions.tsv is the record, and the page was written from it. The browser keeps only the changes
// that the file lacks, each with the revisions that it was made on, and forgets one as soon as a
// page shows that the file has it. curation/review/revisions.py describes the revisions.
class Review {
  // A cell is guarded by an apostrophe where a spreadsheet would run it as a formula.
  static plain = (cell) => cell.replace(/^'(?=[=+\-@'])/, "");
  static guarded = (text) => text.trim().replace(/\s+/g, " ").replace(/^(?=[=+\-@])/, "'");
  static #editOf = ({ decision, relation, replacement, note, date, by }) => ({ decision, relation, replacement, note, date, by });
  static #stateOf = (row) => JSON.stringify([Review.verdictOf(row), row.note]);
  static #idsIn = (...cells) => cells.flatMap((cell) => cell.split(" | ")).flatMap((entry) => entry.match(/#(\w+)/)?.[1] ?? []);
  static #newId = () => crypto.getRandomValues(new Uint32Array(1))[0].toString(16).padStart(8, "0");

  static #keyOf({ kind, source, target, existing }) {
    const ends = kind === "exclusion" ? [source, target].sort() : [source, target];
    return JSON.stringify([kind, ...ends, existing]);
  }

  static verdictOf({ decision, kind, existing, relation, replacement }) {
    if (!decision) return "clear";
    if (existing === "yes") return decision === "reject" && replacement ? `reject ${replacement}` : decision;
    return kind === "implication" && decision !== "reject" ? `${decision} ${relation || "is_a"}` : decision;
  }

  // A change's revisions, with itself as the last.
  static #revisionsOf({ cells, id }) {
    const signature = `${cells.date} ${Review.plain(cells.by)}`.trim().replaceAll("(", "[").replaceAll(")", "]");
    const own = `${Review.verdictOf(cells)} #${id} (${signature}) ${Review.plain(cells.note)}`;
    return [cells.revisions, own.trim().replaceAll("|", "/")].filter(Boolean).join(" | ");
  }

  rows = [];
  reviewer = "";
  saved = true; // whether the browser's storage works
  #sheet;
  #storage;
  #byKey = new Map();
  #history = [];
  // By key: the row's `cells`, the change's `id`, and once it is downloaded, the file's stamp as `sent`.
  #changes = {};

  // `storage` returns the browser's storage, and may throw.
  constructor(sheet, storage = () => localStorage) {
    this.#sheet = sheet;
    this.#storage = storage;
    this.storageKey = `hexlearn-changes:${sheet.ontology}`;
    sheet.rows.forEach((cells, place) => {
      const row = this.#add(Object.fromEntries(sheet.header.map((name, at) => [name, cells[at]])));
      row.earlier = place >= sheet.listed;
      row.effect = sheet.effects[place];
    });
    this.#load();
    if (this.saved) this.#migrate();
    const known = new Set(sheet.known);
    const recorded = Object.keys(this.#changes).filter((key) => known.has(this.#changes[key].id));
    for (const key of recorded) delete this.#changes[key];
    if (recorded.length) this.#store();
    this.recall();
  }

  // Earlier releases kept whole decisions, under a short name that other ontologies may share.
  // Those of this ontology that were never downloaded become changes.
  #migrate() {
    const name = `hexlearn-decisions:${this.#sheet.name}`;
    const records = Object.entries(JSON.parse(this.#storage().getItem(name)) ?? {});
    const stemOf = (id) => id.replace(/[^:/#]*$/, "");
    const stems = new Set(this.rows.map((row) => stemOf(row.source)));
    const others = records.filter(([, { cells }]) => !stems.has(stemOf(cells.source)));
    if (others.length === records.length) return;
    for (const [, { cells, pending }] of records) {
      if (!pending || !stems.has(stemOf(cells.source)) || !(cells.decision || cells.note)) continue;
      const added = { decision: cells.decision || "unsure", replacement: "", based_on: "undecided", revisions: "" };
      this.#changes[Review.#keyOf(cells)] ??= { cells: { ...cells, ...added }, id: Review.#newId() };
    }
    this.#store();
    if (this.saved) this.#storage().setItem(name, JSON.stringify(Object.fromEntries(others)));
  }

  #add(cells) {
    const given = Object.fromEntries(this.#sheet.header.map((name) => [name, cells[name] ?? ""]));
    const row = { ...given, given, place: this.rows.length, key: Review.#keyOf(given), earlier: true };
    this.rows.push(row);
    if (!this.#byKey.has(row.key)) this.#byKey.set(row.key, []);
    this.#byKey.get(row.key).push(row);
    return row;
  }

  #load() {
    if (!this.saved) return; // what is in memory is all there is
    try {
      this.#changes = JSON.parse(this.#storage().getItem(this.storageKey)) ?? {};
      this.reviewer = this.#storage().getItem("hexlearn-reviewer") ?? "";
    } catch {
      this.saved = false;
    }
  }

  #store() {
    try {
      this.#storage().setItem(this.storageKey, JSON.stringify(this.#changes));
      this.#storage().setItem("hexlearn-reviewer", this.reviewer);
      this.saved = true;
    } catch {
      this.saved = false;
    }
  }

  // Show the page's rows with the browser's changes, which another tab may have added to.
  recall() {
    this.#load();
    for (const row of this.rows) Object.assign(row, row.given);
    for (const [key, { cells }] of Object.entries(this.#changes)) {
      if (!this.#byKey.has(key)) this.#add({ ...cells, decision: "", note: "", date: "", by: "", based_on: "undecided", revisions: "" });
      if (this.#applies(key)) this.#show(key, cells);
    }
  }

  #given(key) {
    return this.#byKey.get(key)[0].given;
  }

  #show(key, cells) {
    for (const row of this.#byKey.get(key)) Object.assign(row, Review.#editOf(cells), cells.decision ? {} : { date: "", by: "" });
  }

  // A change does not apply if someone has recorded a decision that its curator never saw. Nor if
  // it was downloaded, and the file has been written since and has no such row: that may be deleted.
  #applies(key) {
    const { cells, id, sent } = this.#changes[key];
    const given = this.#given(key);
    const present = Review.#idsIn(given.based_on, given.revisions).at(-1);
    if (!present) return sent === undefined || sent === this.#sheet.stamp;
    return [...Review.#idsIn(cells.based_on, cells.revisions), id].includes(present);
  }

  get #keys() {
    return Object.keys(this.#changes).filter((key) => this.#byKey.has(key));
  }

  // The changes that are neither shown nor downloaded, until the curator restores or discards them.
  get setAside() {
    const keys = this.#keys.filter((key) => !this.#applies(key));
    return keys.map((key) => ({ row: this.#byKey.get(key)[0], mine: this.#changes[key].cells }));
  }

  restore() {
    this.#apply(this.setAside.map(({ row, mine }) => [row, Review.#editOf(mine)]));
  }

  discard() {
    this.#load();
    for (const { row } of this.setAside) delete this.#changes[row.key];
    this.#store();
  }

  #apply(edits) {
    this.#load();
    for (const [row, edit] of edits) {
      const { key } = row;
      const [given, last] = [this.#given(key), this.#changes[key]];
      const cells = { ...row.given, ...Review.#editOf(row), ...edit, based_on: given.based_on, revisions: given.revisions };
      if (last) {
        // What was downloaded may be recorded at any time, so the new change must name it as replaced.
        const earlier = last.sent === undefined ? last.cells.revisions : Review.#revisionsOf(last);
        const entries = [given.revisions, earlier].flatMap((cell) => cell.split(" | ")).filter(Boolean);
        cells.revisions = [...new Set(entries)].join(" | ");
      }
      if (cells.revisions === given.revisions && Review.#stateOf(cells) === Review.#stateOf(given)) {
        delete this.#changes[key];
        Object.assign(cells, { date: given.date, by: given.by });
      } else {
        this.#changes[key] = { cells, id: Review.#newId() };
      }
      this.#show(key, cells);
    }
    this.#store();
  }

  edit(rows, change) {
    const now = new Date();
    const date = new Date(now - now.getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
    const edits = [];
    for (const row of rows) {
      // Only a decided row is recorded, so a note alone marks its row as unsure.
      const decision = change.decision ?? (row.decision || (change.note ? "unsure" : ""));
      const edit = { ...change, decision };
      if (Review.#stateOf({ ...row, ...edit }) === Review.#stateOf(row)) Object.assign(row, change);
      else edits.push([row, { ...edit, date, by: Review.guarded(this.reviewer) }]);
    }
    if (!edits.length) return;
    this.#history.push(edits.map(([row]) => [row, Review.#editOf(row)]));
    this.#apply(edits);
  }

  clear(row) {
    if (row.decision) this.edit([row], { decision: "", note: "" });
  }

  // Returns the first row that changed back.
  undo() {
    const edits = this.#history.pop();
    if (edits) this.#apply(edits);
    return edits?.[0][0];
  }

  get canUndo() {
    return this.#history.length > 0;
  }

  // The number of changes that no download holds yet.
  get pending() {
    return this.#keys.filter((key) => this.#changes[key].sent === undefined && this.#applies(key)).length;
  }

  sign(name) {
    this.#load();
    this.reviewer = name;
    for (const { cells, sent } of Object.values(this.#changes)) if (sent === undefined) cells.by = Review.guarded(name);
    this.#store();
    for (const key of this.#keys) if (this.#applies(key)) this.#show(key, this.#changes[key].cells);
  }

  // Returns the lines of the reviewed sheet: this list, then the changes to rows of earlier ones.
  download() {
    this.recall();
    const terms = new Map(this.#sheet.terms);
    const lines = [];
    for (const row of this.rows) {
      const change = this.#changes[row.key] && this.#applies(row.key) && this.#changes[row.key];
      if (row.earlier && !change) continue;
      const [source, target] = [terms.get(row.source), terms.get(row.target)];
      const cells = { ...row.given, source_definition: source?.definition, target_definition: target?.definition, source_parents: source?.parents };
      if (change) {
        const { based_on, decision } = change.cells;
        Object.assign(cells, Review.#editOf(change.cells), { decision: decision || "clear", based_on, revisions: Review.#revisionsOf(change) });
        change.sent = this.#sheet.stamp;
      }
      lines.push(this.#sheet.columns.map((name) => cells[name] ?? ""));
    }
    this.#store();
    const quote = (cell) => (/["\t\n\r]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell);
    return [this.#sheet.columns, ...lines].map((cells) => `${cells.map(quote).join("\t")}\n`);
  }
}
