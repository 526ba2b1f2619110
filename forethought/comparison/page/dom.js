"use strict";

// Children that are strings become text nodes. Nothing on the page is ever parsed as markup.
function build(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value != null) node.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child) node.append(child);
  return node;
}

function html(tag, attributes = {}, ...children) {
  return build(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

// SVG text does not wrap or clip. A Chinese character is about twice as wide as a Latin one.
function fit(text, columns) {
  let kept = "";
  for (const character of (text || "").replace(/\s+/g, " ")) {
    columns -= character.codePointAt(0) > 0x2e7f ? 2 : 1;
    if (columns < 0) return kept + "…";
    kept += character;
  }
  return kept;
}

function fieldList(fields, style) {
  const pairs = Object.entries(fields).filter(([, text]) => text);
  return html("dl", { class: style }, pairs.map(([name, text]) =>
    html("div", { "data-field": name }, html("dt", {}, name), html("dd", { dir: "auto" }, text))));
}

function duration(seconds) {
  return seconds < 1 ? `${Math.round(seconds * 1000)} ms` : `${seconds.toFixed(1)} s`;
}

function counted(number, noun) {
  return `${number} ${noun}${number === 1 ? "" : "s"}`;
}
