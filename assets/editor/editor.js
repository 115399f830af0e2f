// The network drawing. Each gesture is numbered and resent until Python has acknowledged it, and the
// drawing is always Python's graph plus the gestures still on their way, so no rerun can lose or undo one.

function withGesture(graph, gesture) {
  const { nodes, edges } = graph, { kind, name, from, to } = gesture;
  const others = edges.filter((edge) => edge.from !== from || edge.to !== to);
  const has = (wanted) => nodes.some((node) => node.name === wanted);
  const renamed = (old) => (old === name ? to : old);
  if (kind === "add" && !has(name)) return { nodes: [...nodes, { name, x: gesture.x, y: gesture.y }], edges };
  if (kind === "move") return { nodes: nodes.map((n) => (n.name === name ? { ...n, x: gesture.x, y: gesture.y } : n)), edges };
  if (kind === "remove") {
    return { nodes: nodes.filter((n) => n.name !== name), edges: edges.filter((e) => e.from !== name && e.to !== name) };
  }
  if (kind === "rename" && !has(to)) {
    return {
      nodes: nodes.map((node) => ({ ...node, name: renamed(node.name) })),
      edges: edges.map((edge) => ({ ...edge, from: renamed(edge.from), to: renamed(edge.to) })),
    };
  }
  if (kind === "edge" && has(from) && has(to)) {
    return { nodes, edges: gesture.sign || gesture.unknown ? [...others, gesture] : others };
  }
  return graph;
}

class Editor {
  constructor(root) {
    this.root = root;
    this.client = Math.random().toString(36).slice(2);
    this.count = 0;
    this.pending = [];
    this.selection = null;
    this.pointers = new Map();
    this.view = null; // Null follows the graph; a zoom, pan or edit pins it.
    this.canvas = root.querySelector("svg");
    [this.layer, this.ghost] = this.canvas.querySelectorAll("g");
    this.part = (name) => root.querySelector(`[data-part="${name}"]`);
    this.listen();
  }

  receive(data, send) {
    const before = this.data;
    Object.assign(this, { data, send });
    if (data.done?.client === this.client) this.pending = this.pending.filter((g) => g.number > data.done.number);
    if (before && !before.restored && data.restored && this.pending.length) this.transmit();
    if (before?.epoch !== data.epoch || (this.refit && !this.pending.length)) this.view = this.refit = null;
    this.root.dataset.mode = data.mode;
    this.root.dataset.signed = data.signed;
    this.canvas.style.height = `${data.height}px`;
    this.part("add").textContent = `+ ${data.signed ? "Gene" : "Variable"}`;
    this.render();
  }

  transmit() {
    this.send("gestures", { client: this.client, session: this.data.session, list: this.pending });
  }

  act(gesture) {
    if (this.editable && !this.part("around").value) this.view ??= this.shown;
    this.pending = [...this.pending, { ...gesture, number: ++this.count }];
    this.transmit();
    this.render();
  }

  get editable() {
    return this.data.mode === "edit";
  }

  node(name) {
    return this.graph.nodes.find((node) => node.name === name);
  }

  edge(pair) {
    return this.graph.edges.find((edge) => edge.from === pair?.from && edge.to === pair?.to);
  }

  render() {
    this.graph = this.pending.reduce(withGesture, this.data.graph);
    this.root.dataset.pending = this.pending.length;
    if (!this.node(this.selection?.name) && !this.edge(this.selection)) this.selection = null;
    this.renderBar();
    const around = this.part("around").value;
    this.drawn = around ? neighbourhood(this.graph, around) : this.graph;
    // Replacing the element under a finger would end its drag.
    if (!this.pointers.size) drawGraph(this.layer, this.drawn, this.data.looks, this.selection);
    this.frame();
  }

  renderBar() {
    const edge = this.edge(this.selection), name = this.selection?.name, around = this.part("around");
    this.root.dataset.selected = edge ? "edge" : name === undefined ? "nothing" : "node";
    if (this.named !== name) this.part("name").value = (this.named = name) ?? "";
    if (edge) {
      this.part("pair").textContent = `${edge.from} → ${edge.to}`;
      const states = { activates: !edge.unknown && edge.sign === 1, inhibits: !edge.unknown && edge.sign === -1, unknown: !!edge.unknown };
      for (const [part, pressed] of Object.entries(states)) this.part(part).setAttribute("aria-pressed", pressed);
      this.part("supposed").hidden = !edge.unknown;
      this.part("supposed").value = String(edge.sign);
    }
    const names = this.graph.nodes.map((node) => node.name).sort((a, b) => a.localeCompare(b));
    if (this.listed !== JSON.stringify(names)) {
      const kept = names.includes(around.value) ? around.value : "";
      around.replaceChildren(new Option("Show all", ""), ...names.map((each) => new Option(`Around ${each}`, each)));
      [around.value, around.hidden, this.listed] = [kept, names.length < 9 && !kept, JSON.stringify(names)];
    }
    this.part("empty").hidden = names.length > 0;
  }

  frame() {
    const { width, height } = this.canvas.getBoundingClientRect(), nodes = this.drawn.nodes;
    if (!width) return;
    const span = (values) => (nodes.length ? [Math.min(...values), Math.max(...values)] : [0, 0]);
    const [left, right] = span(nodes.flatMap((node) => [node.x - halfWidth(node), node.x + halfWidth(node)]));
    const [top, bottom] = span(nodes.map((node) => node.y));
    const scale = Math.min(1.25, width / (right - left + 40), height / (bottom - top + 120));
    const { x, y, zoom } = (this.shown = this.view ?? { x: (left + right) / 2, y: (top + bottom) / 2 - 12, zoom: scale });
    this.canvas.setAttribute("viewBox", `${x - width / zoom / 2} ${y - height / zoom / 2} ${width / zoom} ${height / zoom}`);
  }

  zoom(factor, at = this.shown) {
    const { x, y, zoom } = this.shown, next = Math.min(4, Math.max(0.05, zoom * factor));
    this.view = { x: at.x + ((x - at.x) * zoom) / next, y: at.y + ((y - at.y) * zoom) / next, zoom: next };
    this.frame();
  }

  point(event) {
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(this.canvas.getScreenCTM().inverse());
    return { x: Math.round(x), y: Math.round(y) };
  }

  nodeAt({ x, y }) {
    return this.drawn.nodes.findLast((n) => Math.abs(n.x - x) <= halfWidth(n) + 4 && Math.abs(n.y - y) <= HALF_HEIGHT + 4);
  }

  add(at) {
    let number = this.graph.nodes.length + 1;
    const prefix = this.data.signed ? "G" : "X";
    while (this.node(prefix + number)) number++;
    this.part("around").value = "";
    this.selection = { name: prefix + number };
    this.act({ kind: "add", name: prefix + number, ...at });
    this.part("name").focus({ preventScroll: true });
    this.part("name").select();
  }

  freeSpot() {
    for (let turn = 0; ; turn++) {
      const far = 55 * Math.sqrt(turn), angle = 2.4 * turn;
      const spot = { x: Math.round(this.shown.x + 1.5 * far * Math.cos(angle)), y: Math.round(this.shown.y + far * Math.sin(angle)) };
      if (this.graph.nodes.every((node) => Math.hypot(node.x - spot.x, node.y - spot.y) > 120)) return spot;
    }
  }

  rename() {
    const name = this.selection?.name, to = this.part("name").value.trim();
    if (name === undefined || !to || to === name) return;
    if (this.node(to)) this.part("name").value = name;
    else this.selection = { name: to };
    this.act({ kind: "rename", name, to });
  }

  connect(from, to) {
    this.selection = { from, to };
    if (this.edge(this.selection)) this.render();
    else this.setEdge(1, false);
  }

  setEdge(sign, unknown) {
    this.act({ kind: "edge", from: this.selection.from, to: this.selection.to, sign, unknown });
  }

  remove() {
    if (this.edge(this.selection)) this.setEdge(0, false);
    else if (this.selection) this.act({ kind: "remove", name: this.selection.name });
  }

  press(event) {
    if (event.button) return;
    this.canvas.focus({ preventScroll: true });
    const at = this.point(event);
    this.pointers.set(event.pointerId, event);
    this.canvas.setPointerCapture(event.pointerId);
    const edge = event.target.closest(".edge")?.dataset;
    this.drag = this.pointers.size > 1 ? null : { start: event, at, node: this.nodeAt(at), edge: edge && { ...edge } };
  }

  move(event) {
    const before = this.pointers.get(event.pointerId), drag = this.drag;
    if (!before) return;
    const apart = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
    this.pointers.set(event.pointerId, event);
    const other = [...this.pointers.values()].find((pointer) => pointer !== event);
    if (other) return this.zoom(apart(event, other) / (apart(before, other) || 1), this.point(other));
    if (!drag || !(drag.moved ||= apart(event, drag.start) > 5)) return;
    const at = this.point(event);
    if (!drag.node || !this.editable) {
      this.view = { ...this.shown, x: this.shown.x + drag.at.x - at.x, y: this.shown.y + drag.at.y - at.y };
      return this.frame();
    }
    const over = this.nodeAt(at), own = over?.name === drag.node.name;
    drag.left ||= !own;
    drag.target = own ? drag.left && drag.node : over;
    drag.spot = { x: drag.node.x + at.x - drag.at.x, y: drag.node.y + at.y - drag.at.y };
    this.ghost.replaceChildren();
    if (drag.target) drawEdge(this.ghost, {}, drag.node, drag.target, 0, this.data.looks[1], true);
    else {
      svg("path", { class: "trail", d: `M${drag.node.x},${drag.node.y} L${at.x},${at.y}` }, this.ghost);
      drawNode(this.ghost, { ...drag.node, ...drag.spot }, false);
    }
  }

  release(event) {
    if (!this.pointers.delete(event.pointerId)) return;
    const drag = event.type === "pointerup" && this.drag;
    this.drag = null;
    this.ghost.replaceChildren();
    if (drag?.target) this.connect(drag.node.name, drag.target.name);
    else if (drag?.spot && !this.part("around").value) this.act({ kind: "move", name: drag.node.name, ...drag.spot });
    else if (drag && !drag.moved) this.tap(drag, event.timeStamp);
    else this.render();
  }

  tap({ node, edge, at }, time) {
    const last = this.lastTap, twice = last && time - last.time < 450 && Math.hypot(at.x - last.x, at.y - last.y) < 20;
    this.lastTap = twice ? null : { ...at, time };
    if (this.data.mode === "poke" && node) return this.act({ kind: "tap", name: node.name });
    if (!this.editable) return this.render();
    if (twice && !node && !edge) return this.add(at);
    this.selection = node ? { name: node.name } : edge;
    this.render();
    if (twice && node) this.part("name").select();
  }

  key(event) {
    event.stopPropagation(); // Streamlit cannot see that a field in a shadow root is being typed in.
    if (event.target === this.part("name") && event.key === "Enter") this.canvas.focus({ preventScroll: true });
    if (event.target !== this.canvas || !this.editable) return;
    const letter = event.ctrlKey || event.metaKey ? event.key.toLowerCase() : "";
    if (event.key === "Delete" || event.key === "Backspace") this.remove();
    else if (letter === "z" || letter === "y") this.act({ kind: letter === "y" || event.shiftKey ? "redo" : "undo" });
    else return;
    event.preventDefault();
  }

  listen() {
    const unpin = () => ((this.view = null), this.render());
    const clicks = {
      add: () => this.add(this.freeSpot()),
      undo: () => this.act({ kind: "undo" }),
      redo: () => this.act({ kind: "redo" }),
      arrange: () => ((this.refit = true), this.act({ kind: "arrange" })),
      loop: () => this.connect(this.selection.name, this.selection.name),
      activates: () => this.setEdge(1, false),
      inhibits: () => this.setEdge(-1, false),
      unknown: () => this.setEdge(this.edge(this.selection).sign ?? 1, true),
      remove: () => this.remove(),
      closer: () => this.zoom(1.4),
      farther: () => this.zoom(1 / 1.4),
      fit: unpin,
    };
    for (const [part, handler] of Object.entries(clicks)) this.part(part).onclick = handler;
    this.part("around").onchange = unpin;
    this.part("name").onblur = () => this.rename();
    this.part("supposed").onchange = (event) => this.setEdge(JSON.parse(event.target.value), true);
    this.root.onkeydown = (event) => this.key(event);
    this.canvas.onmousedown = this.canvas.ontouchend = (event) => event.preventDefault();
    this.canvas.onpointerdown = (event) => this.press(event);
    this.canvas.onpointermove = (event) => this.move(event);
    this.canvas.onpointerup = this.canvas.onpointercancel = (event) => this.release(event);
    this.canvas.onwheel = (event) => {
      // The wheel scrolls the page until the drawing has been clicked.
      if (!event.ctrlKey && !this.canvas.matches(":focus")) return;
      event.preventDefault();
      this.zoom(Math.exp(-event.deltaY / 400), this.point(event));
    };
    new ResizeObserver(() => this.drawn && this.frame()).observe(this.canvas);
  }
}

export default function ({ parentElement, data, setStateValue }) {
  const root = parentElement.querySelector(".editor");
  (root.editor ??= new Editor(root)).receive(data, setStateValue);
}
