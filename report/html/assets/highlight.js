// Splits CUDA C++ into lines of [class, text] pieces.
const KEYWORDS = new Set(
  (
    "alignas alignof asm auto bool break case catch char class co_await co_return co_yield concept const " +
    "const_cast consteval constexpr constinit continue decltype default delete do double dynamic_cast else enum " +
    "explicit extern false float for friend goto if inline int long mutable namespace new noexcept nullptr " +
    "operator private protected public register reinterpret_cast requires return short signed sizeof static " +
    "static_assert static_cast struct switch template this thread_local throw true try typedef typename union " +
    "unsigned using virtual void volatile while"
  ).split(" "),
);
const CUDA_WORD = /^(?:__\w+|threadIdx|blockIdx|blockDim|gridDim|warpSize)$/;
const TOKEN = new RegExp(
  [
    /(?<comment>\/\/.*|\/\*[^]*?(?:\*\/|$(?![^])))/,
    /(?<string>(?:u8|[uUL])?R"(?<mark>[^\s()\\]{0,16})\([^]*?\)\k<mark>"|"(?:\\[^]|[^"\\\n])*"|'(?:\\.|[^'\\\n])+')/,
    /(?<directive>^[ \t]*#[ \t]*\w+)/,
    /(?<literal>\b\d[\w.']*)/,
    /(?<word>[A-Za-z_]\w*)/,
  ]
    .map((part) => part.source)
    .join("|"),
  "gm",
);

function classOf({ groups: found }) {
  if (found.word) return KEYWORDS.has(found.word) ? "keyword" : CUDA_WORD.test(found.word) ? "cuda" : null;
  return ["comment", "string", "directive", "literal"].find((name) => found[name]);
}

function highlight(source) {
  const text = source
    .replace(/^\uFEFF/, "")
    .replace(/\r\n?/g, "\n")
    .replace(/\n$(?![^])/, "");
  const lines = [[]];
  const add = (name, piece) =>
    piece.split("\n").forEach((part, i) => {
      if (i) lines.push([]);
      if (part) lines.at(-1).push([name, part]);
    });
  let done = 0;
  for (const token of text.matchAll(TOKEN)) {
    const name = classOf(token);
    if (!name) continue;
    add(null, text.slice(done, token.index));
    add(name, token[0]);
    done = token.index + token[0].length;
  }
  add(null, text.slice(done));
  return lines;
}
