const SIGNS = { right: "✓", wrong: "✗", unsure: "?", outage: "!", "not scored": "•", "not run": "·" };
const ROWS_AT_ONCE = 1000;
const statuses = (task) => task.cells.flat().map((cell) => cell.status);
const FILTERS = {
  "All tasks": () => true,
  "Some wrong": (task) => statuses(task).includes("wrong"),
  "Right and wrong": (task) => ["right", "wrong"].every((each) => statuses(task).includes(each)),
  "Wrong changes": (task) => task.cells.flat().some((cell) => cell.wrongChange),
  "Unsure": (task) => statuses(task).includes("unsure"),
  "Outages": (task) => statuses(task).includes("outage"),
};

function comparisonView(data) {
  const dialog = html("dialog", { click: (event) => event.target === dialog && dialog.close() });
  return [
    html("p", { class: "muted" }, `Forethought comparison · ${data.about}`),
    html("h1", {}, data.recommendation),
    data.notes.map((note) => html("p", { class: "note" }, note)),
    html("div", { class: "scroll" }, html("table", { class: "summary" },
      html("thead", {}, html("tr", {}, data.columns.map((name) => html("th", {}, name)))),
      html("tbody", {}, data.rows.map((row) =>
        html("tr", { class: row[0] === data.recommended ? "chosen" : null },
          row.map((text) => html("td", {}, text))))))),
    html("p", { class: "muted" }, "Tokens, cost and calls are means for one run."),
    html("h2", {}, "Accuracy against cost"),
    data.chart ? costChart(data.chart, data.recommended)
      : html("p", { class: "muted" }, "No answer was scored."),
    data.chart && html("p", { class: "muted" }, "Each upright line is a 95% confidence interval."),
    html("h2", {}, "Tasks"),
    taskGrid(data, dialog),
    dialog,
  ];
}

function taskGrid(data, dialog) {
  const body = html("tbody");
  const count = html("span", { class: "muted" });
  const search = html("input", { type: "search", placeholder: "Search the questions",
    "aria-label": "Search the questions", input: () => draw(ROWS_AT_ONCE) });
  const filter = html("select", { "aria-label": "Show", change: () => draw(ROWS_AT_ONCE) },
    Object.keys(FILTERS).map((name) => html("option", {}, name)));
  const more = html("button", { click: () => draw(body.rows.length + ROWS_AT_ONCE) }, "Show more");
  function draw(most) {
    const wanted = search.value.trim().toLowerCase();
    const found = data.tasks.filter((task) => FILTERS[filter.value](task)
      && `${task.id} ${task.question}`.toLowerCase().includes(wanted));
    body.replaceChildren(...found.slice(0, most).map((task) => taskRow(task, data, dialog)));
    count.textContent = `${found.length} of ${data.tasks.length}`;
    more.hidden = found.length <= most;
  }
  draw(ROWS_AT_ONCE);
  const legend = Object.entries(SIGNS).map(([status, sign]) => `${sign} ${status}`).join(" \u2003");
  return [
    html("div", { class: "controls" }, search, filter, count),
    html("p", { class: "muted" }, `Click a mark to see its run. \u2003${legend}`),
    html("table", { class: "grid" },
      html("thead", {}, html("tr", {},
        ["Task", "Question", "Expected", ...data.patterns].map((name) => html("th", {}, name)))),
      body),
    more,
  ];
}

function taskRow(task, data, dialog) {
  const clipped = (text) => html("td", {}, html("div", { class: "clip", dir: "auto" }, text));
  return html("tr", {},
    clipped(task.id), clipped(task.question.slice(0, 400)), clipped(task.expected.join(" | ")),
    task.cells.map((cells, column) => html("td", {}, cells.map((cell, index) => {
      const title = `${data.patterns[column]}, task ${task.id}`
        + `${cells.length > 1 ? `, repeat ${index + 1}` : ""}: ${cell.status}`
        + `${cell.wrongChange ? ", with a wrong change" : ""}`
        + `${cell.modelGraded ? " (model-graded)" : ""}`;
      return html("button", {
        class: `mark ${cell.status.replace(" ", "-")}`, title, "aria-label": title,
        disabled: cell.run ? null : "", click: () => showRun(dialog, title, task, cell),
      }, SIGNS[cell.status]);
    }))));
}

function showRun(dialog, title, task, cell) {
  const leading = { Question: task.question, Expected: task.expected.join(" | "), Note: cell.note };
  dialog.replaceChildren(html("div", {},
    html("header", {}, html("h2", {}, title), html("button", { click: () => dialog.close() }, "Close")),
    runView(cell.run, leading)));
  dialog.showModal();
  dialog.scrollTop = 0;
}

const data = JSON.parse(document.getElementById("data").textContent);
build(document.querySelector("main"), {}, data.run
  ? [html("h1", {}, `A run of ${data.pattern}`), runView(data.run, { Question: data.question })]
  : comparisonView(data));
