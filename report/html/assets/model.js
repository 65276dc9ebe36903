// The report's data, as index.c and file.c write it, and what follows from it.
const report = JSON.parse(document.getElementById("data").textContent);
const SIDES = ["device", "host"];
const VIEWS = [...SIDES, "both"];
const KINDS = { l: "lines", f: "functions", b: "branches", c: "conditions", m: "mcdc" };
const SINGULAR = {
  lines: "line",
  functions: "function",
  branches: "branch",
  conditions: "condition",
  mcdc: "MC/DC operand",
};
const HEADINGS = { functions: "functions", branches: "branches", conditions: "conditions", mcdc: "MC/DC" };
const STATES = { c: "covered", m: "missed", n: "missed", u: "unmeasured", d: "unmeasured", "-": null };
const BASE64 = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

const records = (text) => (text ? text.split(",") : []);
const numbers = (record) => record.split(" ").map(Number);

const shortened = (full, short) => (short ? { name: short, full } : { name: full });

// An owner is a test, a kernel or a group of equal launches. `key` and `id` name it in the address.
const tests = report.tests.map((test, set) => ({ ...test, set, key: "test", id: test.name }));
const kernels = report.kernels.map((kernel, i) => ({
  ...kernel,
  ...shortened(kernel.name, report.short.kernels[i]),
  set: tests.length + i,
  key: "kernel",
  id: report.short.kernels[i] ?? kernel.name,
}));
const groups = records(report.groups)
  .map(numbers)
  .map(([test, kernel, set, launches, example], i) => ({
    test: tests[test],
    kernel: kernels[kernel],
    set,
    launches,
    key: "launch",
    id: example ? String(example) : `pruned-${i}`,
    name: example ? `launch ${example}` : "pruned launch",
  }));
const owners = { test: tests, kernel: kernels, launch: groups };
const filesByPath = new Map(report.files.map((file) => [file.path, file]));

function percent({ covered, missed }) {
  if (!covered && !missed) return "n/a";
  const hundredths = Math.round((covered * 10000) / (covered + missed));
  return `${(Math.min(Math.max(hundredths, covered ? 1 : 0), missed ? 9999 : 10000) / 100).toFixed(2)}%`;
}

const share = ({ covered, missed }) => (covered + missed ? covered / (covered + missed) : -1);
const hasAny = (tally) => tally.covered + tally.missed + tally.unmeasured > 0;

function decodeItems(data) {
  let causes = 0;
  return records(data.items)
    .map((record, index) => {
      const letters = [record[1], record[2]],
        isLine = record[0] === "l",
        [line, second = line, position = 0, begin, end] = numbers(record.slice(3));
      return {
        index,
        name: isLine ? "" : data.names[second],
        position,
        begin,
        end,
        line,
        lastLine: isLine ? second : line,
        kind: KINDS[record[0]],
        states: letters.map((letter) => STATES[letter]),
        isDoubted: letters.includes("d"),
        causes: letters.map((letter) =>
          STATES[letter] === "unmeasured" ? data.causes[causes++] : letter === "n" ? "no code was generated" : null,
        ),
      };
    })
    .filter((item) => item.states.some(Boolean));
}

function decodeFile(source, data) {
  const bitmaps = records(data.bitmaps).map((text) => {
    const [from, digits] = text.split(":");
    return { from: Number(from), digits };
  });
  const holders = new Map(
    records(data.holders)
      .map(numbers)
      .map(([set, number]) => [set, bitmaps[number]]),
  );
  return { text: source, items: decodeItems(data), holders };
}

const arrivals = new Map();

// Each script in files/ calls this.
function receiveFile(id, source, data) {
  arrivals.get(id)(decodeFile(source, data));
}

function loadFile(file) {
  return (file.contents ??= new Promise((resolve, reject) => {
    arrivals.set(file.id, resolve);
    const script = document.createElement("script");
    script.src = `files/cucov-${file.id}.js`;
    script.onerror = () => reject(new Error(`${script.src} is missing; copy the report's whole folder.`));
    document.head.append(script);
  }));
}

function ran(contents, owner, item, side) {
  const bitmap = contents.holders.get(owner.set);
  const bit = item.index * SIDES.length + side;
  const digit = bitmap?.digits[Math.floor(bit / 6) - bitmap.from];
  return (
    digit !== undefined && item.states[side] !== null && ((BASE64.indexOf(digit) >> (bit % 6)) & 1) === 1
  );
}

// The item's state on each side, had only `focus` run. Kernels and launches have no host side.
function statesOf(contents, item, focus) {
  if (!focus) return item.states;
  return item.states.map((state, side) => {
    if (side === 1 && focus.key !== "test") return null;
    return state === "covered" && !ran(contents, focus, item, side) ? "missed" : state;
  });
}

// What a failed launch may have run is not missed, whatever the host says.
const either = (states, isDoubted) =>
  (isDoubted ? ["covered", "unmeasured", "missed"] : ["covered", "missed", "unmeasured"]).find((state) =>
    states.includes(state),
  ) ?? null;

const withEither = (states, item) => [...states, either(states, item.isDoubted)];

function totalsOf(allContents, focus) {
  const each = (keys, make) => Object.fromEntries(keys.map((key) => [key, make()]));
  const totals = each(Object.values(KINDS), () =>
    each(VIEWS, () => ({ covered: 0, missed: 0, unmeasured: 0 })),
  );
  for (const contents of allContents)
    contents.items.forEach((item, i) => {
      const viewsOf = (each) => withEither(statesOf(contents, each, focus), each);
      const views = item.kind === "mcdc" ? operandViews(item, contents.items[i + 1], viewsOf) : viewsOf(item);
      views.forEach((state, view) => state && totals[item.kind][VIEWS[view]][state]++);
    });
  return totals;
}

// The address holds all that is shown: #file=PATH&line=N, and one of test=, kernel= and launch=.
function currentPlace() {
  const words = new URLSearchParams(location.hash.slice(1));
  const key = Object.keys(owners).find((each) => words.has(each));
  const focus = key && owners[key].find((owner) => [owner.id, owner.full].includes(words.get(key)));
  const unknown =
    key && !focus
      ? `${key} "${words.get(key)}"`
      : words.has("file") && !filesByPath.has(words.get("file"))
        ? `file "${words.get("file")}"`
        : null;
  return { file: filesByPath.get(words.get("file")), line: Number(words.get("line")) || 0, focus, unknown };
}

function address({ file, line, focus }) {
  const words = new URLSearchParams();
  if (file) words.set("file", file.path);
  if (file && line) words.set("line", line);
  if (focus) words.set(focus.key, focus.id);
  return `#${String(words).replaceAll("%2F", "/")}`;
}
