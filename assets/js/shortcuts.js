// BokehJS without the work that our plots never need. These views override its private names, which a test looks
// for. They are given to our own models only, so other plots on the page are as they were.

const nothing = () => {};
const IDLE_GLYPH = Object.fromEntries(
  ["set_base", "set_data", "set_visuals", "after_visuals", "after_lazy_visuals", "map_data"].map((step) => [step, nothing]));

// Calls back at the screen's next frame or in a task of its own, whichever comes first.
function soon(callback) {
  const { port1, port2 } = new MessageChannel();
  requestAnimationFrame(callback);
  port1.onmessage = () => callback(port1.close());
  port2.postMessage(null);
}

// Bokeh asks the style sheets about every colour and font.
function ignoreStyleSheets({ visuals }) {
  for (const visual of visuals) visual._get_css_value = () => "";
}

const plotView = (Base) => class extends Base {
  #limits = null; // of both axes, when the margins were last measured

  initialize() {
    super.initialize();
    ignoreStyleSheets(this);
    // Its throttle misses every other screen frame during a drag, and leaves idle the wait for the next one.
    let next = null;
    const paint = () => {
      next = null;
      this.repaint();
    };
    this.throttled_paint = () => (next ??= new Promise(soon).then(paint));
  }

  // It measures every tick's label before each paint, though only new limits can change them.
  _invalidate_layout_if_needed() {
    const limits = [this.model.x_range, this.model.y_range].map(({ start, end }) => [start, end]).join();
    if (this._needs_layout || limits !== this.#limits) super._invalidate_layout_if_needed();
    this.#limits = limits;
  }

  // We have no maps' credits, no notifications, no sizes in ems and no limits that follow the data.
  get elements() {
    return super.elements.filter(({ type }) => type !== "Panel");
  }

  get base_font_size() {
    return null;
  }

  set invalidate_dataranges(_) {}
};

// Each mark, axis and grid has an empty element, whose style sheet it rewrites on every paint.
const rendererView = (Base) => class extends Base {
  initialize() {
    super.initialize();
    ignoreStyleSheets(this);
  }

  render() {}

  update_position() {}
};

const markView = (Base) => class extends rendererView(Base) {
  // It prepares four more glyphs, for being selected, muted and so on, which ours never are.
  async build_glyph_view(model) {
    if (this.glyph) return { ...IDLE_GLYPH, model };
    const glyph = await super.build_glyph_view(model);
    ignoreStyleSheets(glyph);
    return glyph;
  }

  // The canvas clips our few points sooner than Bokeh indexes them and sorts them out.
  async lazy_initialize() {
    await super.lazy_initialize();
    Object.assign(this.glyph, { index_data: nothing, _mask_data: null });
  }

  children_views() {
    return super.children_views().filter((child) => child?.set_base !== nothing);
  }
};

const views = new Map(); // Bokeh's class → ours

function shorten(model, extend) {
  const Base = model.default_view;
  if (!views.has(Base)) views.set(Base, extend(Base));
  model.default_view = views.get(Base);
}

// Like `Bokeh.embed.embed_item`. Resolves to the plot's view.
export async function embedPlot({ doc }, box) {
  const document = Bokeh.require("document").Document.from_json(doc);
  const [plot] = document.roots();
  shorten(plot, plotView);
  for (const mark of plot.renderers) shorten(mark, markView);
  for (const guide of [...plot.below, ...plot.left, ...plot.center]) shorten(guide, rendererView);
  return (await Bokeh.embed.add_document_standalone(document, box)).get(plot);
}
