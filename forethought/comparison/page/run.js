const NOTHING_CHOSEN = { step: null, row: null };
const SENTENCES_AT_FIRST = 8;

// Gives the `element`, and `apply`, which opens the box and the row that the address names.
function runView(run, messages, leading) {
  const shown = { ...NOTHING_CHOSEN };
  // Back leaves the run, so a choice inside it is no entry in the history.
  const note = (changes) => address.go(changes, { replace: true });
  const reveal = (row) => { shown.row = null; note({ row }); apply(); };
  const choose = (step) => { shown.step = null; note({ step, row: null }); apply(); };
  const plan = run.boxes.length && planView(run, messages, { choose, reveal });
  const timeline = timelineView(run, messages, (row) => { shown.row = row || ""; note({ row }); });

  function apply() {
    for (const [name, view] of [["step", plan], ["row", timeline]]) {
      if (view && shown[name] !== address.get(name)) view.show(shown[name] = address.get(name));
    }
  }

  const none = (text) => html("p", { class: "muted" }, text);
  const element = html("div", { class: "run" },
    fieldList({ ...leading, Answer: run.answer, Error: run.error }, "fields"),
    fieldList(run.facts, "facts"),
    run.story.length && [html("h3", {}, "What happened"), storyList(run.story, reveal)],
    (run.planned || plan) && html("h3", {}, run.planned ? "Plan" : "Calls, round by round"),
    plan ? plan.element : run.planned && none("The plan has no steps."),
    html("h3", {}, "Timeline"),
    run.rows.length ? timeline.element : none("No calls were seen."),
    Object.keys(run.details).length && [html("h3", {}, "Details"), fieldList(run.details, "fields")]);
  return { element, apply };
}

function storyList(story, reveal) {
  const items = story.map(({ key, text }) => html("li", { dir: "auto" }, text, " ",
    key && html("button", { class: "link", click: () => reveal(key) }, "Show")));
  const rest = items.slice(SENTENCES_AT_FIRST, -1);
  const more = rest.length > 1 && html("li", {}, html("button", { class: "link", click: () => {
    more.replaceWith(...rest);
    rest[0].querySelector("button").focus();
  } }, `Show ${rest.length} more`));
  return html("ul", { class: "story" },
    more ? [items.slice(0, SENTENCES_AT_FIRST), more, items.at(-1)] : items);
}

function onlyRun({ run, messages, pattern, question }) {
  const view = runView(run, messages, { Question: question });
  address.watch(["step", "row"], view.apply);
  return [html("h1", {}, `A run of ${pattern}`), view.element];
}
