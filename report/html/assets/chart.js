// Line coverage over the runs. Each series has its own dashes, and a run that did not measure it leaves a gap.
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function chart(points) {
  const width = 1000,
    height = 190,
    left = 48,
    right = 16,
    top = 10,
    bottom = 26;
  const shares = points
    .flatMap((point) => VIEWS.map((view) => share(point[view])))
    .filter((each) => each >= 0);
  const floor = Math.min(0.8, Math.floor(Math.min(...shares) * 5) / 5);
  const x = (i) => left + (width - left - right) * (points.length > 1 ? i / (points.length - 1) : 0.5);
  const y = (value) => top + ((height - top - bottom) * (1 - value)) / (1 - floor);

  const grid = [0, 1, 2, 3, 4]
    .map((step) => floor + ((1 - floor) * step) / 4)
    .map((value) => [
      svg("line", { class: "grid", x1: left, x2: width - right, y1: y(value), y2: y(value) }),
      svg("text", { x: left - 8, y: y(value) + 4, "text-anchor": "end" }, `${Math.round(value * 100)}%`),
    ]);
  const series = VIEWS.map((view) => {
    const known = (i) => i >= 0 && share(points[i][view]) >= 0;
    const steps = points.map((point, i) =>
      known(i) ? `${known(i - 1) ? "L" : "M"}${x(i)},${y(share(point[view]))}` : "",
    );
    return svg(
      "g",
      { class: view },
      svg("path", { d: steps.join("") }),
      points.map(
        (point, i) =>
          known(i) &&
          svg(
            "circle",
            { cx: x(i), cy: y(share(point[view])), r: points.length > 60 ? 2 : 3.5 },
            svg(
              "title",
              {},
              `${point.name} (${point.started_at.slice(0, 10)}), ${view}: ${percent(point[view])}`,
            ),
          ),
      ),
    );
  });
  const label = (i, anchor) =>
    svg("text", { x: x(i), y: height - 6, "text-anchor": anchor }, points[i].name.slice(0, 50));
  const labels =
    points.length > 1 ? [label(0, "start"), label(points.length - 1, "end")] : label(0, "middle");
  const legend = VIEWS.map((view) =>
    el(
      "span",
      {},
      svg("svg", { width: 34, height: 10 }, svg("g", { class: view }, svg("path", { d: "M0,5H30" }))),
      `${view} ${percent(points.at(-1)[view])}`,
    ),
  );
  return el(
    "div",
    { class: "chart" },
    svg(
      "svg",
      { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": "Line coverage of each run" },
      grid,
      series,
      labels,
    ),
    el("div", { class: "legend" }, legend),
  );
}
