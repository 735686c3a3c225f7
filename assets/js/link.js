// The link is the state: ?slug.name=value for whatever differs from a figure's defaults.

const PAUSE = 250; // ms without a change. A new address costs the browser as much as a new picture

function named(search, slug) {
  const mine = [...new URLSearchParams(search)].filter(([key]) => key.startsWith(`${slug}.`));
  return Object.fromEntries(mine.map(([key, value]) => [key.slice(slug.length + 1), value]));
}

// What a link says of a figure, as changes to its opening state. See explorable/protocol/links.py.
export function settingsIn(search, figure) {
  const settings = named(search, figure.slug);
  return Object.keys(settings).length ? { ...figure.linkDefaults, ...settings } : {};
}

// At least one setting, so that the link outlasts the opening state.
function spelt({ settings, defaults, linkDefaults }) {
  const [base, all] = [{ ...defaults, ...linkDefaults }, Object.entries(settings)];
  const differing = all.filter(([name, value]) => value !== base[name]);
  return differing.length ? differing : all.slice(0, 1);
}

// The page's address with these figures' settings written into `search`: those that have changed, or `all`.
export function address(figures, search, { all = false } = {}) {
  const query = new URLSearchParams(search);
  for (const figure of figures) {
    for (const name of Object.keys(named(search, figure.slug))) query.delete(`${figure.slug}.${name}`);
    if (figure.private || !(all || Object.keys(figure.changed).length)) continue;
    for (const [name, value] of spelt(figure)) query.set(`${figure.slug}.${name}`, value);
  }
  return Object.assign(new URL(location.href), { search: query.toString().replaceAll("%2C", ",") });
}

// Keeps the address true of the figures. Back undoes a phrase, and leaves every other change as it is.
export class Address {
  #timer = null;
  #states = new Map();

  constructor(figures) {
    this.figures = figures;
    for (const figure of figures) figure.addEventListener("change", () => this.#writeSoon(figure));
    addEventListener("popstate", () => this.#return());
  }

  // Long work redraws a figure without changing its settings, and must not put the address off.
  #writeSoon(figure) {
    const state = JSON.stringify([figure.settings, figure.private, figure.stranded]);
    if (state === this.#states.get(figure)) return;
    this.#states.set(figure, state);
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#write(), PAUSE);
  }

  #write(state = history.state) {
    clearTimeout(this.#timer);
    // A figure without Python cannot show what its link asks, so the link is kept for another try.
    const { href } = address(this.figures.filter((figure) => !figure.stranded), location.search);
    if (href !== location.href || state !== history.state) history.replaceState(state, "", href);
  }

  // Call this before a phrase changes `figure`. An entry's state lists the figures to put back on returning to it.
  mark(figure) {
    const figures = { ...history.state?.figures, [figure.slug]: figure.private ? "undo" : "address" };
    this.#write({ ...history.state, figures });
    history.pushState({ figures: { [figure.slug]: "address" } }, "", `#${figure.slug}`);
    queueMicrotask(() => this.#write()); // the reader may go back before the next write is due
  }

  #return() {
    for (const figure of this.figures) {
      const source = history.state?.figures?.[figure.slug];
      // A reader's own data are in no address.
      if (source === "undo" && !figure.private) figure.undo();
      if (source === "address" && !figure.private) figure.goTo(settingsIn(location.search, figure));
    }
    this.#write();
  }
}

// `hide=sigma,u-curve.n` removes σ from every figure and n from one, and holds them at the link's values.
export function hideControls(figure) {
  const names = new URLSearchParams(location.search).getAll("hide").flatMap((list) => list.split(","));
  const hidden = (name) => names.includes(name) || names.includes(`${figure.slug}.${name}`);
  figure.held = Object.fromEntries(Object.keys(figure.defaults).filter(hidden).map((name) => [name, figure.settings[name]]));
  for (const control of figure.element.querySelectorAll(".control")) control.parentElement.hidden = hidden(control.dataset.name);
  for (const group of figure.element.querySelectorAll(".main-control, .controls, .more")) {
    group.hidden = !group.querySelector("[data-slot]:not([hidden])");
  }
}

export function addSharing(figure) {
  const shared = (extra) => {
    const hide = new URLSearchParams(location.search).getAll("hide").map((names) => ["hide", names]);
    return Object.assign(address([figure], [...extra, ...hide], { all: true }), { hash: figure.slug }).href;
  };
  const on = (name, listener) => figure.element.querySelector(`[data-share=${name}]`).addEventListener("click", listener);
  const alone = [["only", figure.slug]];
  const copy = (title, code) => figure.copy(title, code, figure.private ? "Your table and its settings are not in it." : "");
  on("link", () => copy("Link", shared(document.documentElement.dataset.only ? alone : [])));
  on("iframe", () => {
    const frame = Object.assign(document.createElement("iframe"), { title: figure.title, width: "100%", height: 720 });
    frame.setAttribute("src", shared(alone));
    frame.setAttribute("allow", "clipboard-write");
    frame.style.border = "0";
    copy("Embedding code", frame.outerHTML);
  });
}
