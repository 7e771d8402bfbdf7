const $ = selector => document.querySelector(selector);
const add = (parent, properties) => parent.appendChild(Object.assign(document.createElement("div"), properties));
const mark = (parent, index) => [...parent.children].forEach((child, at) => child.className = at === index ? "current" : "");
const stateNames = ["waiting", "ready", "running", "done"];
const slider = $("#frame");
const allPicks = data.pages.map(() => []);
let step = 0;
let player = 0;
let hasUnsavedPicks = false;

document.title = data.title;
$("#graph").src = data.picture;
$("#sheet").style.cssText = `width: ${data.width}px; height: ${data.height}px`;
onresize = () => {
  const { clientWidth, clientHeight } = $("#stage");
  $("#sheet").style.zoom = Math.max(1, Math.min(1.7, 0.92 * clientWidth / data.width, 0.98 * clientHeight / data.height));
};
onresize();
$("#saving").hidden = !data.pages.some(page => page.exercise);
$("#previousPage").hidden = $("#nextPage").hidden = data.pages.length === 1;
const boxes = data.boxes.map(([x, y, width, height, name], index) => add($("#sheet"), {
  title: name,
  style: `left: ${x}px; top: ${y}px; width: ${width}px; height: ${height}px`,
  onclick: () => pick(index),
  onkeydown: event => event.key === "Enter" && pick(index),
}));

function setBox(index, state, label) {
  boxes[index].className = "box " + (state ?? "");
  boxes[index].dataset.label = label;
}

function say(sentence, isWrong = false) {
  $("#sentence").textContent = sentence;
  $("#sentence").className = isWrong ? "wrong" : "";
}

function showBars(bytes) {
  const peak = Math.max(1, ...bytes);
  $("#plot").replaceChildren();
  $("#plot").hidden = bytes.length === 0;
  bytes.forEach(amount => add($("#plot"), { style: `height: ${100 * amount / peak}%` }));
}

function setPlaying(playing) {
  clearInterval(player);
  player = playing ? setInterval(() => showFrame(slider.valueAsNumber + 1), 1200) : 0;
  $("#play").textContent = playing ? "Pause" : "Play";
}

function showFrame(index) {
  const { frames, sort } = data.pages[step];
  slider.value = index;
  const frame = frames[slider.valueAsNumber];
  const usualLabels = frame.searching ? ["", "on the stack", "here", "✓"] : ["", "ready", "running", "✓"];
  say(frame.sentence);
  $("#memory").textContent = frame.memory;
  $("#held").textContent = sort ? frame.held.join("\n") : "";
  mark($("#code"), frame.line);
  mark($("#plot"), frame.step);
  [...frame.states].forEach((state, at) => setBox(at, stateNames[state], frame.labels[at] ?? usualLabels[state] ?? ""));
  [...document.querySelectorAll(".running")].pop()?.scrollIntoView({ block: "nearest", inline: "nearest" });
  if (slider.value === slider.max) setPlaying(false);
}

function showPicks() {
  const { exercise } = data.pages[step];
  const picks = allPicks[step];
  const hints = exercise.hints && $("#hints").checked;
  const timed = exercise.makespan !== null;
  boxes.forEach((box, at) => setBox(at, null, ""));
  exercise.nodes.forEach((node, position) => {
    if (!node.isPicked) return;
    const missing = missingFor(exercise, picks, position).length;
    const takes = timed ? ` takes ${node.duration}` : "";
    if (picks.includes(position)) setBox(node.box, "done", `✓ ${picks.indexOf(position) + 1}`);
    else if (hints) setBox(node.box, missing ? "waiting" : "ready", (missing ? `misses ${missing}` : "ready") + (timed ? "," : "") + takes);
    else setBox(node.box, null, takes);
  });
  const fault = isFinished(exercise, picks) ? faultOf(exercise, picks) : null;
  say(fault === null ? `${exercise.goal} Click the node that is to run next.` : fault || "Well done. That meets the goal.", !!fault);
  const bytes = exercise.peak === null ? [] : memoryOf(exercise, picks).map(([, amount]) => amount);
  showBars(bytes);
  $("#memory").textContent = bytes.length ? `Peak so far: ${Math.max(...bytes)} bytes.` : "";
  $("#held").textContent = timed
    ? tasksOf(exercise, picks).map(task => `${exercise.nodes[task.node].name}: worker ${task.worker + 1}, ${task.start} to ${task.end}`).join("\n")
    : picks.map(node => exercise.nodes[node].name).join(", ");
}

function pick(box) {
  const { exercise } = data.pages[step];
  const node = exercise?.nodes.findIndex(candidate => candidate.box === box) ?? -1;
  if (node < 0) return;
  const obstacle = whyNotNext(exercise, allPicks[step], node);
  if (obstacle) return say(obstacle, true);
  allPicks[step].push(node);
  hasUnsavedPicks = true;
  showPicks();
}

function showPage(index) {
  step = Math.min(Math.max(index, 0), data.pages.length - 1);
  const { text, exercise, frames, start, chart, sort } = data.pages[step];
  setPlaying(false);
  $("h1").textContent = data.title + (data.pages.length > 1 ? ` · ${step + 1} of ${data.pages.length}` : "");
  $("#text").textContent = text;
  $("#previousPage").disabled = step === 0;
  $("#nextPage").disabled = step === data.pages.length - 1;
  $("#playing").hidden = !!exercise;
  $("#picking").hidden = !exercise;
  $("#hinting").hidden = !exercise?.hints;
  $("#sheet").className = exercise ? "picking" : "";
  boxes.forEach(box => box.tabIndex = exercise ? 0 : -1);
  $("#chart").hidden = !chart;
  if (chart) $("#chart").src = chart;
  $("h2").textContent = exercise ? "Your order" : sort?.container ?? "";
  $("#code").replaceChildren();
  sort?.code.forEach(line => add($("#code"), { textContent: line }));
  showBars(sort?.bytes ?? []);
  if (exercise) return showPicks();
  slider.max = frames.length - 1;
  showFrame(start);
}

function saveAnswers() {
  const student = $("#student").value.trim();
  if (!student) return $("#student").focus(), say("Type your name first.", true);
  const answers = data.pages.flatMap(({ exercise }, index) =>
    allPicks[index].length ? [{ step: index + 1, order: allPicks[index].map(node => exercise.nodes[node].address) }] : []);
  const content = JSON.stringify({ answer_version: data.answerVersion, lesson: data.title, student, answers }, null, 2);
  const href = "data:application/json;charset=utf-8," + encodeURIComponent(content);
  Object.assign($("#download"), { href, download: `${student} answers.json` }).click();
  hasUnsavedPicks = false;
}

const stepBy = frames => { setPlaying(false); showFrame(slider.valueAsNumber + frames); };
$("#back").onclick = () => stepBy(-1);
$("#next").onclick = () => stepBy(1);
$("#play").onclick = () => { if (slider.value === slider.max) showFrame(0); setPlaying(!player); };
slider.oninput = () => stepBy(0);
$("#previousPage").onclick = () => showPage(step - 1);
$("#nextPage").onclick = () => showPage(step + 1);
$("#undo").onclick = () => { allPicks[step].pop(); showPicks(); };
$("#restart").onclick = () => { allPicks[step] = []; showPicks(); };
$("#hints").onchange = showPicks;
$("#save").onclick = saveAnswers;
onbeforeunload = event => { if (hasUnsavedPicks) event.preventDefault(); };
onkeydown = event => {
  const frames = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  const pages = { PageUp: -1, PageDown: 1 }[event.key];
  if (pages) showPage(step + pages);
  else if (frames && event.target.tagName !== "INPUT" && !data.pages[step].exercise) stepBy(frames);
  else return;
  event.preventDefault();
};
showPage(0);
