// Search for any label, and draw it among its parents, its children and its exclusions.
const pickLabel = (() => {
  "use strict";
  const { ids, names, implications, exclusions, arcs, start } = JSON.parse(
    document.getElementById("neighbours").textContent,
  );
  const [drawing, legend, heading, search, matches] = [
    "neighbourhood", "legend", "picked", "find-label", "matches",
  ].map((id) => document.getElementById(id));
  const DEGREE = Math.PI / 180;
  const RADIUS = 165, MARK = 11, OWN_SPAN = 62 * DEGREE;
  const DRAWN = { parent: 3, child: 5, exclusion: 4 }, LISTED = 30, MATCHES = 8;

  const near = ids.map(() => null);
  function add(label, role, neighbour) {
    near[label] ??= { parent: [], child: [], exclusion: [] };
    near[label][role].push({ role, ...neighbour });
  }
  for (const [child, parent, holds] of implications) {
    add(child, "parent", { label: parent, holds });
    add(parent, "child", { label: child, holds });
  }
  for (const [one, other, holds, enforced] of exclusions) {
    add(one, "exclusion", { label: other, holds, enforced });
    add(other, "exclusion", { label: one, holds, enforced });
  }
  const neighbours = (label, role) => near[label]?.[role] ?? [];

  function inherited(label) {
    const above = new Set([label]);
    for (const each of above) for (const parent of neighbours(each, "parent")) above.add(parent.label);
    above.delete(label);
    return [...above].flatMap((through) =>
      neighbours(through, "exclusion").map((each) => ({ ...each, holds: null, through })),
    );
  }

  // An arc is a centre and a span, in radians from the top of the rim.
  function sketch(label, shown) {
    const parents = new Set(neighbours(label, "parent").map((each) => each.label));
    const isSibling = (each) => neighbours(each.label, "parent").some((p) => parents.has(p.label));
    const kind = (each) => (each.role === "exclusion" && isSibling(each) ? "sibling" : each.role);
    return shown.map((each) => {
      const family = shown.filter((other) => kind(other) === kind(each));
      const place = family.indexOf(each), count = family.length, off = place - (count - 1) / 2;
      const [centre, span] = {
        parent: [6 * off, 137],
        child: [(112 / count) * off, Math.min(24, 48 / count)],
        sibling: [(place % 2 ? -1 : 1) * (count > 2 ? 81 + 30 * (place >> 1) : 96), count > 2 ? 13 : 24],
        exclusion: [180 + (68 / count) * off, Math.min(24, 30 / count)],
      }[kind(each)];
      return [centre * DEGREE, span * DEGREE];
    });
  }

  // The model's own arcs, after the hyperbolic motion that brings the picked label to the top.
  function exact(label, shown) {
    const [middle, size] = arcs[label], zoom = Math.tan(OWN_SPAN / 2) / Math.tan(size / 2);
    const moved = (angle) => 2 * Math.atan(zoom * Math.tan((angle - middle) / 2));
    return shown.map((each) => {
      const [centre, span] = arcs[each.label], first = moved(centre - span);
      const half = ((moved(centre + span) - first + 2 * Math.PI) % (2 * Math.PI)) / 2;
      return [first + half, half];
    });
  }

  // A half-plane's boundary is a diameter, moved along its axis.
  function boundary([centre, span]) {
    const a = Math.tan(Math.PI / 4 - span / 2), [sin, cos] = [Math.sin(centre), Math.cos(centre)];
    return Array.from({ length: 41 }, (_, step) => {
      const t = step / 20 - 1, scale = RADIUS / (1 + a * a * t * t);
      const [along, across] = [a * (1 + t * t) * scale, t * (1 - a * a) * scale];
      return [along * sin + across * cos, across * sin - along * cos];
    });
  }

  function shape(tag, attributes, text = "") {
    const element = document.createElementNS(drawing.namespaceURI, tag);
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    element.textContent = text;
    return element;
  }

  function draw(label, shown) {
    const placed = [[0, OWN_SPAN], ...(arcs ? exact : sketch)(label, shown)];
    const all = [{ label, role: "own" }, ...shown], taken = [], regions = [], marks = [];
    all.forEach((each, number) => {
      const points = boundary(placed[number]), line = `M${points.join("L")}`;
      const rim = `A${RADIUS} ${RADIUS} 0 ${Number(placed[number][1] > Math.PI / 2)} 0 ${points[0]}`;
      const look = { class: `${each.role}${each.holds === 0 ? " broken" : ""}`, "data-label": each.label };
      const region = shape("g", look), mark = shape("g", look);
      region.append(shape("path", { d: line + rim, class: "area" }), shape("path", { d: line, class: "edge" }));
      regions.push([placed[number][1], region]);
      const room = ([x, y], step) =>
        Math.min(2.3 * MARK, ...taken.map(([u, v]) => Math.hypot(x - u, y - v))) - Math.abs(step - 20) / 20;
      const rooms = points.map(room), [x, y] = points[rooms.indexOf(Math.max(...rooms))];
      taken.push([x, y]);
      mark.append(
        shape("title", {}, names[each.label]),
        shape("circle", { cx: x, cy: y, r: MARK }),
        shape("text", { x, y }, number || "★"),
      );
      marks.push(mark);
    });
    regions.sort(([one], [other]) => other - one);
    drawing.replaceChildren(
      ...regions.map(([, region]) => region), shape("circle", { r: RADIUS, class: "rim" }), ...marks,
    );
  }

  const element = (tag, className, textContent = "") =>
    Object.assign(document.createElement(tag), { className, textContent });

  function button(label) {
    const made = element("button", "", names[label]);
    made.type = "button";
    made.title = ids[label];
    made.dataset.label = label;
    return made;
  }

  function list(title, members, shown) {
    const items = members.slice(0, LISTED).map((each) => {
      const item = element("li", each.role), number = shown.indexOf(each) + 1;
      const remarks = [
        each.through !== undefined && `as ${names[each.through]} does`,
        each.enforced === 0 && "declared, but not enforced",
        each.holds === 0 && (each.role === "exclusion" ? "the balls overlap" : "not inside"),
      ];
      item.append(
        element("span", number ? "mark" : "", number || ""),
        button(each.label),
        element("small", "", remarks.filter(Boolean).join("; ")),
      );
      return item;
    });
    const more = members.length - items.length, all = element("ul", "");
    all.append(...items);
    const rest = more ? `and ${more.toLocaleString("en")} more` : members.length ? "" : "None";
    return [element("h4", "", title), all, element("p", "aside", rest)];
  }

  function pick(label) {
    const shown = Object.entries(DRAWN).flatMap(([role, most]) => neighbours(label, role).slice(0, most));
    draw(label, shown);
    drawing.setAttribute("aria-label", `${names[label]} and its neighbours`);
    heading.replaceChildren(
      element("span", "mark", "★"),
      element("b", "", names[label]),
      element("span", "id", ids[label] === names[label] ? "" : ids[label]),
    );
    legend.replaceChildren(
      ...list("Parents", neighbours(label, "parent"), shown),
      ...list("Children", neighbours(label, "child"), shown),
      ...list("Excludes", [...neighbours(label, "exclusion"), ...inherited(label)], shown),
    );
    matches.hidden = true;
  }

  let spellings;
  function find() {
    spellings ??= names.map((name, label) => fold(`${name} ${ids[label]}`));
    const wanted = fold(search.value).trim(), words = wanted.split(/\s+/);
    const rank = (label) => (fold(ids[label]) === wanted ? 0 : names[label].length);
    const found = [...ids.keys()].filter((label) => words.every((word) => spellings[label].includes(word)));
    const best = found.map((label) => [rank(label), label]).sort(([a], [b]) => a - b).slice(0, MATCHES);
    matches.replaceChildren(...best.map(([, label]) => button(label)));
    if (!found.length) matches.append(element("p", "aside", "No label has these words."));
    matches.hidden = !wanted;
  }
  const fold = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

  search.addEventListener("input", find);
  search.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && !matches.hidden) matches.querySelector("button")?.click();
    if (event.key === "Escape") matches.hidden = true;
  });
  document.getElementById("disk").addEventListener("click", (event) => {
    const label = event.target.closest("[data-label]")?.dataset.label;
    if (label !== undefined) pick(Number(label));
  });
  pick(start);
  return (id) => pick(ids.indexOf(id));
})();
