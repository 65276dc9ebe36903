// The first page: the run as a whole, or with a focus, what that alone ran.
const CHANGE_TITLES = {
  missed: "Lost: now missed",
  unmeasured: "Lost: now unmeasured",
  new_missed: "New code that nothing covers",
  gained: "Gained",
};
const TROUBLES = { missing: "is missing", changed: "has changed since it was built" };

// The columns that files and folders share.
function totalColumns(totals) {
  const column = (title, kind, view) =>
    hasAny(totals[kind][view]) && {
      title,
      numeric: true,
      value: (row) => share(row.totals[kind][view]),
      cell: (row) => meter(row.totals[kind][view]),
    };
  return [
    numberColumn("lines", ({ totals: { lines } }) => lines.both.covered + lines.both.missed),
    numberColumn("missed", (row) => row.totals.lines.both.missed),
    totals.lines.both.unmeasured > 0 && numberColumn("unmeasured", (row) => row.totals.lines.both.unmeasured),
    ...VIEWS.map((view) => column(view, "lines", view)),
    ...Object.entries(HEADINGS).map(([kind, title]) => column(title, kind, "both")),
  ].filter(Boolean);
}

const changeName = ({ kind, name = "", condition }) =>
  kind === "mcdc" ? `MC/DC ${name} of operand ${condition + 1}` : `${kind} ${name}`;

function fileTable(place, rows, totals) {
  const name = {
    title: "file",
    value: (row) => row.file.path,
    cell: ({ file }) => [
      link({ ...place, file }, file.path),
      TROUBLES[file.source] && el("span", { class: "note" }, ` (${file.source})`),
    ],
  };
  return table([name, ...totalColumns(totals)], rows);
}

function formerTests(change) {
  const most = 10,
    more = change.tests.length + (change.more_tests ?? 0) - most,
    names = change.tests.map((test) => test.name + (test.still_runs ? "" : " (no longer runs)"));
  return names.slice(0, most).join(", ") + (more > 0 ? ` and ${more} more` : "");
}

function changesOfKind(diff, kind) {
  const rows = diff.changes.filter((change) => change.change === kind);
  const all = Object.values(diff.counts[kind]).reduce((sum, each) => sum + each);
  const where = (change) => `${change.path}:${change.line}`;
  const isLoss = kind === "missed" || kind === "unmeasured";
  return (
    all > 0 &&
    el(
      "details",
      { open: isLoss ? "" : null },
      el("summary", {}, el("strong", {}, CHANGE_TITLES[kind]), ` (${describeCounts(diff.counts[kind])})`),
      table(
        [
          {
            title: "where",
            value: where,
            cell: (change) =>
              filesByPath.has(change.path) && change.kind !== "probe"
                ? link({ file: filesByPath.get(change.path), line: change.line }, where(change))
                : where(change),
          },
          { title: "what", value: changeName },
          { title: "side", value: (change) => change.side },
          isLoss && { title: "was covered by", value: formerTests },
          kind === "unmeasured" && { title: "cause", value: (change) => change.cause },
        ].filter(Boolean),
        rows,
      ),
      all > rows.length &&
        warning(
          `This report holds the first ${count(rows.length)} of ${count(all)}. ` +
            '"cucov diff --all" lists them all.',
        ),
    )
  );
}

function changesSection({ diff, no_diff: reason }) {
  if (!diff) return section("changes", "Changes", note(reason));
  return section(
    "changes",
    `Changes since ${diff.base.name}`,
    note(
      `Lines went from ${percent(diff.base.totals.lines.both)} to ${percent(diff.new.totals.lines.both)}.`,
      !diff.lost && " Nothing was lost.",
    ),
    Object.keys(CHANGE_TITLES).map((kind) => changesOfKind(diff, kind)),
    Object.values(diff.left_out).some(Boolean) &&
      warning("What two releases of cucov count differently was left out; a real loss may be among it."),
    someOf(diff.uncompared, (path) =>
      warning(`${path} has changed, and was not compared: one of its texts is missing.`),
    ),
    someOf(diff.vanished, (path) =>
      warning(`${path} was deleted, or no test loads it any more: the sources were not there to tell.`),
    ),
    diff.gone_kernels.length > 0 &&
      el(
        "details",
        {},
        el("summary", {}, el("strong", {}, "Launched before, and no longer compiled"), ` (${diff.gone_kernels.length})`),
        someOf(diff.gone_kernels, (name) => note(name)),
      ),
    diff.renamed.length + diff.deleted.length > 0 &&
      el(
        "details",
        {},
        el(
          "summary",
          {},
          el("strong", {}, "Files renamed or deleted"),
          ` (${diff.renamed.length + diff.deleted.length})`,
        ),
        someOf(diff.renamed, ({ from, to }) => note(`${from} is now ${to}`)),
        someOf(diff.deleted, (path) => note(`${path} was deleted`)),
      ),
  );
}

function probesSection({ name, side, probes, tally }) {
  const words = { covered: "✓ set", missed: "✗ not set", unmeasured: "? unmeasured" };
  const isCut = probes.length < tally.covered + tally.missed + tally.unmeasured;
  return el(
    "details",
    { open: probes.length <= ROWS_AT_FIRST ? "" : null },
    el(
      "summary",
      {},
      el("strong", {}, name),
      ` on the ${side}: ${tally.covered} of ${tally.covered + tally.missed} set`,
      isCut ? `; the first ${probes.length} are listed` : "",
    ),
    table(
      [
        numberColumn("probe", (row) => row.probe),
        { title: "name", value: (row) => row.name ?? "" },
        { title: "state", value: (row) => words[row.state] + (row.cause ? `: ${row.cause}` : "") },
      ],
      probes,
    ),
  );
}

function namesSection(id, title, column, names, shortNames = []) {
  return (
    names.length > 0 &&
    section(
      id,
      title,
      table(
        [{ title: column, value: (row) => row.name, cell: (row) => [row.name, fullName(row)] }],
        names.map((name, i) => shortened(name, shortNames[i])),
      ),
    )
  );
}

function problemList() {
  const problems = report.problems.map((problem, i) => ({
    ...problem,
    ...shortened(problem.message, report.short.problems[i]),
  }));
  problems.sort((a, b) => b.incomplete - a.incomplete);
  return someOf(problems, (problem) => warning(`${problem.kind}: ${problem.name}`, fullName(problem)));
}

function runSections() {
  const { history, unmeasured, arrays } = report;
  return [
    report.files.length > 0 &&
      section(
        "history",
        "Lines over the runs",
        chart(history.points),
        note(
          history.capped ? `Only the latest ${history.points.length} whole runs` : "Whole runs",
          " with this branch and these labels.",
        ),
      ),
    changesSection(report),
    unmeasured.length > 0 &&
      section(
        "unmeasured",
        "Unmeasured, and left out of the percentages",
        table(
          [
            { title: "cause", value: (row) => row.cause },
            { title: "what", value: describeCounts },
          ],
          unmeasured,
        ),
      ),
    namesSection("unseen", "Sources that no program of the run holds", "file", report.unseen_files),
    namesSection(
      "plain",
      "Kernels that ran without probes",
      "kernel",
      report.kernels_without_probes,
      report.short.kernels_without_probes,
    ),
    arrays.length > 0 && section("probes", "Probes", arrays.map(probesSection)),
  ];
}

function ownerSections(place) {
  const { focus } = place;
  const launched = kernels.filter((kernel) => kernel.launches);
  const launches = groups.filter((group) => !focus || [group, group.test, group.kernel].includes(focus));
  const launchCount = numberColumn("launches", (row) => row.launches);
  const lines = (side) => numberColumn(`${side} lines`, (row) => row[side]);
  return [
    launched.length > 0 &&
      section(
        "kernels",
        "Launched kernels",
        table([ownerColumn("kernel", place), launchCount, lines("device")], launched),
      ),
    tests.length > 0 &&
      section("tests", "Tests", table([ownerColumn("test", place), launchCount, ...SIDES.map(lines)], tests)),
    launches.length > 0 && section("launches", "Launches", launchTable(place, launches)),
  ];
}

function runFacts({ run, only }) {
  return note(
    [
      `started ${run.started_at.slice(0, 19).replace("T", " ")} UTC`,
      run.git_commit &&
        `commit ${run.git_commit.slice(0, 10)}${run.git_dirty ? " with uncommitted changes" : ""}`,
      run.git_branch && `branch ${run.git_branch}`,
      ...Object.entries(run.labels).map(([key, value]) => `${key}=${value}`),
      only && `only ${only}`,
    ]
      .filter(Boolean)
      .join(" · "),
  );
}

async function overview(place) {
  const { focus } = place;
  const contents = focus && (await Promise.all(report.files.map(loadFile)));
  const totals = focus ? totalsOf(contents, focus) : report.totals;
  const rows = report.files
    .map((file, i) => ({ file, totals: focus ? totalsOf([contents[i]], focus) : file.totals }))
    .filter((row) => !focus || row.totals.lines.both.covered);
  const isEmpty = !report.files.length && !report.arrays.length;
  return {
    node: el(
      "div",
      { class: "overview" },
      el("h1", {}, `Run ${report.run.name}`),
      runFacts(report),
      isEmpty &&
        warning(
          report.only
            ? "No code is left in this report."
            : report.problems.length > 0
              ? "This run has no probes. Its problems, below, may say why."
              : 'This run has no probes. Build the program with "cucov nvcc".',
        ),
      report.problems.length > 0 &&
        el(
          "details",
          { id: "problems", open: report.problems.length <= 5 ? "" : null },
          el("summary", {}, el("strong", {}, counted(report.problems.length, "problems", "problem"))),
          problemList(),
        ),
      summary(totals, !focus && kernelTally),
      folderTree(place, rows, totals),
      rows.length > 0 &&
        section(
          "files",
          focus ? `Files that this ${focus.key} ran` : "Files",
          fileTable(place, rows, totals),
        ),
      !focus && [templatesSection(place), runSections()],
      ownerSections(place),
    ),
  };
}
