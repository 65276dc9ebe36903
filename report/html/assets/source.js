// One file: its source with each side's results, and a panel that tells who ran the chosen line.
const MARKS = { covered: "✓", missed: "✗", unmeasured: "?", partial: "◐" };
const LINES_A_BLOCK = 200; // the browser lays out only the blocks in sight

function itemName(item, neighbours) {
  if (item.kind === "lines") return "line";
  if (item.kind === "functions") return `function ${item.name}`;
  const several = neighbours.some((other) => other.kind === item.kind && other.position > 0);
  const which = several
    ? ` of ${item.kind === "branches" ? "decision" : "operand"} ${item.position + 1}`
    : "";
  return `${SINGULAR[item.kind]} "${item.name}"${which}`;
}

// For each line with items: its mark on each side, and remarks on what the marks leave unsaid.
function paintLine(items, previous) {
  const line = items.find((item) => item.kind === "lines");
  const marks = SIDES.map((_, side) => {
    const state = line ? line.now[side] : either(items.map((item) => item.now[side]));
    return state === "covered" && items.some((item) => item.now[side] === "missed") ? "partial" : state;
  });
  const others = items.filter((item) => item.kind !== "mcdc");
  const remarks = others.flatMap((item) =>
    SIDES.flatMap((name, side) => {
      const state = item.now[side],
        cause = item.causes[side];
      if (!state || state === "covered") return [];
      if (item === line)
        return cause && cause !== previous?.line?.causes[side] ? [{ state, text: `${name}: ${cause}` }] : [];
      if (state === line?.now[side]) return [];
      const verdict =
        state === "unmeasured" ? "unmeasured" : item.kind === "functions" ? "not run" : "not taken";
      const text = `${name}: ${itemName(item, items)} ${verdict}${cause ? `: ${cause}` : ""}`;
      return [{ state, item, side: name, text }];
    }),
  );
  remarks.push(...mcdcRemarks(items, line));
  const state =
    marks.includes("partial") || (marks.includes("covered") && marks.includes("missed"))
      ? "partial"
      : either(marks, line?.isDoubted);
  return { items: others, decisions: decisionsOf(items), line, marks, remarks, state };
}

function paintFile(contents, focus) {
  const byLine = new Map();
  for (const item of contents.items) {
    if (!byLine.has(item.line)) byLine.set(item.line, []);
    byLine.get(item.line).push({ ...item, now: statesOf(contents, item, focus) });
  }
  let previous;
  return new Map([...byLine].map(([number, items]) => [number, (previous = paintLine(items, previous))]));
}

function sourceRow(place, number, pieces, paint, outcomes) {
  return el(
    "div",
    { class: `row ${paint?.state ?? ""}`, id: `L${number}`, "data-line": number },
    el("a", { class: "line-number", href: address({ ...place, line: number }) }, number),
    SIDES.map((name, side) => {
      const mark = paint?.marks[side];
      return el(
        "span",
        { class: `mark ${mark ?? ""}`, title: mark ? `${name}: ${mark}` : null },
        MARKS[mark],
      );
    }),
    el(
      "span",
      { class: "text" },
      el("code", {}, outcomes ? drawMarked(pieces, outcomes) : drawPieces(pieces)),
      paint?.remarks
        .filter((remark) => !hasPlace(remark))
        .map(({ state, text }) => el("span", { class: `remark ${state}` }, text)),
    ),
  );
}

function listing(place, contents, paints) {
  const lines = contents.text === null ? [] : highlight(contents.text, place.file.path);
  const outcomes = placeRemarks(contents.text ?? "", paints);
  const rows = lines.map((pieces, i) => sourceRow(place, i + 1, pieces, paints.get(i + 1), outcomes.get(i + 1)));
  for (const [number, paint] of paints)
    if (number > lines.length) rows.push(sourceRow(place, number, [], paint));
  const blocks = [];
  for (let at = 0; at < rows.length; at += LINES_A_BLOCK)
    blocks.push(
      el(
        "div",
        { class: rows.length > 10 * LINES_A_BLOCK ? "lazy" : null },
        rows.slice(at, at + LINES_A_BLOCK),
      ),
    );
  const choose = (event) => {
    const row = event.target.closest("[data-line]");
    if (row && !event.target.closest("a") && getSelection().isCollapsed)
      location.hash = address({ ...place, line: row.dataset.line });
  };
  return el(
    "div",
    { class: "listing", click: choose },
    el(
      "div",
      { class: "row heading" },
      el("span", { class: "line-number" }, "line"),
      SIDES.map((side) => el("span", { class: "mark" }, side)),
    ),
    blocks,
  );
}

function runners(place, contents, items) {
  const sidesOf = (owner) =>
    SIDES.filter((_, side) => items.some((item) => ran(contents, owner, item, side)));
  const [byTests, byKernels, launches] = [tests, kernels, groups].map((all) =>
    all.filter((owner) => sidesOf(owner).length),
  );
  if (!byTests.length && !byKernels.length) return note("No known test ran it.");
  const counts = new Map();
  for (const group of launches)
    for (const owner of [group.test, group.kernel])
      counts.set(owner, (counts.get(owner) ?? 0) + group.launches);
  const launchCount = numberColumn(
    report.all_groups > groups.length ? "listed launches" : "launches",
    (row) => counts.get(row) ?? 0,
  );
  return [
    section(
      "line-tests",
      "Tests",
      table(
        [ownerColumn("test", place), { title: "side", value: (row) => sidesOf(row).join(", ") }, launchCount],
        byTests,
      ),
    ),
    byKernels.length > 0 && [
      section("line-kernels", "Kernels", table([ownerColumn("kernel", place), launchCount], byKernels)),
      section("line-launches", "Launches", launchTable(place, launches)),
    ],
  ];
}

function continuedStatement(paints, number) {
  const before = [...paints.values()].findLast(
    ({ line }) => line && line.line < number && line.lastLine >= number,
  );
  return before?.items.some((item) => item.kind === "functions") ? undefined : before;
}

function linePanel(place, contents, paints, kernelLines) {
  if (!place.line) return note("Click a line for the tests, kernels and launches that ran it.");
  const paint = paints.get(place.line) ?? continuedStatement(paints, place.line);
  const title = [el("h2", {}, `Line ${place.line}`)];
  if (!paint) return [title, note("No statement lies on it.")];
  if (!paints.has(place.line)) title.push(note(`It continues the statement of line ${paint.line.line}.`));
  const stateColumn = (name, side) =>
    paint.items.some((item) => item.now[side]) && {
      title: name,
      value: ({ now, causes }) =>
        now[side] ? `${MARKS[now[side]]}\u00a0${now[side]}${causes[side] ? `: ${causes[side]}` : ""}` : "",
    };
  return [
    title,
    table(
      [{ title: "what", value: (item) => itemName(item, paint.items) }, ...SIDES.map(stateColumn)].filter(
        Boolean,
      ),
      paint.items,
    ),
    kernelPanel(place, kernelLines.get(paint.line?.line)),
    paint.decisions.map((decision, i) => mcdcSection(place, contents, decision, paint.decisions.length > 1 && i + 1)),
    runners(place, contents, paint.line ? [paint.line] : paint.items),
  ];
}

// The first line of each stretch of missed lines, and each line that only partly ran.
function missesOf(paints) {
  let previous;
  return [...paints]
    .filter(([, { state }]) => {
      const starts = state === "partial" || (state === "missed" && previous !== "missed");
      previous = state ?? previous;
      return starts;
    })
    .map(([number]) => number);
}

function sourceKey() {
  const words = { covered: "covered", partial: "partly taken", missed: "missed", unmeasured: "unmeasured" };
  return el(
    "div",
    { class: "legend" },
    Object.entries(words).map(([state, text]) =>
      el("span", {}, el("span", { class: `mark ${state}` }, MARKS[state]), text),
    ),
    el("span", {}, el("mark", { "data-missed": "true" }, "x"), "never true"),
    el("span", {}, el("kbd", {}, "n"), "next miss"),
    el("span", {}, el("kbd", {}, "p"), "previous miss"),
  );
}

async function sourceView(place) {
  const { file, focus } = place;
  const contents = await loadFile(file);
  const paints = paintFile(contents, focus);
  const kernelLines = kernelsOfLines(file);
  if (!focus) addKernelRemarks(paints, kernelLines);
  const panel = el("aside", { id: "panel", "aria-live": "polite" });
  const node = el(
    "div",
    { class: "source" },
    el(
      "div",
      {},
      el("h1", {}, file.path),
      TROUBLES[file.source] &&
        warning(
          `This file ${TROUBLES[file.source]}. `,
          contents.text === null
            ? "The text that was built is unknown, so only line numbers are shown."
            : "The text that was built is shown.",
        ),
      summary(totalsOf([contents], focus)),
      sourceKey(),
      listing(place, contents, paints),
    ),
    panel,
  );

  function showLine(now) {
    node.querySelector(".chosen")?.classList.remove("chosen");
    const row = node.querySelector(`#L${Math.trunc(now.line)}`);
    row?.classList.add("chosen");
    const box = row?.getBoundingClientRect();
    if (box && (box.top < 80 || box.bottom > innerHeight)) row.scrollIntoView({ block: "center" });
    panel.replaceChildren(el("div", {}, linePanel(now, contents, paints, kernelLines)));
  }

  return { node, showLine, misses: missesOf(paints) };
}
