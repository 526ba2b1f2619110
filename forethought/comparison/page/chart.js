// A wide chart that shrank to a phone's width would shrink its text too.
const PLOT = { top: 14, bottom: 270, height: 316, line: 16, ...(innerWidth > 760
  ? { left: 52, right: 640, width: 860, ticks: 4, name: 26 }
  : { left: 44, right: 216, width: 362, ticks: 2, name: 16 }) };

function costChart({ unit, points, baseline }, recommended) {
  const highest = Math.max(...points.map((point) => point.cost)) || 1;
  const power = 10 ** Math.floor(Math.log10(highest / PLOT.ticks));
  const step = power * [1, 2, 5, 10].find((each) => each * power * PLOT.ticks >= highest * 0.999);
  const steps = Math.floor(highest / step) + 1;
  const x = (cost) => PLOT.left + ((PLOT.right - PLOT.left) * cost) / (steps * step);
  const y = (share) => PLOT.bottom - (PLOT.bottom - PLOT.top) * share;
  const percent = (share) => `${Math.round(100 * share)}%`;
  const levels = [0, 0.25, 0.5, 0.75, 1].map((share) => [
    svg("line", { class: "rule", x1: PLOT.left, x2: PLOT.right, y1: y(share), y2: y(share) }),
    svg("text", { class: "muted", x: PLOT.left - 8, y: y(share) + 4, "text-anchor": "end" },
      percent(share)),
  ]);
  const ticks = Array.from({ length: steps + 1 }, (_, index) =>
    svg("text", { class: "muted", x: x(index * step), y: PLOT.bottom + 18, "text-anchor": "middle" },
      (index * step).toLocaleString("en", { maximumSignificantDigits: 3 })));
  // Names stand in a column of their own, so that patterns with the same figures stay legible.
  const ranked = [...points].sort((a, b) => b.accuracy - a.accuracy || b.cost - a.cost);
  let lowest = -Infinity;
  const marks = ranked.map((point, index) => {
    const [cx, cy] = [x(point.cost), y(point.accuracy)];
    const room = PLOT.bottom - (ranked.length - 1 - index) * PLOT.line;
    lowest = Math.max(Math.min(cy, room), lowest + PLOT.line, PLOT.top);
    return svg("g", { class: point.name === recommended ? "point chosen" : "point" },
      svg("title", {}, `${point.name}: ${percent(point.accuracy)} right, ${point.shown} a run`),
      svg("path", { class: "leader", d: `M${cx} ${cy}L${cx + 24} ${lowest}H${PLOT.right + 20}` }),
      svg("line", { class: "whisker", x1: cx, x2: cx, y1: y(point.interval[0]),
        y2: y(point.interval[1]) }),
      svg("circle", { cx, cy, r: 5 }),
      svg("text", { x: PLOT.right + 28, y: lowest + 4 }, fit(point.name, PLOT.name)));
  });
  const doingNothing = baseline != null && svg("g", { class: "baseline" },
    svg("line", { class: "whisker", "stroke-dasharray": "6 4", x1: PLOT.left, x2: PLOT.right,
      y1: y(baseline), y2: y(baseline) }),
    svg("text", { class: "muted", x: PLOT.left + 6, y: y(baseline) + (baseline > 0.9 ? 15 : -5) },
      `doing nothing: ${percent(baseline)}`));
  const caption = svg("text", { class: "muted", x: (PLOT.left + PLOT.right) / 2,
    y: PLOT.height - 6, "text-anchor": "middle" }, `${unit} a run`);
  return svg("svg", { class: "chart", role: "img", "aria-label": "Accuracy against cost",
    viewBox: `0 0 ${PLOT.width} ${Math.max(PLOT.height, lowest + PLOT.line)}` },
  levels, ticks, doingNothing, caption, marks);
}
