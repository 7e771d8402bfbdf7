// Lays out the boxes and wires of a drawing's JSON with dagre, the algorithm that Netron uses.
const dagre = require("@dagrejs/dagre");
const drawing = JSON.parse(require("fs").readFileSync(process.argv[2], "utf8"));
const graph = new dagre.graphlib.Graph().setGraph({ nodesep: 20, ranksep: 20 });
drawing.nodes.forEach(({ width, height }, index) => graph.setNode(String(index), { width, height }));
drawing.edges.forEach(({ from, to }) => graph.setEdge(String(from), String(to), {}));
dagre.layout(graph);
