// Runs the page's own decisions.js for test_merging_sequences.py: a line of JSON in, a line out.
const fs = require("node:fs");
const Review = new Function(`${fs.readFileSync(process.argv[2], "utf8")}; return Review;`)();

let browsers = new Map();
const stateOf = ({ review, stored }) => ({
  shown: Object.fromEntries(review.rows.map((row) => [row.key, [Review.verdictOf(row), row.note]])),
  aside: review.setAside.map(({ row }) => row.key),
  pending: review.pending,
  kept: Object.keys(JSON.parse(stored.get(review.storageKey) ?? "{}")),
});

const ACTIONS = {
  open(browser, sheet, name) {
    const storage = { getItem: (key) => browser.stored.get(key) ?? null, setItem: (key, text) => browser.stored.set(key, text) };
    browser.review = new Review(sheet, () => storage);
    browser.review.sign(name);
  },
  edit: ({ review }, keys, change) => review.edit(review.rows.filter((row) => keys.includes(row.key)), change),
  clear: ({ review }, key) => review.rows.filter((row) => row.key === key).forEach((row) => review.clear(row)),
  undo: ({ review }) => void review.undo(),
  restore: ({ review }) => review.restore(),
  discard: ({ review }) => review.discard(),
  download: ({ review }) => review.download().join(""),
};

require("node:readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const [who, action, ...rest] = JSON.parse(line);
  if (action === "reset") browsers = new Map();
  if (!browsers.has(who)) browsers.set(who, { stored: new Map() });
  const browser = browsers.get(who);
  console.log(JSON.stringify(action === "reset" ? {} : { result: ACTIONS[action](browser, ...rest), ...stateOf(browser) }));
});
