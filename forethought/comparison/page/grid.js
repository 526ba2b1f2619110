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

function taskGrid(data) {
  nameTasks(data.tasks);
  const body = html("tbody");
  const count = html("span", { class: "muted", role: "status" });
  // One search is one entry in the history, however many letters it has.
  const search = html("input", { type: "search", placeholder: "Search the questions",
    "aria-label": "Search the questions", autocomplete: "off",
    input: () => address.go({ search: search.value, rows: null },
      { replace: Boolean(address.get("search")) }) });
  const filter = html("select", { "aria-label": "Show", autocomplete: "off",
    change: () => address.go({ show: filter.selectedIndex ? filter.value : null, rows: null }) },
  Object.keys(FILTERS).map((name) => html("option", {}, name)));
  const more = html("button", {
    click: () => address.go({ rows: body.rows.length + ROWS_AT_ONCE }, { replace: true }),
  }, "Show more");
  address.watch(["show", "search", "rows"], (show, typed, rows) => {
    filter.value = Object.hasOwn(FILTERS, show) ? show : filter.options[0].value;
    if (search.value !== typed) search.value = typed;
    const [wanted, most] = [typed.trim().toLowerCase(), Math.max(Number(rows) || 0, ROWS_AT_ONCE)];
    const found = data.tasks.filter((task) => FILTERS[filter.value](task)
      && `${task.id} ${task.question}`.toLowerCase().includes(wanted));
    body.replaceChildren(...found.slice(0, most).map((task) => taskRow(task, data)));
    count.textContent = `${found.length} of ${data.tasks.length}`;
    more.hidden = found.length <= most;
  });
  const legend = Object.entries(SIGNS).map(([status, sign]) =>
    html("span", {}, `${sign} ${status}`));
  return [
    html("div", { class: "controls" }, search, filter, count),
    html("p", { class: "muted key" }, html("span", {}, "Choose a mark to see its run."), legend),
    html("table", { class: "grid" },
      html("thead", {}, html("tr", {},
        ["Task", "Question", "Expected", ...data.patterns].map((name) => html("th", {}, name)))),
      body),
    more,
    runDialog(data),
  ];
}

// An address names a task by its id, which outlasts its place in the file. Ids may repeat.
function nameTasks(tasks) {
  const seen = new Map();
  for (const task of tasks) {
    seen.set(task.id, (seen.get(task.id) || 0) + 1);
    task.key = seen.get(task.id) > 1 ? `${task.id} (${seen.get(task.id)})` : `${task.id}`;
  }
}

function taskRow(task, data) {
  const clipped = (text, label) =>
    html("td", { "data-label": label }, html("div", { class: "clip", dir: "auto" }, text));
  return html("tr", {},
    clipped(task.id, "Task"), clipped(task.question.slice(0, 400)),
    clipped(task.expected.join(" | "), "Expected"),
    task.cells.map((cells, column) => html("td", { "data-label": data.patterns[column] },
      cells.map((_, index) => runMark(task, data.patterns[column], cells, index)))));
}

function runTitle(task, pattern, cells, index) {
  const cell = cells[index];
  return `${pattern}, task ${task.id}`
    + `${cells.length > 1 ? `, repeat ${index + 1}` : ""}: ${cell.status}`
    + `${cell.wrongChange ? ", with a wrong change" : ""}`
    + `${cell.modelGraded ? " (model-graded)" : ""}`;
}

function runMark(task, pattern, cells, index) {
  const [cell, title] = [cells[index], runTitle(task, pattern, cells, index)];
  const place = { task: task.key, pattern, repeat: index ? index + 1 : null };
  return html("button", {
    class: `mark ${cell.status.replace(" ", "-")}`, title, "aria-label": title,
    disabled: cell.run ? null : "", click: () => address.go({ ...place, ...NOTHING_CHOSEN }),
  }, SIGNS[cell.status]);
}

function runDialog(data) {
  const leave = () => address.go({ task: null, pattern: null, repeat: null, ...NOTHING_CHOSEN });
  // A drag that begins or ends on the text is a click on the dialog too.
  let outside = false;
  const dialog = html("dialog", {
    "aria-labelledby": "run-title",
    pointerdown: (event) => { outside = event.target === dialog; },
    pointerup: (event) => { outside &&= event.target === dialog; },
    click: (event) => outside && event.target === dialog && leave(),
    cancel: (event) => { event.preventDefault(); leave(); },
    close: () => !dialog.open && view && leave(),
  });
  let view = null;
  address.watch(["task", "pattern", "repeat"], (key, pattern, repeat) => {
    const [task, index] = [data.tasks.find((each) => each.key === key), (Number(repeat) || 1) - 1];
    const cells = task?.cells[data.patterns.indexOf(pattern)];
    const cell = cells?.[index];
    view = cell?.run && runView(cell.run, data.messages,
      { Question: task.question, Expected: task.expected.join(" | "), Note: cell.note });
    if (!view) return dialog.close();
    const title = html("h2", { id: "run-title", tabindex: -1 },
      runTitle(task, pattern, cells, index));
    const others = task.cells.map((runs, column) => html("span", {}, data.patterns[column], " ",
      runs.map((run, repeat) => build(runMark(task, data.patterns[column], runs, repeat),
        { class: `mark-of-task ${run.status}`, "aria-current": String(run === cell) }, []))));
    dialog.replaceChildren(html("div", {},
      html("header", {}, title, html("button", { click: leave }, "Close")),
      task.cells.flat().length > 1
        && html("nav", { class: "muted key", "aria-label": "This task's runs" }, others),
      view.element));
    if (!dialog.open) dialog.showModal();
    title.focus();
    dialog.scrollTop = 0;
  });
  address.watch(["task", "pattern", "repeat", "step", "row"], () => view?.apply());
  return dialog;
}
