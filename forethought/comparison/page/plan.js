const BOX = { narrowest: 216, widest: 290, height: 82, gap: 14, margin: 4 };

// `choose` is called with a box's key, or with null. `show` then marks that box and opens it.
function planView(run, messages, { choose, reveal }) {
  const rows = new Map(run.rows.map((row) => [row.key, row]));
  const boxes = new Map(run.boxes.map((box) =>
    [box.key, { ...box, row: rows.get(box.key), inputs: [], outputs: [] }]));
  const edges = [...boxes.values()].flatMap((to) => [...to.fedBy, ...to.waitsFor].map((key) => {
    const edge = { from: boxes.get(key), to, feeds: to.fedBy.includes(key) };
    edge.from.outputs.push(edge);
    to.inputs.push(edge);
    return edge;
  }));
  const { width, height } = placeBoxes([...boxes.values()], edges);
  for (const box of boxes.values()) box.element = boxButton(box, () => choose(box.key));
  for (const edge of edges) {
    edge.element = svg("path", { class: edge.feeds ? "edge" : "edge order", d: edge.path,
      "marker-end": "url(#head)" });
  }
  const head = svg("marker", { id: "head", viewBox: "0 0 8 8", refX: 7, refY: 4, orient: "auto",
    markerUnits: "userSpaceOnUse", markerWidth: 7, markerHeight: 7 },
  svg("path", { d: "M0 0L8 4L0 8z" }));
  const graph = html("div", { class: "plan" },
    svg("svg", { width, height, "aria-hidden": true }, svg("defs", {}, head),
      edges.map((edge) => edge.element)),
    [...boxes.values()].map((box) => box.element));
  Object.assign(graph.style, { width: `${width}px`, height: `${height}px` });
  const panel = html("section", { class: "panel", tabindex: -1, "aria-label": "The chosen step" });
  let chosen = null;

  function show(key) {
    const [before, box] = [chosen, boxes.get(key)];
    chosen = box;
    graph.classList.toggle("has-choice", Boolean(box));
    for (const each of [...boxes.values(), ...edges]) delete each.element.dataset.relation;
    for (const each of boxes.values()) each.element.setAttribute("aria-expanded", each === box);
    panel.hidden = !box;
    if (!box) return before?.element.focus({ preventScroll: true });
    box.element.dataset.relation = "chosen";
    for (const { element, from } of box.inputs) {
      element.dataset.relation = from.element.dataset.relation = "input";
    }
    for (const { element, to } of box.outputs) {
      element.dataset.relation = to.element.dataset.relation = "output";
    }
    panel.replaceChildren(
      html("header", {},
        html("h4", {}, `${box.row.id} ${box.row.name}`, flagList([box.row.status, ...box.row.flags])),
        html("button", { click: () => reveal(key) }, "Find in the timeline"),
        html("button", { click: () => choose(null) }, "Hide")),
      rowBody(box.row, messages, { links: boxLinks(box, choose) }));
    panel.scrollTop = 0;
    box.element.scrollIntoView({ block: "nearest", inline: "nearest" });
    panel.focus({ preventScroll: true });
  }

  const keydown = (event) => {
    if (event.key !== "Escape" || !chosen) return;
    event.preventDefault();  // or the dialog would close too
    choose(null);
  };
  const key = html("p", { class: "muted key" }, html("span", {}, "Choose a box to open it."),
    edges.some((edge) => edge.feeds) && html("span", { class: "stroke" }, "passes its result"),
    edges.some((edge) => !edge.feeds) && html("span", { class: "stroke order" }, "only runs first"));
  const element = html("div", { keydown }, key, html("div", { class: "scroll" }, graph), panel);
  return { element, show };
}

function boxButton({ row, caption, x, y, width }, click) {
  const isGoal = row.kind === "step" && !row.about;
  const flags = row.flags.filter((flag) => flag === "replaced" || flag === "fallback");
  const button = html("button", { class: `node ${row.status.replace(" ", "-")} ${flags.join(" ")}`,
    click, title: `${row.id} ${row.name}\n${row.about}` },
  html("small", {}, [row.id, [row.status, ...flags].join(", ")].filter(Boolean).join(" · "),
    row.flags.includes("changes things") && html("span", { class: "writes" }, "changes")),
  !isGoal && html("b", {}, row.name),
  html("span", { class: "caption", dir: "auto" }, caption));
  Object.assign(button.style,
    { left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${BOX.height}px` });
  return button;
}

function boxLinks({ inputs, outputs }, choose) {
  const list = (edges, end, feeds) => {
    const others = edges.filter((edge) => edge.feeds === feeds).map((edge) => edge[end]);
    return others.length && html("div", { class: "key" }, others.map(({ key, row }) =>
      html("button", { class: "link", click: () => choose(key) }, `${key} ${fit(row.name, 24)}`)));
  };
  return {
    "Fed by": list(inputs, "from", true), "Waits for": list(inputs, "from", false),
    "Feeds": list(outputs, "to", true), "Runs before": list(outputs, "to", false),
  };
}

// Give each box its `x`, `y` and `width`, and each edge its `path`. Layers follow each other to the
// right, or downwards if only that fits the window.
function placeBoxes(boxes, edges) {
  const layers = [];
  for (const box of boxes) (layers[box.layer] ||= []).push(box);
  const room = Math.min(innerWidth, 1180) - 60;
  const widest = Math.max(...layers.map((layer) => layer.length));
  const down = layers.length * (BOX.narrowest + 48) - 48 > room
    && (widest === 1 || widest * (BOX.narrowest + BOX.gap) <= room);
  const share = down ? room / widest - BOX.gap : room / layers.length - 100;
  const boxWidth = Math.floor(Math.min(Math.max(share, BOX.narrowest), BOX.widest));
  const spare = (room - layers.length * boxWidth) / (layers.length - 1);
  const [length, breadth] = down ? [BOX.height, boxWidth] : [boxWidth, BOX.height];
  const pitch = breadth + BOX.gap;
  const middle = (others) => others.reduce((sum, box) => sum + box.across, 0) / others.length;
  // Boxes that feed the same box stand together, and each box stands level with its inputs.
  const rank = new Map(boxes.map((box, index) => [box, index]));
  const firstFed = (box) => rank.get(box.outputs[0]?.to || box);
  let along = BOX.margin;
  layers.forEach((layer, number) => {
    // Many edges need a wide gap to be told apart.
    const arriving = layer.reduce((sum, box) => sum + box.inputs.length, 0);
    const gap = !arriving ? 20 : down ? 36 : Math.min(44 + 12 * arriving, Math.max(spare, 48), 320);
    if (number) along += length + gap;
    for (const box of layer) {
      const level = box.inputs.length ? middle(box.inputs.map((edge) => edge.from)) : BOX.gap;
      Object.assign(box, { level, along, width: boxWidth, rank: firstFed(box) });
    }
    let next = BOX.gap;
    for (const box of layer.sort((a, b) => a.level - b.level || a.rank - b.rank)) {
      box.across = Math.max(box.level, next);
      next = box.across + pitch;
      [box.x, box.y] = down ? [box.across, along] : [along, box.across];
    }
  });
  const point = (a, b) => (down ? `${b} ${a}` : `${a} ${b}`);
  const bend = (a1, b1, a2, b2) =>
    `C${point((a1 + a2) / 2, b1)} ${point((a1 + a2) / 2, b2)} ${point(a2, b2)}`;
  // Each edge has its own place on a box's side, in the order of its other end.
  for (const box of boxes) {
    for (const [side, other, port] of [[box.inputs, "from", "end"], [box.outputs, "to", "start"]]) {
      [...side].sort((a, b) => a[other].across - b[other].across).forEach((edge, index) => {
        edge[port] = box.across + (breadth * (index + 1)) / (side.length + 1);
      });
    }
  }
  for (const edge of edges) {
    const { from, to, start, end } = edge;
    const [first, last] = [from.along + length, to.along];
    let [a, b, path] = [first, start, `M${point(first, start)}`];
    // An edge passes the layers between its ends in their gaps, not behind their boxes.
    for (const layer of layers.slice(from.layer + 1, to.layer)) {
      const hit = layer.find((box) => b > box.across - 4 && b < box.across + breadth + 4);
      const isBefore = hit && b <= hit.across + breadth / 2;
      const lane = !hit ? b : hit.across + (isBefore ? -BOX.gap / 2 : breadth + BOX.gap / 2);
      path += `${bend(a, b, layer[0].along, lane)}L${point(layer[0].along + length, lane)}`;
      [a, b] = [layer[0].along + length, lane];
    }
    edge.path = `${path}${bend(a, b, last - 7, end)}L${point(last, end)}`;
  }
  const extent = [along + length + BOX.margin, Math.max(...boxes.map((box) => box.across)) + pitch];
  const [width, height] = down ? extent.reverse() : extent;
  return { width, height };
}
