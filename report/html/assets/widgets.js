// Building blocks of the page. Users' text only ever becomes text nodes and attribute values.
const ROWS_AT_FIRST = 50,
  ROWS_A_STEP = 500,
  NOTES_AT_FIRST = 20;

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes))
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value !== null) node.setAttribute(name, value);
  for (const child of children.flat(Infinity)) if (child || child === 0) node.append(child);
  return node;
}

const el = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const link = (place, text) => el("a", { href: address(place), title: text }, text);
const note = (...children) => el("p", { class: "note" }, children);
const warning = (...children) => el("p", { class: "warning" }, "⚠ ", children);
const section = (id, title, ...children) => el("section", { id }, el("h2", {}, title), children);
const count = (number) => number.toLocaleString("en");
const counted = (number, plural, singular) => `${count(number)} ${number === 1 ? singular : plural}`;

function describeCounts(counts) {
  return Object.entries({ ...SINGULAR, kernels: "kernel", probes: "probe" })
    .filter(([kind]) => counts[kind])
    .map(([kind, singular]) => counted(counts[kind], kind === "mcdc" ? `${singular}s` : kind, singular))
    .join(", ");
}

function meter(tally) {
  if (!hasAny(tally)) return el("span", { class: "note" }, "–");
  if (share(tally) < 0) return el("span", { class: "note" }, "unmeasured");
  const title = `${tally.covered} covered, ${tally.missed} missed, ${tally.unmeasured} unmeasured`;
  return el(
    "span",
    { class: "meter", title },
    percent(tally),
    el("span", { class: "track" }, el("span", { style: `width:${share(tally) * 100}%` })),
  );
}

function summary(totals, launched) {
  const card = (title, tally) =>
    hasAny(tally) &&
    el(
      "div",
      { class: "card" },
      el("div", { class: "note" }, title),
      el("strong", {}, percent(tally)),
      el(
        "div",
        { class: "note" },
        `${count(tally.covered)} of ${count(tally.covered + tally.missed)}`,
        tally.unmeasured > 0 && `, ${count(tally.unmeasured)} unmeasured`,
      ),
    );
  return el(
    "div",
    { class: "cards" },
    card("lines", totals.lines.both),
    SIDES.map((side) => card(`${side} lines`, totals.lines[side])),
    Object.entries(HEADINGS).map(([kind, title]) => card(title, totals[kind].both)),
    launched && card("kernels launched", launched),
  );
}

const showAll = (number, click) => el("button", { class: "show-all", click }, `Show all ${count(number)}`);

// The first few rows, and a button for the rest.
function someOf(rows, draw) {
  const node = el("div", {}, rows.slice(0, NOTES_AT_FIRST).map(draw));
  const button = showAll(rows.length, () => {
    button.remove();
    fill(node, {}, rows.slice(NOTES_AT_FIRST).map(draw));
  });
  return fill(node, {}, [rows.length > NOTES_AT_FIRST && button]);
}

// A button that unfolds the text of which a row shows a short form.
function fullName({ full }) {
  if (!full) return null;
  const text = el("span", { class: "full-name" });
  const click = () => {
    text.textContent = text.textContent ? "" : full;
    button.setAttribute("aria-expanded", Boolean(text.textContent));
  };
  const button = el("button", { class: "unfold", "aria-label": "full name", "aria-expanded": false, click });
  return [button, text];
}

const cellsOf = (columns, row) =>
  columns.map((column) => el("td", { class: column.numeric ? "number" : null }, (column.cell ?? column.value)(row)));

// A column is { title, value(row), cell(row) if that differs, numeric }. Long tables say how much they show.
function table(columns, rows) {
  const body = el("tbody"),
    footer = note(),
    filter = el("input", {
      type: "search",
      placeholder: "Filter",
      "aria-label": `Filter by ${columns[0].title}`,
      input: () => draw(),
    });
  let limit = ROWS_AT_FIRST;

  function draw() {
    const wanted = filter.value.toLowerCase();
    const shown = rows.filter((row) => `${columns[0].value(row)}\n${row.full ?? ""}`.toLowerCase().includes(wanted));
    body.replaceChildren(...shown.slice(0, limit).map((row) => el("tr", {}, cellsOf(columns, row))));
    footer.replaceChildren();
    if (shown.length > limit)
      footer.append(
        `Showing ${count(limit)} of ${count(shown.length)}. `,
        el(
          "button",
          {
            click: () => {
              limit += ROWS_A_STEP;
              draw();
            },
          },
          "Show more",
        ),
      );
  }

  function sortBy(column, heading) {
    const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const each of headings) each.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const order = column.numeric ? (a, b) => a - b : new Intl.Collator("en", { numeric: true }).compare;
    rows = [...rows].sort((a, b) => sign * order(column.value(a), column.value(b)));
    draw();
  }

  const headings = columns.map((column, i) =>
    el(
      "th",
      { class: column.numeric ? "number" : null },
      el("button", { click: () => sortBy(column, headings[i]) }, column.title),
    ),
  );
  draw();
  return el(
    "div",
    { class: "table" },
    rows.length > ROWS_AT_FIRST && filter,
    el("table", {}, el("thead", {}, el("tr", {}, headings)), body),
    footer,
  );
}

const numberColumn = (title, value) => ({ title, value, cell: (row) => count(value(row)), numeric: true });

// Its links repaint the place with only that owner's coverage.
const ownerColumn = (title, place, ownerOf = (row) => row) => ({
  title,
  value: (row) => ownerOf(row).name,
  cell: (row) => [
    link({ ...place, focus: ownerOf(row) }, ownerOf(row).name),
    fullName(ownerOf(row)),
    ownerOf(row).inexact &&
      el("span", { class: "note", title: "It may have run more than it is credited with." }, " (inexact)"),
  ],
});

function launchTable(place, rows) {
  const capped = report.all_groups > groups.length;
  return [
    table(
      [
        { title: "launch", value: (row) => row.id, cell: (row) => link({ ...place, focus: row }, row.id) },
        numberColumn("count", (row) => row.launches),
        ownerColumn("test", place, (row) => row.test),
        ownerColumn("kernel", place, (row) => row.kernel),
      ],
      rows,
    ),
    note("Launches with the same test, kernel and coverage are one entry."),
    capped &&
      warning(
        `This report holds only the ${count(groups.length)} commonest of the run's ` +
          `${count(report.all_groups)} entries. "cucov launches --all" lists all launches.`,
      ),
  ];
}
