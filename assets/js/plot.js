// One Bokeh plot: embedded once, and from then on only given data and axes.
import { labelMark, placeLabels } from "./labels.js";
import { embedPlot } from "./shortcuts.js";
import { column } from "./wire.js";

const QUIETLY = { check_eq: false, sync: false };
const REACH = { mouse: 12, pen: 16, touch: 24 }; // pixels within which a handle can be picked up
const DOUBLE_CLICK = 400; // ms
const LENGTHS = /font_size$|line_(width|dash)$|^size$|standoff$|^min_border_|^major_tick_out$/; // Bokeh's, in pixels

const bokeh = (type, attributes) => new (Bokeh.Models.get(type))(attributes);

// A formatter rather than label overrides, which Bokeh reads as TeX and cannot replace twice.
const fixedTicks = (ticks) => ({
  ticker: bokeh("FixedTicker", { ticks: ticks.map(([at]) => at) }),
  formatter: bokeh("CustomJSTickFormatter", { args: { named: ticks }, code: "return new Map(named).get(tick)" }),
});

// Bokeh wants a list of rings for each polygon, where a layer has a NaN between outlines.
function outlines(values, others) {
  const rings = [[]];
  values.forEach((value, i) => (isNaN(value) || isNaN(others[i]) ? rings.push([]) : rings.at(-1).push(value)));
  return rings.filter((ring) => ring.length).map((ring) => [[ring]]);
}

// An image's source is one row: its pixels, in the shape that it was rendered with, and its place.
function pixels(before, levels) {
  const [{ shape, length, constructor: Pixels }] = before.image;
  return { ...before, image: [new Pixels(levels.length ? levels : length, shape)] };
}

// A length is a number, a text such as "12px", a list of dashes, or any of those as a `value`.
function magnified(length, scale) {
  if (typeof length === "number") return length * scale;
  if (typeof length === "string") return length.replace(/[\d.]+/, (size) => size * scale);
  if (Array.isArray(length)) return length.map((dash) => Math.round(dash * scale));
  return length?.value === undefined ? length : { ...length, value: magnified(length.value, scale) };
}

const sameColumn = (a, b) => a?.length === b.length && a.every((value, row) => Object.is(value, b[row]));

export class Plot {
  // `handlesAreStale` says whether the picture is behind a tap that may have added or removed one.
  constructor(element, { onGesture, handlesAreStale }) {
    this.element = element;
    this.box = element.querySelector(".canvas");
    this.axes = {};
    this.shown = new Map();
    this.scale = 1;
    if ("pointer" in element.dataset) this.#listen(onGesture, handlesAreStale);
  }

  async embed(item, darkColours) {
    this.view = await embedPlot(item, this.box);
    const models = [...this.view.model.references()];
    this.sources = models.filter((model) => model.type === "ColumnDataSource" && model.name);
    this.labels = this.view.model.renderers.filter(({ glyph }) => glyph.type === "Text").map(labelMark);
    for (const side of ["inner_width", "inner_height"]) this.view.model.properties[side].change.connect(() => this.#setLabels());
    const [x, y] = [this.view.model.below[0], this.view.model.left[0]].map(({ ticker, formatter }) => ({ ticker, formatter }));
    this.automaticTicks = { x, y };
    const properties = models.flatMap((model) => [...model]).filter((property) => !property.is_unset);
    this.lengths = properties.filter(({ attr }) => LENGTHS.test(attr)).map((property) => [property, property.get_value()]);
    this.tinted = properties.flatMap((property) => {
      if (!/color$|palette/.test(property.attr)) return [];
      const light = JSON.stringify(property.get_value(), (key, part) => (key === "transform" ? undefined : part));
      const dark = light.replace(/#[0-9a-f]{6}/g, (colour) => darkColours[colour] ?? colour);
      return light === dark ? [] : [{ property, light: property.get_value(), dark: JSON.parse(dark) }];
    });
  }

  tint(theme) {
    if (!this.view || theme === (this.theme ?? "light")) return;
    this.theme = theme;
    for (const colours of this.tinted) colours.property.obj.setv({ [colours.property.attr]: colours[theme] }, QUIETLY);
  }

  // Type, strokes and margins are drawn larger, and so stay sharp, where enlarging the canvas would blur them.
  magnify(scale) {
    if (!this.view || scale === this.scale) return;
    this.scale = scale;
    for (const [{ obj, attr }, length] of this.lengths) {
      const larger = magnified(length, scale);
      obj.setv({ [attr]: typeof larger === "number" && !attr.endsWith("width") ? Math.round(larger) : larger }, QUIETLY);
    }
    this.#setLabels();
  }

  show(frames, index) {
    const fresh = frames !== this.frames;
    if (!fresh && index === this.index) return;
    Object.assign(this, { frames, index });
    if (fresh) this.#setView(frames.views[this.element.dataset.plot]);
    for (const source of this.sources) {
      const columns = Object.entries(frames.sources[this.element.dataset.plot][source.name]);
      if (!fresh && !columns.some(([, { swept }]) => swept)) continue;
      const data = Object.fromEntries(columns.map(([name, where]) => [name, column(frames, where, index)]));
      const label = this.labels.find((mark) => mark.source === source);
      if (label) label.data = data;
      else this.#setData(source, data);
    }
    this.#setLabels();
  }

  #setLabels() {
    if (!this.frames) return;
    const offsets = placeLabels(this.labels, this.view, this.scale);
    this.labels.forEach(({ source, data }, index) => this.#setData(source, { ...data, ...offsets[index] }));
  }

  #setData(source, data) {
    const before = this.shown.get(source) ?? {};
    if (Object.keys(data).every((name) => sameColumn(before[name], data[name]))) return;
    this.shown.set(source, data);
    if (data.xs) data = { xs: outlines(data.xs, data.ys), ys: outlines(data.ys, data.xs) };
    if (data.image) data = pixels(source.data, data.image);
    source.setv({ data }, QUIETLY);
  }

  #setView(view) {
    const { x_range, y_range, below, left } = this.view.model;
    this.element.querySelector(".plot-title").textContent = view.title;
    for (const [name, range, axis] of [["x", x_range, below[0]], ["y", y_range, left[0]]]) {
      const { limits: [start, end], label, ticks } = view[name];
      const before = this.axes[name];
      this.axes[name] = view[name];
      range.setv({ start, end });
      if (label !== before?.label) axis.axis_label = label ? bokeh("PlainText", { text: label }) : null;
      if (JSON.stringify(ticks) === JSON.stringify(before?.ticks ?? null)) continue;
      axis.setv(ticks ? fixedTicks(ticks) : this.automaticTicks[name]);
    }
  }

  drawn() {
    return this.view?.ready;
  }

  picture() {
    return this.view.export("png", true).canvas;
  }

  #pixel({ clientX, clientY }) {
    const { left, top } = this.box.getBoundingClientRect();
    return [clientX - left, clientY - top];
  }

  #handleAt(point, reach) {
    const source = this.sources?.find(({ name }) => name.split(":")[0] === this.element.dataset.handles);
    if (!source) return null;
    const { x_scale, y_scale } = this.view.frame;
    const [sx, sy] = this.#pixel(point);
    let nearest = null;
    source.data.x.forEach((x, row) => {
      const distance = Math.hypot(x_scale.compute(x) - sx, y_scale.compute(source.data.y[row]) - sy);
      if (distance < reach) [nearest, reach] = [row, distance];
    });
    return nearest;
  }

  #listen(onGesture, handlesAreStale) {
    const sketch = "sketch" in this.element.dataset;
    let [press, lastTap] = [null, null];
    const near = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY) <= 4;
    const place = (event) => {
      const { x_scale, y_scale, bbox } = this.view.frame;
      const [sx, sy] = this.#pixel(event);
      return [x_scale.invert(Math.min(Math.max(sx, bbox.left), bbox.right)),
        y_scale.invert(Math.min(Math.max(sy, bbox.top), bbox.bottom))];
    };
    const report = (event) => {
      if (!press.dragged && press.handle === null && !this.view.frame.bbox.contains(...this.#pixel(event))) return;
      const [x, y] = place(event);
      const trail = sketch ? [press.last ?? place(press.event), (press.last = [x, y])] : [];
      onGesture({ plot: this.element.dataset.plot, x, y, handle: press.handle, dragged: press.dragged, trail });
    };
    const on = (type, listener) => this.box.addEventListener(type, listener, { passive: false });
    // A swipe scrolls the page, unless it draws or starts on a handle.
    on("touchstart", (event) => (sketch || this.#handleAt(event.touches[0], REACH.touch) !== null) && event.preventDefault());
    on("pointerdown", (event) => {
      if (!this.frames || event.button) return;
      const handle = this.#handleAt(event, REACH[event.pointerType]);
      if (handle !== null && handlesAreStale()) return;
      press = { event, handle, dragged: false };
      this.box.setPointerCapture(event.pointerId);
    });
    on("pointermove", (event) => {
      if (!press) return this.box.classList.toggle("on-handle", this.#handleAt(event, REACH.mouse) !== null);
      press.dragged ||= !near(event, press.event);
      if (press.dragged && (sketch || press.handle !== null || event.pointerType !== "touch")) report(event);
    });
    on("pointerup", (event) => {
      if (press && !press.dragged) {
        // A double click is one tap: its second half would undo the first.
        if (!lastTap || !near(event, lastTap) || event.timeStamp - lastTap.timeStamp > DOUBLE_CLICK) report(event);
        lastTap = event;
      }
      press = null;
    });
    on("pointercancel", () => (press = null));
  }
}
