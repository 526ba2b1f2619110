// What is known of one step or call. The plan and the timeline both show it.
const PROBLEMS = { skipped: "Why", unusable: "Problem" };
const PYTHON = new RegExp([
  /(?<comment>#.*)/,
  /(?<string>"""[^]*?"""|'''[^]*?'''|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')/,
  /(?<word>[\p{L}_][\p{L}\p{N}_.]*)/u,
  /[^]/,
].map((part) => part.source).join("|"), "gu");
const KEYWORDS = new Set(("and as assert break class continue def del elif else except False "
  + "finally for from if import in is lambda None not or pass raise return True try while with")
  .split(" "));

function rowBody(row, messages, { links = {}, seen = new Set() } = {}) {
  const problem = { [PROBLEMS[row.status] || "Error"]: row.problem };
  const program = row.code && { Code: codeListing(row), "It can call": toolList(row.canCall) };
  const sent = row.sent && { Sent: messageList(row.sent, messages, seen) };
  return fieldList({ ...problem, ...links, ...program, ...row.fields, ...sent }, "fields");
}

function flagList(flags) {
  return flags.map((flag) =>
    [" ", html("span", { class: flag === "changes things" ? "flag changes" : "flag" }, flag)]);
}

function toolList(tools) {
  if (!tools) return null;
  if (!tools.length) return "no tool";
  return html("ul", { class: "tools" }, tools.map(({ name, changes }) =>
    html("li", {}, html("code", {}, name), flagList([changes ? "changes things" : "only reads"]))));
}

function codeListing({ code, canCall, badLine }) {
  const spelled = (name) => name.replace(/[^\p{L}\p{N}]/gu, "_");
  const tools = new Map((canCall || []).map((tool) => [spelled(tool.name), tool]));
  // Direction marks could make a line read otherwise than it runs.
  const source = code.trimEnd().replace(/\r\n?/g, "\n").replace(/[\u202a-\u202e\u2066-\u2069]/g,
    (mark) => `\\u${mark.codePointAt(0).toString(16)}`);
  const lines = [[]];
  for (const { 0: token, groups } of source.matchAll(PYTHON)) {
    const tool = groups.word && tools.get(spelled(token));
    const style = tool ? `call${tool.changes ? " changes" : ""}` : groups.comment ? "comment"
      : groups.string ? "string" : KEYWORDS.has(token) && "keyword";
    token.split("\n").forEach((piece, index) => {
      if (index) lines.push([]);
      lines.at(-1).push(style ? html("span", { class: style }, piece) : piece);
    });
  }
  const listing = html("pre", { class: "listing", dir: "ltr", tabindex: 0 }, html("code", {},
    lines.map((line, index) =>
      html("span", { class: index + 1 === badLine ? "line bad" : "line" }, line, "\n"))));
  listing.normalize();
  return listing;
}

// An agent is sent its whole history each round. What an earlier call shows is folded away.
function messageList(numbers, messages, seen) {
  const message = (number) => html("div", { class: "message" },
    html("small", {}, messages[number][0]), html("div", { dir: "auto" }, messages[number][1]));
  const firstNew = numbers.findIndex((number) => !seen.has(number));
  const earlier = numbers.slice(0, firstNew < 0 ? -1 : firstNew);
  for (const number of numbers) seen.add(number);
  const unfold = ({ target }) => {
    const shown = earlier.map(message);
    target.replaceWith(...shown);
    build(shown[0], { tabindex: -1 }, []).focus();
  };
  return html("div", {},
    earlier.length && html("button", { class: "link", click: unfold },
      `Show ${counted(earlier.length, "message")} that an earlier call was sent too`),
    numbers.slice(earlier.length).map(message));
}
