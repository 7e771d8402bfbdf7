// Checks and judges picks as core/teaching/goal.cpp does. Nodes are known by their position.

const missingFor = ({ nodes }, picks, node) =>
  nodes[node].parents.filter(parent => nodes[parent].isPicked && !picks.includes(parent));

const isFinished = ({ nodes }, picks) => nodes.filter(node => node.isPicked).length === picks.length;

function whyNotNext(exercise, picks, node) {
  const { nodes } = exercise;
  if (!nodes[node].isPicked) return "That node is not part of this order.";
  if (picks.includes(node)) return `${nodes[node].name} has run already.`;
  const [missing] = missingFor(exercise, picks, node);
  return missing === undefined ? "" : `${nodes[node].name} cannot run yet: it waits for ${nodes[missing].name}.`;
}

// The bytes that are alive while each node runs. A constant runs just before its first consumer.
function memoryOf({ nodes, values }, picks) {
  const readers = Object.fromEntries(Object.entries(values).map(([slot, value]) => [slot, value.readers]));
  let alive = 0;
  return [...new Set(picks.flatMap(pick => [...nodes[pick].parents, pick]))].map(node => {
    const during = alive + nodes[node].allocates;
    alive = during - nodes[node].drops;
    for (const slot of nodes[node].reads) if (--readers[slot] === 0) alive -= values[slot].bytes;
    return [node, during];
  });
}

// Of the workers that can start it first, each node takes the one that has been free for the shortest time.
function tasksOf({ nodes, workers }, picks) {
  const freeAt = Array(workers).fill(0);
  const ends = [];
  return picks.filter(node => nodes[node].duration > 0).map(node => {
    const start = Math.max(Math.min(...freeAt), ...nodes[node].parents.map(parent => ends[parent] ?? 0));
    const worker = freeAt.indexOf(Math.max(...freeAt.filter(time => time <= start)));
    ends[node] = freeAt[worker] = start + nodes[node].duration;
    return { node, worker, start, end: ends[node] };
  });
}

// The first wrong pick of a finished order, or nothing.
function faultOf(exercise, picks) {
  const { nodes, expected, before, peak, makespan } = exercise;
  const nameOf = node => nodes[node].name;
  for (const [index, pick] of picks.entries()) {
    const [wanted, reason] = expected[index] ?? [pick];
    const said = `Pick ${index + 1} was ${nameOf(pick)}`;
    if (wanted !== pick) return `${said}, where this order takes ${nameOf(wanted)}. ${reason}`;
    const pair = before.find(([first, second]) => second === pick && picks.indexOf(first) > index);
    if (pair) return `${said}, but ${nameOf(pair[0])} was to run before it.`;
  }
  const over = memoryOf(exercise, picks).find(([, bytes]) => peak !== null && bytes > peak);
  if (over) return `While ${nameOf(over[0])} runs, ${over[1]} bytes are alive, and the goal is ${peak}.`;
  const late = tasksOf(exercise, picks).find(task => makespan !== null && task.start + nodes[task.node].remaining > makespan);
  return late ? `${nameOf(late.node)} starts at time ${late.start}, too late for the chain of ` +
    `${nodes[late.node].remaining} that it begins.` : "";
}
