// Cut the lesson's parts into slides, by measuring them here, in the fonts that will be seen.
const main = document.querySelector("main");
const SMALLEST = 0.8; // how far a passage is shrunk before it is cut in two
let headings = [];
let page = null;

function make(tag, className, ...children) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children);
  return element;
}

// What belongs together: an output and the paragraph that reads it, a question and its answer,
// and an equation, list or piece of code with the words that lead into it.
function units(parts) {
  const found = [];
  parts.forEach((part, at) => {
    const before = parts[at - 1];
    if (part.matches("h1, h2, h3, h4, hr")) return found.push(part);
    if (part.matches(".figure")) {
      const isProse = (other) => !other.matches(".figure, .output, .code");
      const around = [parts.slice(at).find(isProse), parts.slice(0, at).findLast(isProse)];
      const caption = around.find((other) => other?.matches("p") && !asks(other));
      const unit = make("div", "unit illustrated", part, caption?.cloneNode(true) ?? "");
      unit.classList.toggle("beside", !!caption && part.naturalWidth < 1.6 * part.naturalHeight);
      caption?.classList.add("caption");
      return found.push(unit);
    }
    const reads = before?.matches(".output") && part.matches("p") && !asks(part);
    const led = before?.matches("p:not(.caption)") && /[:：]$/.test(before.textContent);
    const joined = reads || led || part.matches(".answer, .math.block");
    if (joined && found.at(-1)?.matches(".unit:not(.illustrated)")) found.at(-1).append(part);
    else found.push(make("div", "unit", part));
  });
  for (const unit of found) unit.querySelectorAll(".caption").forEach((twice) => {
    if (!unit.matches(".illustrated")) twice.remove();
  });
  return found.filter((unit) => !unit.matches(".unit:empty"));
}

const asks = (paragraph) => paragraph.dataset.asks;
// A last line's descenders may reach a little way into the slide's margin.
const fits = () => page.scrollHeight <= page.clientHeight + 8 && page.scrollWidth <= page.clientWidth + 8;

function turn() {
  page = make("div", "page");
  const header = make("header", "", ...headings.map((heading) => heading.cloneNode(true)));
  main.append(make("section", "slide", header, page));
}

function shrunk(unit, smallest) {
  const target = unit.matches(".illustrated") ? unit.lastChild : unit;
  for (let zoom = 1; zoom > smallest - 0.01; zoom -= 0.04) {
    if (target.style) target.style.zoom = zoom;
    if (fits()) return true;
  }
  return false;
}

// Leave as many of a unit's lines, rows or items as fit, and give the rest as a new unit.
function cut(unit) {
  const rest = unit.cloneNode(true);
  const [rows, others] = [unit, rest].map((one) => one.querySelector("pre, tbody, ul, ol"));
  if (!rows || rows.children.length < 2) return null;
  const [top, otherTop] = [rows, others].map((one) => one.closest(".unit > *"));
  while (top.nextSibling) top.nextSibling.remove();
  while (otherTop.previousSibling) otherTop.previousSibling.remove();
  const all = rows.children.length;
  do rows.lastElementChild.remove();
  while (!fits() && rows.children.length > 1);
  if (rows.matches("pre")) {
    const blank = [...rows.children].findLastIndex((row) => !row.textContent.trim());
    while (blank > 3 && rows.children.length > blank + 1) rows.lastElementChild.remove();
  } else {
    while (rows.children.length > Math.max(all / 2, all - 3, 1)) rows.lastElementChild.remove();
  }
  for (const _ of rows.children) others.firstElementChild.remove();
  others.start += rows.children.length;
  return rest;
}

function place(unit) {
  if (!page || (unit.matches(".illustrated") && page.firstChild)) turn();
  page.append(unit);
  if (!fits() && unit.previousSibling) {
    turn();
    page.append(unit);
  }
  if (!shrunk(unit, SMALLEST)) {
    unit.style.zoom = 1;
    const rest = cut(unit);
    shrunk(unit, 0.3);
    if (rest) {
      turn();
      return place(rest);
    }
  }
  // What follows a question would give its answer away.
  if (unit.matches(".illustrated") || unit.querySelector(".answer")) page = null;
}

async function build() {
  const source = document.getElementById("parts");
  await MathJax.startup.promise;
  for (const maths of source.querySelectorAll(".math")) {
    const tex = maths.textContent;
    maths.replaceChildren(MathJax.tex2svg(tex, { display: !maths.matches("span") }));
    maths.setAttribute("aria-label", tex);
  }
  document.head.append(MathJax.svgStylesheet());
  for (const folded of source.querySelectorAll("details")) {
    folded.querySelector("summary")?.remove();
    if (folded.previousElementSibling) folded.previousElementSibling.dataset.asks = "yes";
    folded.replaceWith(make("div", "answer", ...folded.childNodes));
  }
  await Promise.allSettled([...source.querySelectorAll("img")].map((image) => image.decode()));
  for (const unit of units([...source.children])) {
    if (unit.matches(".unit")) {
      place(unit);
      continue;
    }
    if (!unit.matches("hr")) {
      const above = headings.filter((other) => other.tagName < unit.tagName);
      headings = [...above.filter((other) => !other.matches("h1")), unit];
    }
    page = null;
  }
  [...main.children].forEach((slide, at, all) => {
    slide.append(make("footer", "", `${at + 1} / ${all.length}`));
  });
}

let current = 0;

function show(at) {
  current = Math.max(0, Math.min(at, main.children.length - 1));
  [...main.children].forEach((slide, n) => slide.classList.toggle("current", n === current));
  history.replaceState(null, "", `#${current + 1}`);
}

function forward() {
  const hidden = main.querySelector(".current .answer:not(.revealed)");
  if (hidden) hidden.classList.add("revealed");
  else show(current + 1);
}

build().then(() => {
  const scale = () => {
    main.style.transform = `scale(${Math.min(innerWidth / 1280, innerHeight / 720)})`;
  };
  const follow = () => show((parseInt(location.hash.slice(1)) || 1) - 1);
  addEventListener("resize", scale);
  addEventListener("hashchange", follow);
  addEventListener("keydown", ({ key, altKey, ctrlKey, metaKey }) => {
    if (altKey || ctrlKey || metaKey) return;
    if (["ArrowRight", "ArrowDown", "PageDown", " "].includes(key)) forward();
    if (["ArrowLeft", "ArrowUp", "PageUp"].includes(key)) show(current - 1);
    if (key === "Home" || key === "End") show(key === "Home" ? 0 : Infinity);
  });
  addEventListener("click", ({ target, clientX }) => {
    if (target.closest("a") || getSelection().toString()) return;
    if (clientX < innerWidth / 4) show(current - 1);
    else forward();
  });
  scale();
  follow();
});
