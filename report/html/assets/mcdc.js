// MC/DC. An item is one value of an operand, true before false, and its position is its place in the decision.
// Its name is an assignment that shows the value: T, F or "-" for each operand.
const isTrueValue = (item) => item.position % 2 === 0;
const operandOf = (item) => Math.floor(item.position / 2);

// An operand counts once, and needs both values.
function operandViews(item, next, viewsOf) {
  if (!isTrueValue(item)) return [];
  const others = viewsOf(next);
  return viewsOf(item).map((state, view) => (others[view] === "missed" || state === "covered" ? others[view] : state));
}

function decisionsOf(items) {
  const decisions = [];
  for (const item of items.filter(({ kind }) => kind === "mcdc")) {
    if (!item.position || !decisions.length) decisions.push([]);
    decisions.at(-1).push(item);
  }
  return decisions;
}

// The panel has the rest.
function mcdcRemarks(items, line) {
  return SIDES.flatMap((name, side) => {
    const values = (state) =>
      state === line?.now[side] ? [] : items.filter((item) => item.kind === "mcdc" && item.now[side] === state);
    const missed = values("missed").length,
      [unmeasured] = values("unmeasured");
    return [
      missed > 0 && { state: "missed", text: `${name}: ${counted(missed, "values", "value")} to show for MC/DC` },
      unmeasured && { state: "unmeasured", text: `${name}: MC/DC unmeasured: ${unmeasured.causes[side]}` },
    ].filter(Boolean);
  });
}

function mcdcSection(place, contents, decision, number) {
  const operand = (index) => {
    const { begin, end } = decision[index * 2];
    return end > 0 ? el("code", {}, contents.text.slice(begin, end).replace(/\s+/g, " ")) : `operand ${index + 1}`;
  };
  const needs = (item) =>
    [...item.name].flatMap((letter, index) =>
      letter === "-" || index === operandOf(item) ? [] : [[operand(index), letter === "T" ? " true" : " false"]],
    );
  const verdict = (item, side) => {
    const state = item.now[side];
    return (
      state &&
      el("span", { class: `verdict ${state}`, title: item.causes[side] }, `${MARKS[state]}\u00a0${SIDES[side]}`)
    );
  };
  const advice = (item) => {
    if (item.now.includes("missed"))
      return ["To show it", needs(item).map((need, i) => [i ? ", " : ", make ", need]), "."];
    if (!item.now.includes("covered")) return item.causes.find(Boolean);
    const shown = tests.filter((test) => SIDES.some((_, side) => ran(contents, test, item, side)));
    if (!shown.length) return null;
    return ["Shown by ", link({ ...place, focus: shown[0] }, shown[0].name), shown.length > 1 && ` and ${count(shown.length - 1)} more`];
  };
  return el(
    "section",
    { class: "mcdc" },
    el("h2", {}, number ? `MC/DC of decision ${number}` : "MC/DC"),
    decision.map((item) =>
      el(
        "div",
        { class: "value" },
        el("span", {}, operand(operandOf(item)), isTrueValue(item) ? " true" : " false"),
        el("span", {}, SIDES.map((_, side) => verdict(item, side))),
        note(advice(item)),
      ),
    ),
  );
}
