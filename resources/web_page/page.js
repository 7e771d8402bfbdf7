// Shows the views and details that core/web_page writes. Text from the model only ever becomes a text node.
"use strict";

const model = JSON.parse(document.getElementById("model").textContent);
const [canvas, details, trail, search, stepper] =
  ["canvas", "details", "trail", "search", "stepper"].map(id => document.getElementById(id));
const mostListed = 200;
const mostInSummary = 5;
// In a notebook, the browser's history belongs to the notebook.
const ownsHistory = window.top === window;

const values = model.values.map(row => row && { name: row[0], type: model.types[row[1]], data: row[2], consumers: [] });
const nodes = model.nodes.map(row => row && {
  name: row[0],
  form: model.forms[row[1]],
  inputs: row[2].map(id => values[id]),
  outputs: row[3].map(id => values[id]),
  remarks: [],
});
const views = model.views;

for (const node of nodes.filter(Boolean)) {
  for (const value of new Set(node.inputs.filter(Boolean))) value.consumers.push(node);
  for (const value of node.outputs.filter(Boolean)) value.producer = node;
}
for (const [style, remarks] of [["problem", model.problems], ["pinned", model.notes]])
  for (const { message, node } of remarks) nodes[node]?.remarks.push({ style, message });
views.forEach((view, index) => {
  view.index = index;
  view.boxes.forEach((target, box) => {
    if (typeof target === "number") nodes[target].home ??= { view, box };
    for (const id of target?.values ?? []) values[id].home ??= { view, box };
    for (const inner of target?.views ?? []) views[inner].opener = { box, run: target.views };
  });
});

let shown = views[0];
let zoom = 1;

// Details

function element(tag, children, properties = {}) {
  const made = Object.assign(document.createElement(tag), properties);
  for (const child of [children].flat()) if (child) made.append(child);
  return made;
}

function link(label, follow) {
  return element("a", label, { href: "#", onclick: event => { event.preventDefault(); follow(); } });
}

function section(heading, items, line, most = mostListed) {
  if (items.length === 0) return [];
  const linesFrom = (first, count) => {
    const lines = items.slice(first, first + count).map((item, index) => element("p", line(item, first + index)));
    const rest = items.length - first - count;
    const more = element("p", link(`${rest} more…`, () => more.replaceWith(...linesFrom(first + count, mostListed))));
    return rest > 0 ? [...lines, more] : lines;
  };
  return [element("h2", heading), ...linesFrom(0, most)];
}

const small = words => element("small", words);
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const pairLine = ([name, value]) => [small(name + "  "), value];
const nodeLine = node => [link(node.name || node.form.op, () => goToNode(node)), node.name && small("  " + node.form.op)];
// A long shape may break after any of its dimensions.
const typeOf = value => value.type.split(/(?<=×)/).flatMap(part => [part, element("wbr")]);
const valueLine = value => [link(value.name || "(no name)", () => goToValue(value)), "\n", small(typeOf(value))];
const remarkLine = ({ message, node }) => nodes[node] ? link(message, () => goToNode(nodes[node])) : message;

function fillDetails(...parts) {
  details.replaceChildren(...parts.flat().filter(Boolean));
  details.scrollTop = 0;
}

function describeModel() {
  fillDetails(
    element("h1", model.title),
    element("p", small(`${counted(nodes.filter(Boolean).length, "node")}. Click a group to open it, or a node to see ` +
      `its details. This page holds ${model.holdsWeights ? "the" : "no"} weights.`)),
    section("Problems", model.problems, remarkLine),
    section("Notes", model.notes, remarkLine),
    section("Inputs", model.inputs.map(id => values[id]), valueLine, mostInSummary),
    section("Outputs", model.outputs.map(id => values[id]), valueLine, mostInSummary),
    section("Model", model.properties, pairLine));
}

function describeNode(node) {
  const slotLine = names => (value, slot) => [small(names[slot] + "  "), ...(value ? valueLine(value) : ["omitted"])];
  const inner = node.form.graphs.map(graph => views[model.viewOfGraph[graph]]).filter(Boolean);
  fillDetails(
    element("h1", node.form.op),
    element("p", node.name),
    node.remarks.map(({ style, message }) => element("p", message, { className: style })),
    section("Open", inner, view => link(view.title + " ›", () => openView(view))),
    section("Attributes", node.form.attributes, pairLine),
    section("Inputs", node.inputs, slotLine(node.form.inputs)),
    section("Outputs", node.outputs, slotLine(node.form.outputs)));
}

function downloadLink(value) {
  return element("a", "Save as .npy", {
    href: "data:application/octet-stream;base64," + value.data.npy,
    download: value.name.replace(/[^\w.-]+/g, "_") + ".npy",
  });
}

function describeValue(value) {
  const data = value.data ? [value.data.text, value.data.npy && downloadLink(value)].filter(Boolean) : [];
  if (value.data && data.length === 0) data.push(small("This page does not hold it."));
  fillDetails(
    element("h1", value.name),
    element("p", typeOf(value)),
    section("Data", data, line => line),
    section("Producer", value.producer ? [value.producer] : [], nodeLine),
    section("Consumers", value.consumers, nodeLine));
}

// The drawing

const picture = () => canvas.firstElementChild;
const boxAt = index => canvas.querySelector(`[data-box="${index}"]`);

function zoomTo(wanted, around = { x: canvas.clientWidth / 2, y: canvas.clientHeight / 2 }) {
  const area = picture().viewBox.baseVal;
  const factor = Math.min(Math.max(wanted, 0.02), 4) / zoom;
  const left = (canvas.scrollLeft + around.x) * factor - around.x;
  const top = (canvas.scrollTop + around.y) * factor - around.y;
  zoom *= factor;
  picture().setAttribute("width", area.width * zoom);
  picture().setAttribute("height", area.height * zoom);
  canvas.scrollTo(left, top);
}

function fittingZoom() {
  const area = picture().viewBox.baseVal;
  return Math.min(1, (canvas.offsetWidth - 2) / area.width, (canvas.offsetHeight - 2) / area.height);
}

function drawTrail() {
  const crumbs = [];
  for (let view = shown; view; view = views[view.parent]) {
    const title = view.index === 0 ? model.title : view.title;
    const [target, inner] = [view, crumbs[0]?.view];
    crumbs.unshift({ view, label: view === shown ? element("b", title) : link(title, () => leaveFor(target, inner)) });
  }
  trail.replaceChildren(...crumbs.flatMap(({ label }) => [" › ", label]).slice(1));
  const run = shown.opener?.run ?? [];
  stepper.hidden = run.length < 2;
  document.getElementById("previous").disabled = shown.index === run[0];
  document.getElementById("next").disabled = shown.index === run.at(-1);
}

function draw(view) {
  shown = view;
  canvas.innerHTML = model.pictures[view.picture];
  canvas.querySelectorAll(".name").forEach((text, index) => { text.textContent = view.names[index]; });
  for (const box of canvas.querySelectorAll("[data-box]")) {
    const target = view.boxes[box.dataset.box];
    if (target !== null) box.setAttribute("tabindex", 0);
    if (nodes[target]?.remarks.some(({ style }) => style === "problem")) box.classList.add("faulty");
  }
  // A long chain is scrolled, and not shrunk past reading. A little more is given up to see all of it.
  const [smallestLegible, smallestWhole] = [0.75, 0.55];
  zoomTo(fittingZoom() >= smallestWhole ? fittingZoom() : smallestLegible);
  canvas.scrollTo(0, 0);
  const first = canvas.querySelector(".block, .header")?.getBoundingClientRect();
  if (first) canvas.scrollBy(first.left + first.width / 2 - canvas.offsetLeft - canvas.clientWidth / 2, 0);
  drawTrail();
}

function openView(view) {
  if (view === shown) return;
  draw(view);
  if (ownsHistory) history.pushState(null, "", "#" + view.index);
}

function highlight(box, chosenValues) {
  for (const chosen of canvas.querySelectorAll(".chosen")) chosen.classList.remove("chosen");
  box?.classList.add("chosen");
  for (const wire of canvas.querySelectorAll("[data-wire]"))
    if (shown.wires[wire.dataset.wire].some(id => chosenValues.includes(values[id]))) wire.classList.add("chosen");
}

function reveal(home) {
  if (!home) return null;
  openView(home.view);
  const box = boxAt(home.box);
  const [inner, outer] = [box.getBoundingClientRect(), canvas.getBoundingClientRect()];
  // scrollIntoView would scroll a notebook too.
  if (inner.top < outer.top || inner.bottom > outer.bottom || inner.left < outer.left || inner.right > outer.right)
    canvas.scrollBy(inner.left + inner.width / 2 - outer.left - outer.width / 2,
      inner.top + Math.min(inner.height, outer.height) / 2 - outer.top - outer.height / 2);
  return box;
}

function leaveFor(outer, inner) {
  openView(outer);
  highlight(inner.opener && reveal({ view: outer, box: inner.opener.box }), []);
}

function selectNode(node, box) {
  highlight(box, [...node.inputs, ...node.outputs]);
  describeNode(node);
}

function goToNode(node) {
  // A constant is drawn inside its consumer.
  selectNode(node, reveal(node.home ?? node.outputs[0]?.consumers[0]?.home));
}

function goToValue(value) {
  const isInView = [...canvas.querySelectorAll("[data-wire]")]
    .some(wire => shown.wires[wire.dataset.wire].some(id => values[id] === value));
  const consumer = value.consumers.find(node => node.home?.view === shown) ?? value.consumers[0];
  highlight(isInView ? null : reveal(value.producer?.home ?? value.home ?? consumer?.home), [value]);
  describeValue(value);
}

function selectValues(ids, box) {
  const chosen = ids.map(id => values[id]);
  highlight(box, chosen);
  if (chosen.length === 1) describeValue(chosen[0]);
  else fillDetails(section(counted(chosen.length, "value"), chosen, valueLine));
}

function activate(clicked) {
  const box = clicked.closest("[data-box]");
  const wire = clicked.closest("[data-wire]");
  const target = box && shown.boxes[box.dataset.box];
  if (wire) {
    selectValues(shown.wires[wire.dataset.wire], null);
  } else if (typeof target === "number") {
    selectNode(nodes[target], box);
    const link = [...box.querySelectorAll(".link")].indexOf(clicked);
    if (link >= 0) openView(views[model.viewOfGraph[nodes[target].form.graphs[link]]]);
  } else if (target?.values) {
    selectValues(target.values, box);
  } else if (target?.views) {
    openView(views[target.views[0]]);
  } else {
    highlight(null, []);
    describeModel();
  }
}

function step(direction) {
  const run = shown.opener?.run ?? [];
  const neighbour = views[run[run.indexOf(shown.index) + direction]];
  if (neighbour) openView(neighbour);
}

// Searching

function find() {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  if (words.length === 0) return describeModel();
  const fits = text => words.every(word => text.toLowerCase().includes(word));
  const foundNodes = nodes.filter(node => node && fits(node.name + " " + node.form.op));
  const foundValues = values.filter(value => value && fits(value.name));
  fillDetails(
    foundNodes.length + foundValues.length === 0 && element("p", "No node or value has that in its name."),
    section(counted(foundNodes.length, "node"), foundNodes, nodeLine),
    section(counted(foundValues.length, "value"), foundValues, valueLine));
}

// Mouse and keys

let drag = null;
canvas.onpointerdown = event => {
  drag = event.pointerType === "mouse" && event.button === 0 ? { distance: 0 } : null;
};
canvas.onpointermove = event => {
  if (!drag || event.buttons !== 1) return;
  drag.distance += Math.abs(event.movementX) + Math.abs(event.movementY);
  canvas.scrollBy(-event.movementX, -event.movementY);
};
canvas.onclick = event => {
  // The second half of a double click would land in the group that the first has opened.
  if (!(drag?.distance > 4) && event.detail < 2) activate(event.target);
};
canvas.addEventListener("wheel", event => {
  if (!event.ctrlKey) return;
  event.preventDefault();
  const frame = canvas.getBoundingClientRect();
  zoomTo(zoom * Math.exp(-event.deltaY / 400), { x: event.clientX - frame.left, y: event.clientY - frame.top });
}, { passive: false });

search.oninput = search.onfocus = find;
search.onkeydown = event => {
  if (event.key === "Enter") {
    find();
    details.querySelector("a")?.click();
  }
};
document.onkeydown = event => {
  if (event.target === search || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "Enter" && canvas.contains(event.target)) activate(event.target);
  else if (event.key === "Backspace" && shown.parent >= 0) leaveFor(views[shown.parent], shown);
  else if (event.key === "," || event.key === ".") step(event.key === "," ? -1 : 1);
  else if (event.key === "/") search.focus();
  else return;
  event.preventDefault();
};

const zoomStep = 1.3;
document.getElementById("zoomIn").onclick = () => zoomTo(zoom * zoomStep);
document.getElementById("zoomOut").onclick = () => zoomTo(zoom / zoomStep);
document.getElementById("fit").onclick = () => zoomTo(fittingZoom());
document.getElementById("previous").onclick = () => step(-1);
document.getElementById("next").onclick = () => step(1);

const drawAddressed = () => draw(views[parseInt(location.hash.slice(1))] ?? views[0]);
window.onpopstate = drawAddressed;
drawAddressed();
describeModel();
