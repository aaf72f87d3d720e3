// The rows and their decisions. The browser keeps each decision under its ontology, kind, source
// and target, so that it follows its row into the next report.
class Review {
  // A cell is guarded by an apostrophe where a spreadsheet would run it as a formula.
  static plain = (cell) => cell.replace(/^'(?=[=+\-@'])/, "");
  static guarded = (text) => text.trim().replace(/\s+/g, " ").replace(/^(?=[=+\-@])/, "'");
  static #editOf = ({ decision, relation, note, date, by }) => ({ decision, relation, note, date, by });
  static #stateOf = (row) => JSON.stringify([row.decision, row.relation, row.note]);
  static #keyOf({ kind, source, target }) {
    const ends = kind === "exclusion" ? [source, target].sort() : [source, target];
    return JSON.stringify([kind, ...ends]);
  }

  rows = [];
  reviewer = "";
  saved = true; // whether the browser's storage works
  #sheet;
  #byKey = new Map();
  #history = [];
  // By key: the row's cells, whether they are `pending` a download, and the states they `replaced`.
  #records = {};

  constructor(sheet) {
    this.#sheet = sheet;
    this.storageKey = `hexlearn-decisions:${sheet.ontology}`;
    sheet.rows.forEach((cells, place) => {
      const row = this.#add(Object.fromEntries(sheet.header.map((name, at) => [name, cells[at]])));
      row.earlier = place >= sheet.listed;
      row.effect = sheet.effects[place];
    });
    for (const place of sheet.recorded) this.rows[place].recorded = true;
    this.recall();
  }

  #add(cells) {
    const blank = Object.fromEntries(this.#sheet.header.map((name) => [name, ""]));
    const row = { ...blank, ...cells, place: this.rows.length, key: Review.#keyOf(cells), earlier: true };
    row.given = Review.#editOf(row);
    this.rows.push(row);
    this.#byKey.set(row.key, [...(this.#byKey.get(row.key) ?? []), row]);
    return row;
  }

  recall() {
    try {
      this.#records = JSON.parse(localStorage.getItem(this.storageKey)) ?? {};
      this.reviewer = localStorage.getItem("hexlearn-reviewer") ?? "";
    } catch {
      this.saved = false;
    }
    for (const row of this.rows) Object.assign(row, row.given);
    for (const [key, record] of Object.entries(this.#records)) {
      const rows = this.#byKey.get(key) ?? [];
      // To reject a suggestion is not to ask for the removal of an edge added since.
      const same = rows.filter((row) => row.existing === "no" || record.cells.existing === "yes");
      if (!rows.length && (record.cells.decision || record.cells.note)) {
        same.push(this.#add({ ...record.cells, decision: "", note: "", date: "", by: "" }));
      }
      for (const row of same) this.#reconcile(row, record);
    }
  }

  // The page may have been written with a decision too. Take the browser's if that is the later.
  #reconcile(row, record) {
    const given = Review.#stateOf(row.given);
    if (row.given.decision && given === Review.#stateOf(record.cells)) {
      Object.assign(record, { pending: false, replaced: [] });
    } else if (
      !row.given.decision ||
      record.pending ||
      record.replaced.includes(given) ||
      (row.given.date && record.cells.date > row.given.date)
    ) {
      Object.assign(row, Review.#editOf(record.cells));
    }
  }

  #store() {
    try {
      localStorage.setItem(this.storageKey, JSON.stringify(this.#records));
      localStorage.setItem("hexlearn-reviewer", this.reviewer);
      this.saved = true;
    } catch {
      this.saved = false;
    }
  }

  #apply(changes) {
    for (const [row, change] of changes) {
      const replaced = new Set(this.#records[row.key]?.replaced).add(Review.#stateOf(row));
      for (const twin of this.#byKey.get(row.key)) Object.assign(twin, change);
      const cells = Object.fromEntries(this.#sheet.header.map((name) => [name, row[name]]));
      // A row that is back as the page gave it needs a download only if one showed it otherwise.
      const sent = this.#records[row.key]?.sent;
      if (!sent && Review.#stateOf(row) === Review.#stateOf(row.given) && !row.earlier) delete this.#records[row.key];
      else this.#records[row.key] = { cells, pending: true, sent, replaced: [...replaced] };
    }
    this.#store();
  }

  edit(rows, change) {
    const changed = rows.filter((row) => Review.#stateOf({ ...row, ...change }) !== Review.#stateOf(row));
    if (!changed.length) return;
    const now = new Date();
    const today = new Date(now - now.getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
    const stampOf = (row) =>
      (change.decision ?? row.decision) ? { date: today, by: Review.guarded(this.reviewer) } : { date: "", by: "" };
    this.#history.push(changed.map((row) => [row, Review.#editOf(row)]));
    this.#apply(changed.map((row) => [row, { ...stampOf(row), ...change }]));
  }

  // An empty cell takes nothing out of decisions.tsv, so a recorded row goes back to what that says.
  clear(row) {
    this.edit([row], row.recorded ? row.given : { decision: "" });
  }

  canClear(row) {
    return row.recorded ? Review.#stateOf(row) !== Review.#stateOf(row.given) : Boolean(row.decision);
  }

  // Returns the first row that changed back.
  undo() {
    const changes = this.#history.pop();
    if (changes) this.#apply(changes);
    return changes?.[0][0];
  }

  get canUndo() {
    return this.#history.length > 0;
  }

  get pending() {
    return Object.values(this.#records).filter((record) => record.pending).length;
  }

  sign(name) {
    this.reviewer = name;
    for (const record of Object.values(this.#records)) {
      if (!record.pending || !record.cells.decision) continue;
      record.cells.by = Review.guarded(name);
      for (const row of this.#byKey.get(Review.#keyOf(record.cells)) ?? []) row.by = record.cells.by;
    }
    this.#store();
  }

  // Returns the lines of the reviewed sheet: this list, then every earlier decision.
  download() {
    const { header } = this.#sheet;
    const quote = (cell) => (/["\t\n\r]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell);
    const rows = this.rows.filter((row) => !row.earlier || row.decision || row.note);
    // A rejected suggestion whose edge is now listed as a doubt has no row of its own.
    const hidden = Object.entries(this.#records)
      .filter(([key, { cells }]) => cells.decision && this.#byKey.get(key).every((row) => !row.decision))
      .map(([, { cells }]) => cells);
    for (const record of Object.values(this.#records)) Object.assign(record, { pending: false, sent: true });
    this.#store();
    const table = [header, ...[...rows, ...hidden].map((row) => header.map((name) => row[name] ?? ""))];
    return table.map((cells) => `${cells.map(quote).join("\t")}\n`);
  }
}
