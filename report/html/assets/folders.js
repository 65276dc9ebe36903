// Totals by folder, as a tree that opens on a click.
const FOLDER_ROWS_AT_FIRST = 30;

function sumTotals(rows) {
  const totals = totalsOf([]);
  for (const row of rows)
    for (const [kind, views] of Object.entries(totals))
      for (const [view, tally] of Object.entries(views))
        for (const state of Object.keys(tally)) tally[state] += row.totals[kind][view][state];
  return totals;
}

// What lies in the folder whose path has this length: folders, then files. One that holds just a folder joins it.
function folderEntries(rows, length) {
  const byName = new Map(),
    files = [];
  for (const row of rows) {
    const name = row.file.path.slice(length, row.file.path.indexOf("/", length) + 1);
    if (!name) files.push({ ...row, name: row.file.path.slice(length) });
    else if (byName.has(name)) byName.get(name).push(row);
    else byName.set(name, [row]);
  }
  const folders = [...byName].map(([name, inside]) => {
    const entries = folderEntries(inside, length + name.length);
    return entries.length === 1 && entries[0].entries
      ? { ...entries[0], name: name + entries[0].name }
      : { name, entries, files: inside.length, totals: sumTotals(entries) };
  });
  return [...folders, ...files];
}

// Level by level, while the tree stays short. Folders with only files stay shut, since the next table has those.
function openFirstLevels(top) {
  let shown = top.length;
  for (let level = top; level.length; level = level.flatMap((folder) => folder.entries)) {
    level = level.filter((entry) => entry.entries?.some((inner) => inner.entries));
    shown += level.reduce((sum, folder) => sum + folder.entries.length, 0);
    if (shown > FOLDER_ROWS_AT_FIRST) return;
    for (const folder of level) folder.isOpen = true;
  }
}

function folderTree(place, rows, totals) {
  const top = { entries: folderEntries(rows, 0) };
  if (!top.entries.some((entry) => entry.entries)) return null;
  openFirstLevels(top.entries);
  const columns = [
    { title: "files", numeric: true, cell: (entry) => entry.files && count(entry.files) },
    ...totalColumns(totals),
  ];
  const body = el("tbody");
  const nameCell = (depth, ...children) => el("td", { style: `padding-left:${8 + depth * 20}px` }, children);
  const toggle = (folder, key) => () => {
    folder[key] = !folder[key];
    draw();
    folder.button?.focus();
  };

  function rowsOf(folder, depth) {
    const shown = folder.isWhole ? folder.entries : folder.entries.slice(0, ROWS_AT_FIRST);
    const drawn = shown.flatMap((entry) => {
      const attributes = { "aria-expanded": Boolean(entry.isOpen), click: toggle(entry, "isOpen") };
      if (entry.entries) entry.button = el("button", attributes, entry.name);
      const name = entry.button ?? link({ ...place, file: entry.file }, entry.name);
      const row = el("tr", {}, nameCell(depth, name), cellsOf(columns, entry));
      return entry.isOpen ? [row, ...rowsOf(entry, depth + 1)] : row;
    });
    if (shown.length < folder.entries.length)
      drawn.push(el("tr", {}, nameCell(depth, showAll(folder.entries.length, toggle(folder, "isWhole")))));
    return drawn;
  }

  function draw() {
    body.replaceChildren();
    fill(body, {}, rowsOf(top, 0));
  }

  draw();
  const headings = columns.map((column) => el("th", { class: "number" }, column.title));
  const head = el("thead", {}, el("tr", {}, el("th", {}, "folder"), headings));
  return section("folders", "Folders", el("div", { class: "table" }, el("table", {}, head, body)));
}
