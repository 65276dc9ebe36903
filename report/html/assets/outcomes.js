// Marks each missed outcome at its own expression. One without a known place has only its line's remark.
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
      if (remark.state !== "missed" || !remark.item?.end) continue;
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

// Places nest, like an operand in its condition, or lie apart. Equal ones are one mark.
function drawMarked(pieces, places, from = 0, to = Infinity) {
  const nodes = [];
  let rest = places.filter((place) => place.from < place.to).sort((a, b) => a.from - b.from || b.to - a.to);
  while (rest.length) {
    const [first] = rest,
      inside = rest.filter((place) => place.to <= first.to),
      same = inside.filter((place) => place.from === first.from && place.to === first.to),
      names = same.filter((place) => place.isLast).map(({ remark }) => remark.item.name);
    nodes.push(
      drawPieces(slicePieces(pieces, from, first.from)),
      el(
        "mark",
        {
          title: same.map(({ remark }) => remark.text).join("\n"),
          "data-missed": [...new Set(names)].filter((name) => !/^(case|default)\b/.test(name)).join(", ") || null,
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
