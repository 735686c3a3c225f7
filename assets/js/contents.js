// The reader's place: shown in the bar and the contents, kept for their return, and reached by links.
import { setText, unfold } from "./dom.js";
import { settingsIn } from "./link.js";
import { forget, recall, remember } from "./progress.js";

const READING_LINE = 0.4; // of the window's height
const AT_REST = 300; // ms without scrolling

const byId = (id) => document.getElementById(id);
const topOf = (element) => element.getBoundingClientRect().top;

export function followPlace(figures) {
  const headings = [...document.querySelectorAll("main :is(h2, h3)[id]")];
  for (const figure of figures) if (Object.keys(settingsIn(location.search, figure)).length) unfold(figure.element);
  followLinks();
  returnToPlace();
  workDrawer();

  let [current, timer] = [undefined, null];
  const keep = () => {
    timer = null;
    if (history.state?.heading !== current?.id) history.replaceState({ ...history.state, heading: current?.id }, "");
    if (current) remember((progress) => (progress.place = { anchor: current.id, offset: -Math.round(topOf(current)) }));
  };
  const update = () => {
    const heading = headings.findLast((candidate) => topOf(candidate) < READING_LINE * innerHeight);
    if (heading !== current) show((current = heading));
    byId("read").style.scale = `${scrollY / (document.documentElement.scrollHeight - innerHeight)} 1`;
  };
  addEventListener("scroll", () => {
    update();
    clearTimeout(timer);
    timer = setTimeout(keep, AT_REST);
  }, { passive: true });
  addEventListener("pagehide", () => timer && keep());
  update();
}

function show(heading) {
  let link = null;
  for (const candidate of byId("contents").querySelectorAll("a")) {
    if (candidate.getAttribute("href") === `#${heading?.id}`) (link = candidate).setAttribute("aria-current", "location");
    else candidate.removeAttribute("aria-current");
  }
  setText(byId("place").querySelector(".part"), link?.closest(".contents > li").querySelector(".kicker").textContent ?? "");
  setText(byId("place").querySelector(".section"), link?.querySelector(".name").textContent ?? "Contents");
}

// A link into a side road or a fold opens it.
function followLinks() {
  const arrive = () => {
    const target = byId(location.hash.slice(1));
    if (!target?.closest("details:not([open])")) return;
    unfold(target);
    target.scrollIntoView({ behavior: "instant" });
  };
  addEventListener("hashchange", arrive);
  document.addEventListener("click", ({ target }) => {
    const link = target.closest('a[href^="#"]:not(.term)');
    const destination = link && byId(link.getAttribute("href").slice(1));
    if (destination) unfold(destination);
  });
  arrive();
  // The browser's own jump may come later, after the figures at the top have been taken for those in sight.
  if (!scrollY && !history.state) byId(location.hash.slice(1))?.scrollIntoView();
  // Scrolling is smooth only after that jump, which may be very far.
  const smoothen = () => requestAnimationFrame(() => document.documentElement.classList.add("arrived"));
  addEventListener("load", () => requestAnimationFrame(smoothen));
}

// A reload goes back to the place. A new visit is offered it.
function returnToPlace() {
  const { anchor, offset } = recall().place ?? {};
  const heading = byId(anchor);
  if (!heading) return;
  const go = () => {
    if (offset > 0) unfold(heading);
    scrollBy({ top: topOf(heading) + offset, behavior: "instant" });
  };
  if (history.state?.heading === anchor) {
    go();
    // Until the page has loaded, the browser may put back its own idea of the place, which knows nothing of folds.
    const untouched = new AbortController();
    for (const type of ["wheel", "pointerdown", "keydown"]) addEventListener(type, () => untouched.abort(), { once: true });
    addEventListener("pageshow", () => requestAnimationFrame(go), { once: true, signal: untouched.signal });
  }
  const button = Object.assign(byId("resume"), { hidden: false, textContent: `Continue from “${heading.lastChild.textContent.trim()}”` });
  button.addEventListener("click", go);
  addEventListener("forget", () => (button.hidden = true));
}

function workDrawer() {
  const drawer = byId("contents");
  const handle = drawer.querySelector("summary");
  const cleared = byId("forget").nextElementSibling;
  document.addEventListener("click", ({ target }) => {
    if (target.closest("#place span")) drawer.open = !drawer.open;
    else if (!drawer.contains(target) || target.closest("a")) drawer.open = false;
  });
  drawer.addEventListener("toggle", () => {
    setText(cleared, "");
    const [list, link] = [drawer.querySelector(".drawer"), drawer.querySelector("[aria-current]")];
    if (drawer.open && link) list.scrollTop = link.offsetTop - list.clientHeight / 2;
  });
  drawer.addEventListener("focusout", ({ relatedTarget: next }) => next && !drawer.contains(next) && (drawer.open = false));
  addEventListener("keydown", ({ key }) => {
    if (key !== "Escape" || !drawer.open) return;
    drawer.open = false;
    handle.focus();
  });
  byId("forget").addEventListener("click", () => {
    forget();
    setText(cleared, "Cleared.");
  });
}
