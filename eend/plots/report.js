"use strict";

const SCALE = 1000; // the width of a lane in its own units
const SHORTEST_VIEW_S = 0.1, TICK_PIXELS = 90, MOST_TICKS = 10;
const TICK_STEPS_S = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600, 7200, 18000, 36000];
const ERROR_KINDS = ["missed", "false alarm", "confusion"];

function clock(timeS, decimals = 2) {
  const rounded = Number(timeS.toFixed(decimals));
  const seconds = (rounded % 60).toFixed(decimals).padStart(decimals ? decimals + 3 : 2, "0");
  return `${Math.floor(rounded / 60)}:${seconds}`;
}

const clamp = (value, least, most) => Math.min(most, Math.max(least, value));

function append(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function appendSvg(parent, tag, attributes) {
  const element = parent.appendChild(document.createElementNS("http://www.w3.org/2000/svg", tag));
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

/** Whether [start, end, start, end...] covers the time. */
const covers = (edgesS, timeS) => edgesS.filter((edgeS) => edgeS <= timeS).length % 2 === 1;

function describeError({ title, fromS, toS, kind, expected, found }) {
  const [reference, hypothesis] = [expected, found].map((speakers) => speakers.join(", ") || "nobody");
  return `${title}: ${kind} from ${clock(fromS)} to ${clock(toS)}, ${hypothesis} in place of ${reference}`;
}

/**
 * One recording's groups of lanes. A group has a title, a region and lanes of [speaker, colour, edges].
 * A hypothesis's group also has its mapping, its unscored time and its errors.
 */
class Timeline {
  constructor(row) {
    this.groups = JSON.parse(row.dataset.timeline);
    this.errors = this.groups
      .flatMap(({ title, errors = [] }) => errors.map(([fromS, toS, kind, expected, found]) => ({ title, fromS, toS, kind, expected, found })))
      .sort((a, b) => a.fromS - b.fromS);
    this.errorIndex = null;
    this.marked = null; // the times under the pointer, or those of the chosen error
    this.paths = []; // [element, edges]

    const endsS = this.groups
      .flatMap(({ region, lanes }) => [region, ...lanes.map((lane) => lane[2])])
      .flatMap((edgesS) => [...edgesS.slice(0, 1), ...edgesS.slice(-1)]);
    const firstS = endsS.length ? Math.floor(Math.min(...endsS) / 60) * 60 : 0;
    this.whole = this.view = [firstS, Math.max(firstS + 1, ...endsS)];

    const box = append(row, "div", { className: "timeline" });
    const ariaLabel = `Timeline of ${row.querySelector(".name").textContent}`;
    this.lanes = append(box, "div", { className: "lanes", tabIndex: 0, role: "group", ariaLabel });
    this.groups.forEach((group) => this.addGroup(group));
    this.axis = append(this.lanes, "div", { className: "axis", ariaHidden: "true" });
    this.selection = append(this.lanes, "div", { className: "selection" });
    this.addControls(box);
    this.readout = append(box, "p", { className: "readout", role: "status" });
    this.addErrorList(box);
    this.followPointer();
    this.draw();
  }

  addGroup({ title, region, lanes, mapping, unscored, errors }) {
    append(this.lanes, "div", { className: "title", textContent: title });
    const background = [["var(--rule)", this.whole], ["var(--paper)", region]];
    const partners = new Map(mapping?.map(([reference, hypothesis]) => [hypothesis, reference]));
    for (const [speaker, colour, edgesS] of lanes) {
      const partner = partners.has(speaker) ? ` → ${partners.get(speaker)}` : " (unmapped)";
      this.addLane(mapping ? speaker + partner : speaker, [...background, [colour, edgesS]]);
    }
    if (!errors) return;
    if (unscored.length) this.addLane("not scored", [...background, ["var(--muted)", unscored]]);
    for (const kind of ERROR_KINDS) {
      const edgesS = errors.filter((error) => error[2] === kind).flatMap((error) => error.slice(0, 2));
      this.addLane(kind, [...background, ["var(--rule)", unscored], [`var(--${kind.replace(" ", "_")})`, edgesS]]);
    }
  }

  addLane(label, layers) {
    append(this.lanes, "div", { className: "label", textContent: label });
    const svg = appendSvg(this.lanes, "svg", { viewBox: `0 0 ${SCALE} 1`, preserveAspectRatio: "none", "aria-hidden": true });
    for (const [fill, edgesS] of layers) this.paths.push([appendSvg(svg, "path", { style: `fill:${fill}` }), edgesS]);
  }

  addControls(box) {
    const actions = [
      ["Zoom in", ["+", "="], () => this.zoom(0.5)],
      ["Zoom out", ["-", "_"], () => this.zoom(2)],
      ["Earlier", ["arrowleft"], () => this.move(-0.25)],
      ["Later", ["arrowright"], () => this.move(0.25)],
      ["Show all", ["0"], () => this.show(...this.whole)],
      ["Previous error", ["p"], () => this.stepToError(-1)],
      ["Next error", ["n"], () => this.stepToError(1)],
    ];
    const controls = append(box, "div", { className: "controls" });
    for (const [textContent, , onclick] of actions) append(controls, "button", { type: "button", textContent, onclick });
    box.onkeydown = (event) => {
      const action = actions.find(([, keys]) => keys.includes(event.key.toLowerCase()));
      if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      action[2]();
    };
  }

  addErrorList(box) {
    if (!this.errors.length) return;
    const details = append(box, "details", { className: "errors" });
    append(details, "summary", { textContent: `List the errors (${this.errors.length})` });
    details.ontoggle = () => {
      details.ontoggle = null;
      const list = append(details, "ol", { tabIndex: 0 });
      for (const error of this.errors) append(list, "li", { textContent: describeError(error) });
    };
  }

  followPointer() {
    let anchorS = null;
    const follow = (event) => {
      const timeS = this.timeAt(event);
      this.mark([anchorS ?? timeS, timeS].sort((a, b) => a - b));
      this.readout.textContent = this.describeTime(timeS);
    };
    this.lanes.onpointermove = follow;
    this.lanes.onpointerdown = (event) => {
      if (event.button !== 0) return;
      anchorS = this.timeAt(event);
      this.lanes.setPointerCapture(event.pointerId);
      follow(event);
    };
    this.lanes.onpointerup = (event) => {
      if (anchorS === null) return;
      const [fromS, toS] = [anchorS, this.timeAt(event)].sort((a, b) => a - b);
      anchorS = null;
      if ((this.share(toS) - this.share(fromS)) * this.axis.clientWidth <= 4) return;
      this.mark(null);
      this.show(fromS, toS);
    };
    this.lanes.onpointercancel = this.lanes.onpointerleave = () => {
      anchorS = null;
      this.mark(null);
    };
    this.lanes.ondblclick = () => this.show(...this.whole);
  }

  get viewS() {
    return this.view[1] - this.view[0];
  }

  /** How far across the view a time lies, from 0 to 1. */
  share(timeS) {
    return clamp((timeS - this.view[0]) / this.viewS, 0, 1);
  }

  timeAt(event) {
    const { left, width } = this.axis.getBoundingClientRect();
    return this.view[0] + clamp((event.clientX - left) / width, 0, 1) * this.viewS;
  }

  describeTime(timeS) {
    const errors = this.errors.filter(({ fromS, toS }) => fromS <= timeS && timeS < toS);
    const isScored = this.groups.some(({ region, unscored }) => unscored && covers(region, timeS) && !covers(unscored, timeS));
    return `At ${clock(timeS)}. ${errors.map(describeError).join("; ") || (isScored ? "No error" : "Not scored")}.`;
  }

  zoom(factor) {
    const middleS = this.view[0] + this.viewS / 2;
    this.show(middleS - (this.viewS * factor) / 2, middleS + (this.viewS * factor) / 2);
  }

  move(share) {
    this.show(...this.view.map((timeS) => timeS + share * this.viewS));
  }

  show(fromS, toS, message) {
    const [firstS, lastS] = this.whole;
    const lengthS = clamp(toS - fromS, SHORTEST_VIEW_S, lastS - firstS);
    const startS = clamp((fromS + toS - lengthS) / 2, firstS, lastS - lengthS);
    this.view = [startS, startS + lengthS];
    this.draw();
    this.readout.textContent = message ?? `Showing ${clock(this.view[0])} to ${clock(this.view[1])}.`;
    if (!message) this.errorIndex = null;
  }

  /** Go on from the chosen error, or else from the edge of the view. Past the last comes the first. */
  stepToError(step) {
    const count = this.errors.length;
    if (!count) return this.show(...this.view, "This recording has no errors.");
    const nearest = step > 0
      ? Math.max(0, this.errors.findIndex(({ toS }) => toS > this.view[0]))
      : this.errors.filter(({ fromS }) => fromS < this.view[1]).length - 1;
    this.errorIndex = ((this.errorIndex === null ? nearest : this.errorIndex + step) + count) % count;
    const error = this.errors[this.errorIndex];
    const marginS = Math.max(3, error.toS - error.fromS);
    this.marked = [error.fromS, error.toS];
    this.show(error.fromS - marginS, error.toS + marginS, `Error ${this.errorIndex + 1} of ${count}. ${describeError(error)}.`);
  }

  mark(timesS) {
    this.marked = timesS;
    this.selection.hidden = !timesS || timesS[1] < this.view[0] || timesS[0] > this.view[1];
    if (!timesS) return;
    const [left, right] = timesS.map((timeS) => 100 * this.share(timeS));
    Object.assign(this.selection.style, { left: `${left}%`, width: `${right - left}%` });
  }

  draw() {
    const width = this.axis.clientWidth || SCALE; // a hidden row has none
    const thinnest = (0.6 * SCALE) / width;
    for (const [path, edgesS] of this.paths) {
      let outline = "";
      for (let at = 0; at < edgesS.length; at += 2) {
        if (edgesS[at + 1] <= this.view[0] || edgesS[at] >= this.view[1]) continue;
        const left = SCALE * this.share(edgesS[at]);
        const right = Math.max(left + thinnest, SCALE * this.share(edgesS[at + 1]));
        outline += `M${left.toFixed(2)} 0V1H${right.toFixed(2)}V0z`;
      }
      path.setAttribute("d", outline);
    }
    this.drawAxis(width);
    this.mark(this.marked);
  }

  drawAxis(width) {
    const most = clamp(width / TICK_PIXELS, 2, MOST_TICKS);
    const stepS = TICK_STEPS_S.find((step) => this.viewS / step <= most) ?? 180000;
    this.axis.replaceChildren();
    for (let tick = Math.ceil(this.view[0] / stepS); tick * stepS <= this.view[1]; tick++) {
      const share = this.share(tick * stepS), textContent = clock(tick * stepS, stepS < 1 ? 2 : 0);
      if ((1 - share) * width < 8 * textContent.length) break; // the label would stick out
      append(this.axis, "span", { textContent }).style.left = `${100 * share}%`;
    }
  }
}

// A timeline is built when its row is open and near the window, so that thousands can be open.
const rows = [...document.querySelectorAll(".recording")];
const timelines = new Map(); // by row

function build(row) {
  if (!row.open || row.hidden || timelines.has(row)) return;
  row.classList.add("drawn");
  timelines.set(row, new Timeline(row));
  resizeWatcher.observe(row);
}

const resizeWatcher = new ResizeObserver((changes) => changes.forEach(({ target }) => timelines.get(target).draw()));
const viewWatcher = new IntersectionObserver(
  (changes) => changes.forEach(({ target, isIntersecting }) => isIntersecting && build(target)),
  { rootMargin: "600px" },
);
for (const row of rows) {
  row.ontoggle = () => (row.open ? viewWatcher.observe(row) : viewWatcher.unobserve(row));
  if (row.open) viewWatcher.observe(row);
}
window.onbeforeprint = () => rows.forEach(build);

const filter = document.getElementById("filter");

function applyFilter() {
  const wanted = filter.value.trim().normalize();
  for (const row of rows) {
    row.hidden = !row.querySelector(".name").textContent.normalize().toLowerCase().includes(wanted.toLowerCase());
  }
  const count = rows.filter((row) => !row.hidden).length;
  const message = count ? `Showing ${count} of ${rows.length} recordings.` : `No recording's name holds “${wanted}”.`;
  document.getElementById("matches").textContent = wanted && message;
  document.getElementById("recordings").hidden = !count;
}

filter.oninput = applyFilter;
// After Back, a browser puts the search text back just after this event, and sends no other.
window.onpageshow = () => setTimeout(applyFilter);
document.getElementById("open-all").onclick = () => rows.forEach((row) => (row.open ||= !row.hidden));
document.getElementById("close-all").onclick = () => rows.forEach((row) => (row.open = false));
