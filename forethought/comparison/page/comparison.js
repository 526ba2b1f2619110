function comparisonView(data) {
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
    taskGrid(data),
  ];
}

const data = JSON.parse(document.getElementById("data").textContent);
build(document.querySelector("main"), {}, data.run ? onlyRun(data) : comparisonView(data));
address.apply();
