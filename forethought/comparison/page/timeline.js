const KINDS = { model: "model call", tool: "tool call", code: "code step", step: "step" };
const OUTCOMES = { bad: "did not succeed", open: "unfinished" };
const outcome = ({ status }) =>
  (status === "done" ? "" : status === "waiting" || status === "unfinished" ? "open" : "bad");
const CHILDREN_AT_FIRST = 12;

// `opened` is called with the key of a row that a person opens. `show` opens a row and goes to it.
function timelineView(run, messages, opened) {
  const total = Math.max(run.seconds, ...run.rows.map((row) => row.start + row.seconds)) || 1;
  const [seen, views, top] = [new Set(), new Map(), { children: html("div"), count: 0 }];
  const captions = new Map(run.boxes.map((box) => [box.key, box.caption]));
  for (const each of run.rows) {
    const row = { ...each, about: (each.kind === "tool" && captions.get(each.key)) || each.about };
    const parent = views.get(row.parent) || top;
    const details = timelineRow(row, total, rowBody(row, messages, { seen }), opened);
    const children = html("div", { class: "children" });
    const element = html("div", { class: `row ${row.status.replace(" ", "-")}`, "data-key": row.key },
      details, row.problem && html("p", { class: "problem", dir: "auto" }, row.problem), children);
    element.style.setProperty("--depth", row.depth);
    element.hidden = ++parent.count > CHILDREN_AT_FIRST && parent !== top && row.status === "done";
    parent.children.append(element);
    views.set(row.key, { element, details, children, parent, count: 0 });
  }
  for (const view of views.values()) {
    const hidden = [...view.children.children].filter((child) => child.hidden);
    if (!hidden.length) continue;
    view.unfold = () => {
      for (const child of hidden) child.hidden = false;
      more.remove();
      hidden[0].querySelector("summary").focus();
    };
    const more = html("button", { class: "link more", click: view.unfold },
      `Show ${hidden.length} more, all done`);
    view.children.append(more);
  }

  function show(key) {
    const view = views.get(key);
    if (!view) return;
    for (let each = view; each !== top; each = each.parent) {
      if (each.element.hidden) each.parent.unfold();
    }
    view.details.open = true;
    view.details.firstChild.focus({ preventScroll: true });
    view.details.scrollIntoView({ block: "start" });
  }

  const drawn = new Set(run.rows.map((row) => row.start != null && (outcome(row) || row.kind)));
  const key = html("p", { class: "muted key" }, Object.entries({ ...KINDS, ...OUTCOMES }).map(
    ([style, name]) => drawn.has(style) && html("span", {}, html("i", { class: `swatch ${style}` }), name)));
  const element = html("div", { class: "timeline" }, key, timeAxis(total), top.children);
  return { element, show };
}

function timeAxis(total) {
  const power = 10 ** Math.floor(Math.log10(total / 5));
  const step = power * [1, 2, 5, 10].find((each) => each * power * 5 >= total * 0.999);
  const ticks = Array.from({ length: Math.floor((0.9 * total) / step) + 1 }, (_, index) => {
    const [scale, unit] = total < 1 ? [1000, "ms"] : [1, "s"];
    const tick = html("span", {}, `${Number((index * step * scale).toPrecision(3))} ${unit}`);
    tick.style.left = `${(100 * index * step) / total}%`;
    return tick;
  });
  return html("div", { class: "axis", "aria-hidden": true }, html("div", {}, ticks));
}

function timelineRow(row, total, body, opened) {
  const [timed, isEvent] = [row.start != null, row.kind === "event"];
  const style = `bar ${row.kind} ${outcome(row)}`;
  const bar = timed && html("span", { class: style, title: `from ${duration(row.start)}` });
  if (bar) {
    bar.style.left = `${100 * Math.min(row.start / total, 0.995)}%`;
    bar.style.width = `${(100 * row.seconds) / total}%`;
  }
  const gist = [row.about, row.gave && `→ ${row.gave}`].filter(Boolean);
  const details = html("details", { open: row.code ? "" : null },
    html("summary", { class: `${row.kind} ${body.children.length ? "" : "bare"}`,
      click: () => opened(details.open ? null : row.key) },
    html("span", { class: "what" },
      html("span", { class: "label" },
        !isEvent && row.name !== "model" && [html("small", {}, row.id || row.kind), " "], html("bdi", {}, row.name)),
      flagList(row.flags),
      gist.length && html("span", { class: "gist" }, gist.map((text) => [html("bdi", {}, text), " "]))),
    html("span", { class: "track" }, bar),
    html("span", { class: "outcome" },
      !isEvent && (row.status === "done" && timed ? duration(row.seconds) : row.status))),
    body);
  return details;
}
