// Draws a graph as SVG. Names only ever go into textContent, so they stay text.

const HALF_HEIGHT = 18;
const LONGEST_LABEL = 18;

function svg(tag, attributes, parent, text) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  if (text !== undefined) element.textContent = text;
  parent.append(element);
  return element;
}

const labelOf = (node) => (node.name.length > LONGEST_LABEL ? node.name.slice(0, LONGEST_LABEL - 1) + "…" : node.name);
const halfWidth = (node) => Math.max(26, 4.4 * labelOf(node).length + 13);
const edgeKey = (from, to) => JSON.stringify([from, to]);

// Where a ray from a node's centre towards a point leaves its outline.
function rim(node, towards, gap) {
  const dx = towards.x - node.x, dy = towards.y - node.y;
  const reach = 1 / (((dx / (halfWidth(node) + gap)) ** 4 + (dy / (HALF_HEIGHT + gap)) ** 4) ** 0.25 || 1);
  return { x: node.x + dx * reach, y: node.y + dy * reach };
}

function route(from, to, bent) {
  if (from === to) {
    const top = from.y - HALF_HEIGHT, last = { x: from.x + 34, y: top - 44 }, end = { x: from.x + 11, y: top - 4 };
    const path = `M${from.x - 11},${top} C${from.x - 34},${top - 44} ${last.x},${last.y} ${end.x},${end.y}`;
    return { path, last, end, middle: { x: from.x, y: top - 34 } };
  }
  // Opposite edges bend to opposite sides.
  const dx = to.x - from.x, dy = to.y - from.y, bend = bent / (Math.hypot(dx, dy) || 1);
  const last = { x: from.x + dx / 2 + dy * bend, y: from.y + dy / 2 - dx * bend };
  const start = rim(from, last, 1), end = rim(to, last, 5), t = bent ? 0.4 : 0.42;
  const along = (axis) => (1 - t) ** 2 * start[axis] + 2 * t * (1 - t) * last[axis] + t ** 2 * end[axis];
  const path = `M${start.x},${start.y} Q${last.x},${last.y} ${end.x},${end.y}`;
  return { path, last, end, middle: { x: along("x"), y: along("y") } };
}

const HEADS = {
  arrow: "M2,0 L-12,-6.5 L-12,6.5 Z",
  bar: "M1,-9 L1,9 L-2.5,9 L-2.5,-9 Z",
  diamond: "M2,0 L-4,-5 L-10,0 L-4,5 Z",
  none: "",
};

function drawEdge(layer, edge, from, to, bent, look, selected) {
  const { path, last, end, middle } = route(from, to, bent);
  const group = svg("g", { class: `edge${selected ? " selected" : ""}`, "data-from": edge.from, "data-to": edge.to }, layer);
  group.style.color = look.colour;
  svg("title", {}, group, edge.title ?? `${edge.from} → ${edge.to}`);
  svg("path", { class: "halo", d: path }, group);
  svg("path", { class: edge.unknown ? "line dashed" : "line", d: path }, group);
  const angle = (Math.atan2(end.y - last.y, end.x - last.x) * 180) / Math.PI;
  svg("path", { class: "head", d: HEADS[look.head], transform: `translate(${end.x},${end.y}) rotate(${angle})` }, group);
  const label = edge.label ?? (edge.unknown ? "?" : "");
  const width = label ? 8 * label.length + 12 : 2;
  svg("rect", { class: label ? "tag" : "tag empty", x: middle.x - width / 2, y: middle.y - 10, width, height: 20, rx: 10 }, group);
  if (label) svg("text", { x: middle.x, y: middle.y }, group, label);
}

function drawNode(layer, node, selected) {
  const classes = `node${node.on ? " on" : ""}${selected ? " selected" : ""}`;
  const group = svg("g", { class: classes, "data-name": node.name, transform: `translate(${node.x},${node.y})` }, layer);
  const half = halfWidth(node);
  svg("title", {}, group, node.title ?? node.name);
  svg("rect", { x: -half, y: -HALF_HEIGHT, width: 2 * half, height: 2 * HALF_HEIGHT, rx: 14 }, group);
  svg("text", {}, group, labelOf(node));
  if (node.badge) {
    const badge = svg("g", { class: "badge", transform: `translate(0,${-HALF_HEIGHT - 2})` }, group);
    const width = 7 * node.badge.length + 12;
    svg("rect", { x: -width / 2, y: -9, width, height: 17, rx: 8 }, badge);
    svg("text", {}, badge, node.badge);
  }
  return group;
}

// Whether a straight edge would run behind another node, and so seem to start there.
function isBlocked(from, to, nodes) {
  const dx = to.x - from.x, dy = to.y - from.y, length = Math.hypot(dx, dy);
  return nodes.some((node) => {
    const x = node.x - from.x, y = node.y - from.y, along = (x * dx + y * dy) / length;
    return along > 30 && along < length - 30 && Math.abs(x * dy - y * dx) / length < HALF_HEIGHT;
  });
}

function drawGraph(layer, graph, looks, selection) {
  layer.replaceChildren();
  const nodes = new Map(graph.nodes.map((node) => [node.name, node]));
  const pairs = new Set(graph.edges.map((edge) => edgeKey(edge.from, edge.to)));
  // Unknown edges come last, so that they lie on top.
  for (const edge of [...graph.edges].sort((a, b) => !!a.unknown - !!b.unknown)) {
    const selected = selection?.from === edge.from && selection?.to === edge.to;
    const look = looks[edge.look ?? (edge.unknown ? "unknown" : edge.sign)];
    const from = nodes.get(edge.from), to = nodes.get(edge.to);
    const bent = isBlocked(from, to, graph.nodes) ? 80 : pairs.has(edgeKey(edge.to, edge.from)) ? 44 : 0;
    drawEdge(layer, edge, from, to, bent, look, selected);
  }
  for (const node of graph.nodes) drawNode(layer, node, selection?.name === node.name);
}

// One node in the middle, and those that it touches on rings around it.
function neighbourhood(graph, name) {
  const edges = graph.edges.filter((edge) => edge.from === name || edge.to === name);
  const near = new Set(edges.flatMap((edge) => [edge.from, edge.to]));
  const ring = graph.nodes.filter((node) => near.has(node.name) && node.name !== name);
  const radius = Math.max(130, 9 * ring.length);
  const nodes = ring.map((node, at) => {
    const angle = (2 * Math.PI * (at + 0.3)) / ring.length, far = radius * (ring.length > 14 && at % 2 ? 1.3 : 1);
    return { ...node, x: 1.6 * far * Math.cos(angle), y: far * Math.sin(angle) };
  });
  return { nodes: [...nodes, { ...graph.nodes.find((node) => node.name === name), x: 0, y: 0 }], edges };
}
