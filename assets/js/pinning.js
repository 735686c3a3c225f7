// One rule: a sentence and the picture that it talks about are on screen together. See layout.css.
import { unfold } from "./dom.js";

const ROOM = 190; // px that a pinned stage must leave for everything else
const VERDICT = 130; // px at the foot of a phone that a verdict may cover
const GAP = 12; // px
const LEAVING = 160; // px of scrolling that sends a visiting stage home

const boxOf = (element) => element.getBoundingClientRect();
const move = (top, behavior = "instant") => Math.abs(top) >= 1 && scrollBy({ top, behavior });

// Gives the style sheet two heights that it cannot measure: the stage's, and that of the caption and prose after it.
export function pin(figures) {
  const pairs = figures
    .map(({ element, part }) => ({ element, passage: element.closest(".paired"), stage: part("stage") }))
    .filter(({ passage }) => passage);
  const observer = new ResizeObserver((entries) => {
    const resized = new Set(entries.map(({ target }) => target));
    measure(pairs.filter(({ passage, stage }) => resized.has(passage) || resized.has(stage)));
  });
  for (const { passage, stage } of pairs) for (const box of [stage, passage]) observer.observe(box);
  addEventListener("resize", () => measure(pairs));
}

// All are read before any is written, or the page would be laid out again for each.
function measure(pairs) {
  const heights = pairs.filter(({ element }) => !element.matches(".visiting")).map(({ element, passage, stage }) => ({
    passage,
    stageHeight: stage.offsetHeight,
    proseHeight: Math.round(boxOf(passage).bottom - boxOf(element.querySelector("form")).bottom),
  }));
  for (const { passage, stageHeight, proseHeight } of heights) {
    passage.style.setProperty("--stage-height", `${stageHeight}px`);
    passage.style.setProperty("--prose-height", `${proseHeight}px`);
    passage.classList.toggle("pinned", stageHeight + ROOM <= innerHeight);
  }
}

// Where the plots and the main control are. A figure with a layout of its own may have them in a later stage.
const stageOf = (figure) => figure.part("plots").closest(".stage") ?? figure.part("plots");

let sendHome = () => {};
let holding = new AbortController();

// A reply may lengthen the figure, or a number in the prose above. The phrase stays put until the reader moves on.
function holdStill(phrase, figure) {
  holding.abort();
  const { signal } = (holding = new AbortController());
  let before = null;
  figure.addEventListener("handle", () => holding.abort(), { signal });
  figure.addEventListener("reply", () => {
    before = boxOf(phrase).top;
    if (before < 0 || before > innerHeight) holding.abort();
  }, { signal });
  figure.addEventListener("change", () => {
    if (before !== null) move(boxOf(phrase).top - before);
    before = null;
  }, { signal });
}

export function showTogether(phrase, figure) {
  sendHome();
  if (!phrase.closest(".passage")) return; // on a slide, or in a lesson link, they are together already
  holdStill(phrase, figure);
  const stage = stageOf(figure);
  const [words, picture] = [boxOf(phrase), boxOf(stage)];
  const own = phrase.closest(".passage")?.contains(stage) && !phrase.closest("#definition");
  const beside = picture.left >= words.right;
  const pinned = phrase.closest(".pinned > .after");
  const top = phrase.closest(".paired") ? 0 : boxOf(document.getElementById("place")).bottom;
  if (own && pinned && !beside) {
    const foot = innerHeight - (figure.part("attempt").textContent ? VERDICT : 0);
    return move(Math.min(words.top - stage.offsetHeight - GAP, Math.max(0, words.bottom - foot)), "auto");
  }
  // The least scrolling that shows both, if any can.
  const [first, last] = [Math.min(words.top - 3 * GAP, picture.top - top), Math.max(words.bottom + GAP, picture.bottom)];
  if (own && last - first <= innerHeight) move(first < 0 ? first : Math.max(0, last - innerHeight), "auto");
  else visit(phrase, figure, stage);
}

// The stage leaves its place to float by the phrase, until the reader moves on.
function visit(phrase, figure, stage) {
  const { element } = figure;
  const start = boxOf(phrase).top;
  unfold(element);
  const room = document.createElement("div");
  room.style.height = `${stage.offsetHeight}px`;
  const close = Object.assign(document.createElement("button"), { type: "button", className: "leave quiet", textContent: "Close" });
  stage.before(room);
  stage.prepend(close);
  element.classList.add("visiting");
  stage.classList.add("afloat");
  stage.classList.toggle("aside", Boolean(phrase.closest(".paired")));
  move(boxOf(phrase).top - start);
  const [words, picture] = [boxOf(phrase), boxOf(stage)];
  if (picture.left < words.right) move(Math.min(0, words.top - picture.bottom - GAP));

  const [visiting, arrived] = [new AbortController(), boxOf(phrase).top];
  sendHome = () => {
    sendHome = () => {};
    visiting.abort();
    if (stage.contains(document.activeElement)) phrase.focus({ preventScroll: true });
    for (const added of [room, close]) added.remove();
    element.classList.remove("visiting");
    stage.classList.remove("afloat", "aside");
  };
  const on = (target, type, when) => target.addEventListener(type, (event) => when(event) && sendHome(), { signal: visiting.signal });
  on(close, "click", () => true);
  on(window, "beforeprint", () => true);
  on(window, "keydown", ({ key }) => key === "Escape");
  // By the phrase's place, since the page also scrolls to hold it still when the figure above it grows.
  on(window, "scroll", () => Math.abs(boxOf(phrase).top - arrived) > LEAVING);
}
