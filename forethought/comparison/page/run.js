const BOX = { width: 168, height: 46, gapX: 36, gapY: 14 };

function runView(run, leading) {
  const rows = run.bars.map((bar) => timelineRow(bar, run.seconds));
  const reveal = (index) => {
    if (!rows[index]) return;
    rows[index].open = true;
    rows[index].scrollIntoView({ block: "nearest" });
  };
  const none = (text) => html("p", { class: "muted" }, text);
  return html("div", { class: "run" },
    fieldList({ ...leading, Answer: run.answer, Error: run.error }, "fields"),
    fieldList(run.facts, "facts"),
    html("h3", {}, "Plan"),
    !run.planned && none(run.nodes.length ? "No plan was made. These are the calls, round by round."
      : "No plan was made."),
    run.planned && !run.nodes.length && none("The plan has no steps."),
    run.nodes.length && html("div", { class: "scroll" }, planGraph(run, reveal)),
    html("h3", {}, "Timeline"),
    rows.length ? html("div", { class: "timeline" }, rows) : none("No calls were seen."),
    Object.keys(run.details).length && [html("h3", {}, "Details"), fieldList(run.details, "fields")]);
}

function planGraph(run, reveal) {
  const filled = [];
  const places = new Map(run.nodes.map((node) => {
    const row = filled[node.column] || 0;
    filled[node.column] = row + 1;
    const x = 2 + node.column * (BOX.width + BOX.gapX);
    return [node.id, { x, y: BOX.gapY + row * (BOX.height + BOX.gapY) }];
  }));
  const edges = run.nodes.flatMap((node) =>
    node.after.map((id) => planEdge(places.get(id), places.get(node.id))));
  const boxes = run.nodes.map((node) => {
    const { x, y } = places.get(node.id);
    const status = run.bars[node.bar]?.status || "skipped";
    const open = () => reveal(node.bar);
    const keydown = (event) => event.key === "Enter" && open();
    return svg("g", { class: `node ${status}`, tabindex: 0, role: "button", click: open, keydown },
      svg("title", {}, `${node.id}: ${node.name}`),
      svg("rect", { x, y, width: BOX.width, height: BOX.height, rx: 6 }),
      svg("text", { x: x + 10, y: y + 18, class: "muted" }, `${fit(node.id, 12)} · ${status}`),
      svg("text", { x: x + 10, y: y + 36 }, fit(node.name, 19)));
  });
  const head = svg("marker", { id: "head", viewBox: "0 0 8 8", refX: 8, refY: 4, orient: "auto",
    markerWidth: 6, markerHeight: 6 }, svg("path", { d: "M0 0L8 4L0 8z" }));
  const width = filled.length * (BOX.width + BOX.gapX) - BOX.gapX + 4;
  const height = Math.max(...filled) * (BOX.height + BOX.gapY) + 2;
  const graph = svg("svg", { class: "plan", viewBox: `0 0 ${width} ${height}` },
    svg("defs", {}, head), edges, boxes);
  // A long plan shrinks as far as it stays legible, and then scrolls.
  graph.style.width = `clamp(${0.72 * width}px, 100%, ${width}px)`;
  return graph;
}

function planEdge(from, to) {
  const [x1, y1] = [from.x + BOX.width, from.y + BOX.height / 2];
  const [x2, y2] = [to.x, to.y + BOX.height / 2];
  const bend = (xa, ya, xb, yb) => `C${(xa + xb) / 2} ${ya} ${(xa + xb) / 2} ${yb} ${xb} ${yb}`;
  // An edge that skips a column runs in the gap between two rows, not behind their boxes.
  const lane = to.y - BOX.gapY / 2;
  const way = x2 - x1 <= BOX.gapX ? bend(x1, y1, x2, y2)
    : `${bend(x1, y1, x1 + BOX.gapX, lane)}H${x2 - BOX.gapX}${bend(x2 - BOX.gapX, lane, x2, y2)}`;
  return svg("path", { class: "edge", d: `M${x1} ${y1}${way}`, "marker-end": "url(#head)" });
}

function timelineRow(bar, total) {
  const timed = bar.start != null;
  const mark = timed && html("span", { class: `bar ${bar.kind} ${bar.status}` });
  if (mark) {
    const left = Math.min(bar.start / (total || 1), 0.995);
    mark.style.left = `${100 * left}%`;
    mark.style.width = `${100 * Math.min(bar.seconds / (total || 1), 1 - left)}%`;
  }
  const tag = bar.id || bar.kind;
  const outcome = bar.status === "done" ? (timed ? duration(bar.seconds) : "done") : bar.status;
  return html("details", { class: bar.status, open: bar.status === "failed" ? "" : null },
    html("summary", {},
      html("span", { class: "label", title: bar.name }, html("small", {}, tag), " ", bar.name),
      html("span", { class: "track" }, mark),
      html("span", { class: "outcome" }, outcome)),
    fieldList(bar.fields, "fields"));
}
