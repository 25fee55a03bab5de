// The data of one simulated run, as tools/Page.cpp writes it.
//
// A tag is the number of a byte of the tensor in row-major order, or -1 for none.

const byId = (id) => document.getElementById(id);

/** Strings among `children` become text nodes, and so are never read as markup. */
function make(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

const plural = (count, noun) => (count === 1 ? noun : `${noun}s`);

/** A table is given by its values, or by its first entry and each index bit's XOR. */
function expand(table) {
  if (!table) return new Int32Array(0);
  if (table.values) return Int32Array.from(table.values);
  const [first, ...terms] = table.affine;
  const values = new Int32Array(2 ** terms.length);
  values[0] = first;
  terms.forEach((term, bit) => {
    for (let i = 0, half = 2 ** bit; i < half; i++) values[half + i] = values[i] ^ term;
  });
  return values;
}

/** The source or the destination. A position is an index into its tags. */
class Side {
  constructor(run, { kind, tags }) {
    this.run = run;
    this.kind = kind;
    this.tags = expand(tags);
    this.firstPosition = new Int32Array(run.elements).fill(-1);
    for (let at = this.tags.length - 1; at >= 0; at--) {
      const element = run.elementStarting(this.tags[at]);
      if (element >= 0) this.firstPosition[element] = at;
    }
  }

  threadAt(position) {
    return (position >> 2) % this.run.threads;
  }

  registerAt(position) {
    const word = Math.floor(position / 4 / this.run.threads);
    return Math.floor((word * 4 + (position % 4)) / this.run.elementBytes);
  }

  bankAt(position) {
    return Math.floor(position / this.run.bankBytes) % this.run.banks;
  }

  /** Every replica of `element`. */
  positionsOf(element) {
    const tag = element * this.run.elementBytes;
    const found = [];
    for (let at = -1; (at = this.tags.indexOf(tag, at + 1)) >= 0; ) found.push(at);
    return found;
  }

  describe(position) {
    if (this.kind === "registers") {
      return `${this.run.nameThread(this.threadAt(position))}, register ${this.registerAt(position)}`;
    }
    return `byte ${position}` + (this.kind === "shared" ? `, bank ${this.bankAt(position)}` : "");
  }
}

class Run {
  constructor(data) {
    Object.assign(this, data);
    this.elements = this.shape.reduce((a, b) => a * b, 1);
    this.warps = Math.ceil(this.threads / this.lanes);
    this.steps = data.steps.map((step) => ({
      ...step,
      tags: expand(step.tags),
      positions: expand(step.positions),
    }));
    // A load or a store uses one form of access, and that decides how many banks it sees.
    this.banks = data.steps.find((step) => step.banks)?.banks.count;
    if (!data.source) return;
    this.source = new Side(this, data.source);
    this.destination = new Side(this, data.destination);

    /** For each element that does not arrive, a position that lacks it. */
    this.wrong = new Map();
    this.found = expand(data.found);
    this.found.forEach((tag, at) => {
      const wanted = this.destination.tags[at];
      if (wanted >= 0 && tag !== wanted) this.wrong.set(this.elementOf(wanted), at);
    });
  }

  elementOf(tag) {
    return tag < 0 ? -1 : Math.floor(tag / this.elementBytes);
  }

  /** The element whose first byte `tag` is, or -1. */
  elementStarting(tag) {
    return tag >= 0 && tag % this.elementBytes === 0 ? tag / this.elementBytes : -1;
  }

  nameElement(element) {
    if (element < 0) return "no element";
    const point = [];
    for (const size of [...this.shape].reverse()) {
      point.unshift(element % size);
      element = Math.floor(element / size);
    }
    return `(${point.join(", ")})`;
  }

  nameThread(thread) {
    return `warp ${Math.floor(thread / this.lanes)}, lane ${thread % this.lanes}`;
  }

  /** The steps that carry `element`, each with an index into its tags. */
  journeyOf(element) {
    const tag = element * this.elementBytes;
    return this.steps
      .map((step, number) => ({ number, at: step.tags.indexOf(tag) }))
      .filter(({ at }) => at >= 0);
  }

  /** For each element, 0 if it stays in its thread, 1 in its warp, and otherwise 2. */
  distances() {
    const { source, destination } = this;
    const distances = new Uint8Array(this.elements).fill(2);
    if (source.kind !== "registers" || destination.kind !== "registers") return distances;
    const inThread = new Set();
    const inWarp = new Set();
    const forEachElement = (side, visit) =>
      side.tags.forEach((tag, at) => {
        const element = this.elementStarting(tag);
        if (element < 0) return;
        const key = element * this.threads + side.threadAt(at);
        visit(element, key, Math.floor(key / this.lanes));
      });
    forEachElement(source, (element, thread, warp) => {
      inThread.add(thread);
      inWarp.add(warp);
    });
    distances.fill(0);
    forEachElement(destination, (element, thread, warp) => {
      const distance = inThread.has(thread) ? 0 : inWarp.has(warp) ? 1 : 2;
      distances[element] = Math.max(distances[element], distance);
    });
    return distances;
  }
}
