// Draws what the address names, and handles the theme and the keys.
let shown = {};

function setTheme(theme) {
  document.documentElement.dataset.theme = theme;
}

// Storage can be barred, and then the choice lasts until the page is closed.
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

function switchTheme() {
  const theme = document.documentElement.dataset.theme === "dark" ? "light" : "dark";
  setTheme(theme);
  withStorage((storage) => storage.setItem("cucov-theme", theme));
}

function describeFocus(focus) {
  if (focus.key !== "launch") return `${focus.key} ${focus.name}`;
  const others = focus.launches > 1 ? ` and ${count(focus.launches - 1)} like it` : "";
  return `${focus.name}${others}, of ${focus.kernel.name} in ${focus.test.name}`;
}

function drawBar(place) {
  const { file, focus } = place;
  document.title = `${file ? `${file.path} · ` : ""}${report.run.name} · cucov`;
  document
    .getElementById("bar")
    .replaceChildren(
      el(
        "nav",
        {},
        el("strong", {}, "cucov"),
        link({ focus }, "Overview"),
        el("span", { class: "focus" }, focus && `Only ${describeFocus(focus)}`),
        focus && link({ ...place, focus: null }, "Show all"),
        el("button", { id: "theme", click: switchTheme }, "Light / dark"),
      ),
    );
}

async function draw() {
  const hash = location.hash,
    place = currentPlace();
  drawBar(place);
  if (!shown.node || ["file", "focus", "unknown"].some((key) => place[key] !== shown.place[key])) {
    const view = await (place.file ? sourceView : overview)(place).catch((error) => ({
      node: warning(error.message),
    }));
    if (hash !== location.hash) return;
    const staysInFile = place.file && place.file === shown.place?.file;
    shown = { ...view, place };
    document
      .getElementById("view")
      .replaceChildren(place.unknown ? warning(`This report has no ${place.unknown}.`) : "", view.node);
    if (!staysInFile) scrollTo(0, 0);
  }
  shown.showLine?.(place);
  document.body.dataset.drawn = hash;
}

function jumpToMiss(event) {
  const step = { n: 1, p: -1 }[event.key];
  if (
    !step ||
    event.ctrlKey ||
    event.metaKey ||
    event.altKey ||
    event.target.matches?.("input") ||
    !shown.misses?.length
  )
    return;
  const place = currentPlace(),
    misses = step > 0 ? shown.misses : [...shown.misses].reverse();
  location.replace(
    address({ ...place, line: misses.find((line) => (line - place.line) * step > 0) ?? misses[0] }),
  );
}

setTheme(
  withStorage((storage) => storage.getItem("cucov-theme")) ??
    (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light"),
);
addEventListener("hashchange", draw);
addEventListener("keydown", jumpToMiss);
draw();
