// Marks each missed outcome at its own expression. One without a known place is a remark beside its line.
const hasPlace = (remark) => remark.state === "missed" && remark.item?.end > 0;

// Like "true, false", or "true on the host" where the device has the decision too.
function badgeOf(remarks) {
  const items = new Set(remarks.map((remark) => remark.item));
  const words = [...items].map((item) => {
    const own = remarks.filter((remark) => remark.item === item),
      name = /^(case|default)\b/.test(item.name) ? "not chosen" : item.name;
    return own.length < item.now.filter(Boolean).length ? `${name} on the ${own[0].side}` : name;
  });
  return words.join(", ") || null;
}

function lineSpans(source) {
  const spans = [{ from: source.startsWith("\uFEFF") ? 1 : 0 }];
  for (const end of source.matchAll(/\r\n?|\n/g)) {
    spans.at(-1).to = end.index;
    spans.push({ from: end.index + end[0].length });
  }
  spans.at(-1).to = source.length;
  return spans;
}

function lineIndexAt(spans, offset) {
  let low = 0;
  for (let high = spans.length - 1; low < high; ) {
    const middle = Math.ceil((low + high) / 2);
    if (spans[middle].from <= offset) low = middle;
    else high = middle - 1;
  }
  return low;
}

// For each line's number: the columns of the remarks that have an expression there.
function placeRemarks(source, paints) {
  const byLine = new Map(),
    spans = lineSpans(source);
  for (const { remarks } of paints.values())
    for (const remark of remarks) {
      if (!hasPlace(remark)) continue;
      const { begin, end } = remark.item;
      for (let i = lineIndexAt(spans, begin); spans[i]?.from < end; i++) {
        const { from, to } = spans[i],
          indent = source.slice(from, to).search(/\S|$/);
        if (!byLine.has(i + 1)) byLine.set(i + 1, []);
        byLine
          .get(i + 1)
          .push({ remark, from: Math.max(begin - from, indent), to: Math.min(end, to) - from, isLast: end <= to });
      }
    }
  return byLine;
}

const drawPieces = (pieces) => pieces.map(([name, text]) => (name ? el("span", { class: name }, text) : text));

function slicePieces(pieces, from, to) {
  let at = 0;
  return pieces
    .map(([name, text]) => {
      const start = at;
      at += text.length;
      return [name, text.slice(Math.max(from - start, 0), Math.max(to - start, 0))];
    })
    .filter(([, text]) => text);
}

// Places nest, like an operand in its condition, or lie apart. The outcomes of one expression share a mark.
function drawMarked(pieces, places, from = 0, to = Infinity) {
  const nodes = [];
  const outerFirst = (a, b) => a.remark.item.begin - b.remark.item.begin || b.remark.item.end - a.remark.item.end;
  let rest = places.filter((place) => place.from < place.to).sort(outerFirst);
  while (rest.length) {
    const [first] = rest,
      inside = rest.filter((place) => place.to <= first.to),
      same = inside.filter((place) => !outerFirst(place, first));
    nodes.push(
      drawPieces(slicePieces(pieces, from, first.from)),
      el(
        "mark",
        {
          title: same.map(({ remark }) => remark.text).join("\n"),
          "data-missed": badgeOf(same.filter((place) => place.isLast).map(({ remark }) => remark)),
        },
        drawMarked(
          pieces,
          inside.filter((place) => !same.includes(place)),
          first.from,
          first.to,
        ),
      ),
    );
    from = first.to;
    rest = rest.filter((place) => place.from >= from);
  }
  return [nodes, drawPieces(slicePieces(pieces, from, to))];
}
