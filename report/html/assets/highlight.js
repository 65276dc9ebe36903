// Splits CUDA C++ or Python into lines of [class, text] pieces.
function syntaxOf(keywords, special, tokens) {
  return {
    keywords: new Set(keywords.split(" ")),
    special,
    token: new RegExp(tokens.map((part) => part.source).join("|"), "gm"),
  };
}

const CXX = syntaxOf(
  "alignas alignof asm auto bool break case catch char class co_await co_return co_yield concept const " +
    "const_cast consteval constexpr constinit continue decltype default delete do double dynamic_cast else enum " +
    "explicit extern false float for friend goto if inline int long mutable namespace new noexcept nullptr " +
    "operator private protected public register reinterpret_cast requires return short signed sizeof static " +
    "static_assert static_cast struct switch template this thread_local throw true try typedef typename union " +
    "unsigned using virtual void volatile while",
  /^(?:__\w+|threadIdx|blockIdx|blockDim|gridDim|warpSize)$/,
  [
    /(?<comment>\/\/.*|\/\*[^]*?(?:\*\/|$(?![^])))/,
    /(?<string>(?:u8|[uUL])?R"(?<mark>[^\s()\\]{0,16})\([^]*?\)\k<mark>"|"(?:\\[^]|[^"\\\n])*"|'(?:\\.|[^'\\\n])+')/,
    /(?<directive>^[ \t]*#[ \t]*\w+)/,
    /(?<literal>\b\d[\w.']*)/,
    /(?<word>[A-Za-z_]\w*)/,
  ],
);

const PYTHON = syntaxOf(
  "False None True and as assert async await break class continue def del elif else except finally for from " +
    "global if import in is lambda nonlocal not or pass raise return try while with yield",
  /^(?:tl|triton|cuda|threadIdx|blockIdx|blockDim|gridDim)$/,
  [
    /(?<comment>#.*)/,
    /(?<string>[bfrtuBFRTU]{0,2}(?:(?<mark>"""|''')(?:\\[^]|[^\\])*?\k<mark>|"(?:\\[^]|[^"\\\n])*"|'(?:\\[^]|[^'\\\n])*'))/,
    /(?<directive>^[ \t]*@[\w.]+)/,
    /(?<literal>\b\d[\w.]*)/,
    /(?<word>[A-Za-z_]\w*)/,
  ],
);

function classOf({ groups: found }, { keywords, special }) {
  if (found.word) return keywords.has(found.word) ? "keyword" : special.test(found.word) ? "cuda" : null;
  return ["comment", "string", "directive", "literal"].find((name) => found[name]);
}

function highlight(source, path) {
  const syntax = /\.py$/i.test(path) ? PYTHON : CXX;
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
  for (const token of text.matchAll(syntax.token)) {
    const name = classOf(token, syntax);
    if (!name) continue;
    add(null, text.slice(done, token.index));
    add(name, token[0]);
    done = token.index + token[0].length;
  }
  add(null, text.slice(done));
  return lines;
}
