// The compiled kernels: by template on the first page, and beside the lines of the source.
const kernelsByName = new Map(kernels.map((kernel) => [kernel.full ?? kernel.name, kernel]));
const templates = report.templates.map((template, i) => {
  const rows = template.kernels.map((kernel, j) => ({
    ...kernel,
    ...shortened(kernel.name, report.short.templates[i][j]),
    owner: kernel.launches > 0 && kernelsByName.get(kernel.name),
    lineCount: kernel.missed_lines.reduce((sum, file) => sum + file.lines.length, 0),
  }));
  const need = (row) => (row.state === "missed" ? 0 : row.lineCount ? 1 : row.state === "unmeasured" ? 2 : 3);
  return {
    ...template,
    rows: rows.sort((a, b) => need(a) - need(b)),
    launches: rows.reduce((sum, row) => sum + row.launches, 0),
    missing: rows.filter((row) => row.lineCount).length,
    full: template.kernels.map((kernel) => kernel.name).join("\n"), // for the filter
  };
});
const kernelTally = { covered: 0, missed: 0, unmeasured: 0 };
for (const template of templates) for (const row of template.rows) kernelTally[row.state]++;

const LAUNCH_WORDS = { covered: "launched", missed: "never launched", unmeasured: "unmeasured" };
const launchColumn = numberColumn("launches", (row) => row.launches);

const launchState = (row) => [
  el("span", { class: `state ${row.state}` }, `${MARKS[row.state]} ${LAUNCH_WORDS[row.state]}`),
  row.cause && el("span", { class: "note" }, ` ${row.cause}`),
];

const instantiationName = (place, row) => [
  row.owner ? link({ ...place, focus: row.owner }, row.name) : row.name,
  fullName(row),
];

const nameColumn = (cell) => ({ title: "kernel", value: (row) => row.name, cell });

// A link for each file, to the first of them as that instantiation ran it.
function missedLineLinks(row) {
  const most = 6;
  return row.missed_lines.map(({ path, lines }) =>
    el(
      "div",
      {},
      link(
        { file: filesByPath.get(path), line: lines[0], focus: row.owner },
        `${path.split("/").at(-1)}:${lines.slice(0, most).join(", ")}`,
      ),
      lines.length > most && ` and ${lines.length - most} more`,
    ),
  );
}

function instantiationTable(place, template) {
  return table(
    [
      nameColumn((row) => instantiationName(place, row)),
      { title: "state", value: (row) => row.state, cell: launchState },
      launchColumn,
      template.missing > 0 && { title: "misses what others cover", value: (row) => row.lineCount, cell: missedLineLinks },
    ].filter(Boolean),
    template.rows,
  );
}

// It unfolds a row of the table's whole width below its own.
function templateButton(place, template) {
  const click = () => {
    const row = button.closest("tr"),
      opens = button.getAttribute("aria-expanded") === "false";
    button.setAttribute("aria-expanded", opens);
    if (!opens) return row.nextElementSibling.remove();
    row.after(
      el("tr", { class: "instantiations" }, el("td", { colspan: row.cells.length }, instantiationTable(place, template))),
    );
  };
  const button = el("button", { class: "template", "aria-expanded": false, click }, template.name);
  return button;
}

function templatesSection(place) {
  const where = (row) => `${row.path}:${row.line}`;
  return (
    templates.length > 0 &&
    section(
      "templates",
      "Compiled kernels",
      table(
        [
          { title: "template or kernel", value: (row) => row.name, cell: (row) => templateButton(place, row) },
          {
            title: "where",
            value: where,
            cell: (row) =>
              el(
                "a",
                { href: address({ file: filesByPath.get(row.path), line: row.line }), title: where(row) },
                where(row).split("/").at(-1),
              ),
          },
          numberColumn("kernels", (row) => row.rows.length),
          numberColumn("never launched", (row) => row.totals.missed),
          numberColumn("miss lines", (row) => row.missing),
          launchColumn,
          { title: "launched", numeric: true, value: (row) => share(row.totals), cell: (row) => meter(row.totals) },
        ],
        [...templates].sort((a, b) => b.totals.missed - a.totals.missed || b.missing - a.missing),
      ),
    )
  );
}

// By line of a file: the kernels that are defined there, and those that miss it while others cover it.
function kernelsOfLines(file) {
  const byLine = new Map();
  const at = (line) => byLine.get(line) ?? byLine.set(line, { defined: [], missing: [] }).get(line);
  for (const template of templates)
    for (const row of template.rows) {
      if (template.path === file.path) at(template.line).defined.push(row);
      for (const { path, lines } of row.missed_lines)
        if (path === file.path) for (const line of lines) at(line).missing.push(row);
    }
  return byLine;
}

function addKernelRemarks(paints, kernelLines) {
  const instantiations = (number) => counted(number, "instantiations", "instantiation");
  for (const [line, { defined, missing }] of kernelLines) {
    const never = defined.filter((row) => row.state === "missed").length,
      remarks = paints.get(line)?.remarks;
    if (never && defined.length > 1)
      remarks?.push({ state: "missed", text: `${count(never)} of ${instantiations(defined.length)} never launched` });
    if (missing.length) remarks?.push({ state: "partial", text: `missed by ${instantiations(missing.length)}` });
  }
}

function kernelPanel(place, { defined, missing } = {}) {
  const withState = nameColumn((row) => [instantiationName(place, row), el("div", {}, launchState(row))]);
  const alone = nameColumn((row) => instantiationName(place, row));
  return [
    missing?.length > 0 &&
      section("line-missing", "Have code for it, and miss it", table([alone, launchColumn], missing)),
    defined?.length > 0 && section("line-defines", "Compiled from it", table([withState, launchColumn], defined)),
  ];
}
