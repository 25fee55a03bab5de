// Source and destination, side by side.

const ABSENT = [205, 205, 205];
const WRONG = [198, 40, 40];
const DISTANCES = [[178, 223, 184], [255, 224, 138], [244, 160, 150]];
const HUES = {
  registers: "Each warp has a band of hues, and an element takes that of its first holder.",
  shared: "Each bank has a hue.",
  global: "Hue rises with the address.",
};

function legendOf(run, colouring) {
  const { source, destination, wrong } = run;
  const sentences = {
    holder: [...new Set([HUES[source.kind], HUES[destination.kind]])],
    slot: ["Hue rises with the number."],
    distance: ["Green stays in its thread, yellow in its warp; red goes through memory."],
  }[colouring];
  if (run.ctas > 1) sentences.push("Grey is only in other CTAs.");
  if (wrong.size) sentences.push(`The ${wrong.size} dark red are wrong.`);
  return sentences.join(" ");
}

/** A light colour; `hue` is in turns of the colour wheel. */
function pastel(hue, darker = false) {
  return [0, 1, 2].map((channel) => {
    const wave = Math.cos(2 * Math.PI * (hue + 0.55 - channel / 3));
    return 255 * (darker ? 0.72 + 0.24 * wave : 0.82 + 0.18 * wave);
  });
}

/** The elements a row: the last axis, unless that would make a sliver. */
function rowLength({ shape, elements }) {
  let length = shape.at(-1);
  for (let axis = shape.length - 2; axis > 0 && length < 16; axis--) length *= shape[axis];
  const fold = 2 ** Math.ceil(Math.log2(elements) / 2);
  if (length === elements && length > 16) return Math.max(fold, 16);
  return length > 512 || elements / length > 512 ? fold : length;
}

class TensorPanel {
  /** `onPoint(element, pin)` is told of the element under the mouse. */
  constructor(node, name, run, side, onPoint) {
    Object.assign(this, { run, side, columns: rowLength(run) });
    this.rows = Math.ceil(run.elements / this.columns);
    const fit = (room, count, most) => Math.max(1, Math.min(most, Math.floor(room / count)));
    this.cellWidth = fit(640, this.columns, 48);
    this.cellHeight = fit(512, this.rows, Math.min(Math.max(this.cellWidth, 8), 20));

    const folded = this.columns !== run.shape.at(-1) ? `, ${this.columns} a row` : "";
    const cta = run.ctas > 1 ? `, in CTA ${run.cta}` : "";
    const place = side.kind === "registers" ? "registers" : `${side.kind} memory`;
    node.previousElementSibling.textContent =
      `${name}: ${run.shape.join("x")} in ${place}${folded}${cta}`;

    this.canvas = make("canvas");
    this.marker = make("div", { className: "marker", hidden: true });
    node.replaceChildren(this.canvas, this.marker);
    this.canvas.onmousemove = (event) => onPoint(this.elementAt(event), false);
    this.canvas.onclick = (event) => onPoint(this.elementAt(event), true);
  }

  elementAt({ clientX, clientY }) {
    const box = this.canvas.getBoundingClientRect();
    const along = (share, count) => Math.max(0, Math.min(count - 1, Math.floor(share * count)));
    const row = along((clientY - box.top) / box.height, this.rows);
    const column = along((clientX - box.left) / box.width, this.columns);
    return Math.min(row * this.columns + column, this.run.elements - 1);
  }

  colourAt(position, colouring) {
    const { run, side } = this;
    const share = position / side.tags.length;
    if (colouring === "slot" || side.kind === "global") return pastel(0.8 * share);
    if (side.kind === "shared") return pastel(side.bankAt(position) / run.banks);
    const thread = side.threadAt(position);
    const lane = thread % run.lanes;
    let odd = false;
    for (let bits = lane; bits; bits &= bits - 1) odd = !odd;
    return pastel((Math.floor(thread / run.lanes) + (0.4 * lane) / run.lanes) / run.warps, odd);
  }

  /** `distances` overrides the colouring, and elements not in `lit` fade, if given. */
  paint(colouring, distances, lit) {
    const { run, side, columns, rows } = this;
    const image = new ImageData(columns, rows);
    for (let element = 0; element < run.elements; element++) {
      const position = side.firstPosition[element];
      const isWrong = side === run.destination && run.wrong.has(element);
      let colour = ABSENT;
      if (isWrong) colour = WRONG;
      else if (position >= 0 && distances) colour = DISTANCES[distances[element]];
      else if (position >= 0) colour = this.colourAt(position, colouring);
      image.data.set(colour, element * 4);
      image.data[element * 4 + 3] = !lit || lit[element] ? 255 : 45;
    }
    const pixels = make("canvas", { width: columns, height: rows });
    pixels.getContext("2d").putImageData(image, 0, 0);

    const [width, height] = [columns * this.cellWidth, rows * this.cellHeight];
    const scale = Math.ceil(devicePixelRatio);
    Object.assign(this.canvas, { width: width * scale, height: height * scale });
    this.canvas.style.width = `${width}px`;
    const context = this.canvas.getContext("2d");
    context.scale(scale, scale);
    context.imageSmoothingEnabled = false;
    context.drawImage(pixels, 0, 0, width, height);
    this.decorate(context, width, height);
  }

  decorate(context, width, height) {
    const { side, columns, cellWidth, cellHeight } = this;
    if (Math.min(cellWidth, cellHeight) < 6) return;
    context.fillStyle = "#fff8";
    for (let x = cellWidth; x < width; x += cellWidth) context.fillRect(x - 1, 0, 1, height);
    for (let y = cellHeight; y < height; y += cellHeight) context.fillRect(0, y - 1, width, 1);

    if (cellWidth < 20 || cellHeight < 12) return;
    Object.assign(context, { fillStyle: "#1b2230", font: "10px monospace", textAlign: "center" });
    side.firstPosition.forEach((position, element) => {
      if (position < 0) return;
      let label = String(side.kind === "registers" ? side.threadAt(position) : position);
      if (side.kind === "registers" && cellWidth >= 40) label += `:${side.registerAt(position)}`;
      const x = ((element % columns) + 0.5) * cellWidth;
      const y = (Math.floor(element / columns) + 0.5) * cellHeight + 3;
      context.fillText(label, x, y, cellWidth - 2);
    });
  }

  mark(element) {
    this.marker.hidden = false;
    const percent = (part, whole) => `${(100 * part) / whole}%`;
    Object.assign(this.marker.style, {
      left: percent(element % this.columns, this.columns),
      top: percent(Math.floor(element / this.columns), this.rows),
      width: percent(1, this.columns),
      height: percent(1, this.rows),
    });
  }
}

class TensorsView {
  /** `steps` is the StepsView, which shows the followed element too. */
  constructor(run, steps) {
    Object.assign(this, { run, steps, pinned: false, followed: -1, lit: null });
    const onPoint = (element, pin) => {
      if (pin) this.pinned = !this.pinned || element !== this.followed;
      if (pin || (!this.pinned && element !== this.followed)) this.follow(element);
    };
    this.panels = [
      new TensorPanel(byId("source"), "Source", run, run.source, onPoint),
      new TensorPanel(byId("destination"), "Destination", run, run.destination, onPoint),
    ];
    byId("colouring").onchange = () => this.paint();
    steps.onShow = (step) => this.light(step);
    byId("journey").replaceChildren("Hover on an element to follow it, and click to keep it.");
    this.paint();
    if (run.wrong.size) this.follow(run.wrong.keys().next().value);
  }

  paint() {
    const colouring = byId("colouring").value;
    const distances = colouring === "distance" ? (this.distances ??= this.run.distances()) : null;
    byId("legend").textContent = legendOf(this.run, colouring);
    for (const panel of this.panels) panel.paint(colouring, distances, this.lit);
  }

  /** Fades all but the elements that `step` carries. */
  light(step) {
    this.lit = step?.tags.length ? new Uint8Array(this.run.elements) : null;
    for (const tag of step?.tags ?? []) if (tag >= 0) this.lit[this.run.elementOf(tag)] = 1;
    this.paint();
  }

  follow(element) {
    const { run } = this;
    this.followed = element;
    for (const panel of this.panels) panel.mark(element);
    const place = (side) => {
      const [first, ...others] = side.positionsOf(element);
      if (first === undefined) return "another CTA";
      return side.describe(first) + (others.length ? ` (one of ${others.length + 1} replicas)` : "");
    };
    const route = `${run.nameElement(element)}: from ${place(run.source)} to ${place(run.destination)}`;
    const lines = [make("div", {}, route + (this.pinned ? " [kept]" : ""))];
    if (run.wrong.has(element)) {
      const at = run.wrong.get(element);
      const holder = run.elementOf(run.found[at]);
      const found = holder === element ? "another byte of it" : run.nameElement(holder);
      lines.push(make("div", { className: "bad" }, `But ${run.destination.describe(at)} gets ${found}`));
    }

    const journey = run.journeyOf(element);
    const stops = journey.slice(0, 40).map(({ number, at }) => {
      const step = run.steps[number];
      const thread = at % run.threads;
      const name = step.text.replace(/^.* = /, "").split(" ")[0];
      const where = step.positions.length ? ` at byte ${step.positions[at]}` : "";
      const onclick = () => this.steps.show(number, Math.floor(thread / run.lanes));
      return make("button", { onclick }, `${number} ${name}: thread ${thread}${where}`);
    });
    byId("journey").replaceChildren(...lines, ...stops);
    this.steps.follow(element, journey);
  }
}
