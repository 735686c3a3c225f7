// A figure's plots together: embedding them, showing a frame, and leaving a trace of the last one.
import { Plot } from "./plot.js";

const TRACE = { opacity: [0.4, 0.25, 0] };
const TRACE_TIME = 1600; // ms

export class Drawing {
  theme = "light";
  scale = 1;
  #embedding = Promise.resolve();
  #embedded = new Set();

  constructor(element, pointer) {
    this.plots = [...element.querySelectorAll("[data-plot]")].map((box) => new Plot(box, pointer));
  }

  get shown() {
    return this.plots.filter((plot) => plot.view && !plot.element.hidden);
  }

  // Shows the plots that have `views`, and resolves once they are embedded.
  arrange(views, documents, darkColours) {
    for (const { element } of this.plots) element.hidden = !(element.dataset.plot in views);
    const first = !this.#embedded.size;
    const shown = this.#embed(this.plots.filter((plot) => !plot.element.hidden), documents, darkColours);
    // The rest follow in idle moments, so that a control which shows one need not wait for it.
    if (first) shown.then(async () => {
      for (const plot of this.plots.filter(({ element }) => element.hidden)) {
        await new Promise((resolve) => (globalThis.requestIdleCallback ?? setTimeout)(resolve));
        await this.#embed([plot], documents, darkColours);
      }
    });
    return shown;
  }

  #embed(plots, documents, darkColours) {
    const missing = plots.filter((plot) => !this.#embedded.has(plot));
    for (const plot of missing) this.#embedded.add(plot);
    const embed = async (plot) => {
      await document.fonts.load('bold 13px "Essay Sans"', "xλ");
      await plot.embed(documents[plot.element.dataset.plot], darkColours);
      plot.view.el.inert = true; // or Bokeh makes it a tab stop, with nothing to do there
      plot.tint(this.theme);
      plot.magnify(this.scale);
    };
    return (this.#embedding = this.#embedding.then(() => Promise.all(missing.map(embed))));
  }

  show(frames, index) {
    for (const plot of this.shown) plot.show(frames, index);
  }

  tint(theme) {
    this.theme = theme;
    for (const plot of this.plots) plot.tint(theme);
  }

  magnify(scale) {
    this.scale = scale;
    for (const plot of this.plots) plot.magnify(scale);
  }

  // Resolves when what has been shown is on the canvas.
  async done() {
    await this.#embedding;
    await Promise.all(this.plots.map((plot) => plot.drawn()));
  }

  // Once `changed` resolves, the picture as it is now fades away over the new one.
  async trace(changed) {
    const pictures = this.shown.map((plot) => [plot.box, plot.picture()]);
    await changed;
    for (const [box, picture] of pictures) {
      picture.className = "trace";
      box.append(picture);
      picture.animate(TRACE, TRACE_TIME).finished.finally(() => picture.remove());
    }
  }
}
