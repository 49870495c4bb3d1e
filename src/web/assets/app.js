// @ts-check
// Every page works without this. It adds keys, applies filters at once, sends each form once, and keeps live pages
// current. Its words are in the page, because they depend on the language: see live.rs.

const REFRESH_MILLISECONDS = 1500;
/** A server that takes longer than this to answer counts as lost, until it does answer. */
const PATIENCE_MILLISECONDS = 6000;
/** A click or a key that comes this soon after a form has appeared was meant for what was there before. */
const SETTLING_MILLISECONDS = 500;
const GOOD_NEWS_MILLISECONDS = 5000;

const root = document.documentElement;

// Keys and filters

/** @param {KeyboardEvent} event */
function onKey(event) {
  const { target, key } = event;
  // Escape stops the page that is loading, so this one stays in use.
  if (key === "Escape") root.removeAttribute("data-sending");
  if (target instanceof HTMLTextAreaElement && key === "Enter" && (event.ctrlKey || event.metaKey)) {
    if (!event.repeat && !target.hasAttribute("data-has-choices")) target.form?.querySelector("button")?.click();
    return;
  }
  const isTyping = target instanceof Element && target.matches("input, textarea, select");
  // A held key must not accept one proposal after another.
  if (isTyping || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const control = document.querySelector(`[data-key="${CSS.escape(key)}"]`);
  if (!(control instanceof HTMLElement)) return;
  event.preventDefault();
  control.click();
  (control.closest("details")?.querySelector("textarea") ?? control).focus();
}

/**
 * The lists and sections that the reader has set, which an update leaves as they are.
 * @type {WeakSet<EventTarget>}
 */
const setByReader = new WeakSet();

/** @param {Event} event */
function onChange({ target }) {
  if (!(target instanceof HTMLSelectElement)) return;
  setByReader.add(target);
  if (target.form?.hasAttribute("data-submits")) target.form.submit();
}

/** @param {Event} event */
function onClick({ target }) {
  if (!(target instanceof Element)) return;
  const section = target.closest("summary")?.parentElement;
  if (section) setByReader.add(section);
  if (target.matches("[data-unseen] button")) target.closest("[data-unseen]")?.remove();
}

// Sending a form once

/** @param {SubmitEvent} event */
function onSubmit(event) {
  const form = event.target;
  if (!(form instanceof HTMLFormElement) || form.method !== "post") return;
  const unseen = form.querySelector("[data-unseen]");
  // Sent to a server that is gone, the form would be replaced by the browser's error page, and its text with it.
  if (unseen || root.matches("[data-sending], [data-settling], [data-connection=lost]")) {
    event.preventDefault();
    unseen?.scrollIntoView({ block: "nearest" });
    return;
  }
  root.toggleAttribute("data-sending", true);
  withStorage((storage) => storage.setItem("sent", "yes"));
}

/** The second of two quick presses may reach the next page, which shows something that the reader has not read. */
function settleAfterSending() {
  withStorage((storage) => {
    if (storage.getItem("sent")) settle();
    storage.removeItem("sent");
  });
}

let settling = 0;

function settle() {
  root.toggleAttribute("data-settling", true);
  window.clearTimeout(settling);
  settling = window.setTimeout(() => root.removeAttribute("data-settling"), SETTLING_MILLISECONDS);
}

/** @param {(storage: Storage) => void} work */
function withStorage(work) {
  try {
    work(sessionStorage);
  } catch {
    // The reader has switched storage off.
  }
}

// Following the server

/** @param {Element} live */
async function follow(live) {
  let shown = "";
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, REFRESH_MILLISECONDS));
    if (document.hidden || root.hasAttribute("data-sending")) continue;
    const page = await fetchPage();
    if (page === null || page === shown || root.hasAttribute("data-sending")) continue;
    const fresh = new DOMParser().parseFromString(page, "text/html").querySelector("[data-live]");
    if (fresh) keepingPlace(live, () => watchingForms(live, () => updateChildren(live, fresh)));
    shown = page;
  }
}

/** Returns null if the server does not give the page, and tells the reader so. */
async function fetchPage() {
  const impatience = setTimeout(() => showConnection("lost"), PATIENCE_MILLISECONDS);
  try {
    const response = await fetch(location.href);
    const page = await response.text();
    // A dashboard that was started again on the same port does not know this page's address.
    if (!response.ok) showConnection(response.status === 403 ? "lost" : "failing");
    else if (root.matches("[data-connection=lost], [data-connection=failing]")) showConnection("back");
    return response.ok ? page : null;
  } catch {
    showConnection("lost");
    return null;
  } finally {
    clearTimeout(impatience);
  }
}

/** @param {"lost" | "failing" | "back" | ""} state */
function showConnection(state) {
  if (root.dataset.connection === state) return;
  root.dataset.connection = state;
  document.querySelector("#connection")?.replaceChildren(words(`connection-${state}`));
  if (state !== "back") return;
  setTimeout(() => root.dataset.connection === "back" && showConnection(""), GOOD_NEWS_MILLISECONDS);
}

/** @param {string} id of a template in the page */
function words(id) {
  const template = document.getElementById(id);
  return template instanceof HTMLTemplateElement ? template.content.cloneNode(true) : "";
}

/**
 * A form's hidden fields say what it decides on. If an update changes them, the form waits until the reader says
 * that they have seen the change.
 * @param {Element} live
 * @param {() => void} update
 */
function watchingForms(live, update) {
  const subjects = () => {
    const forms = [...live.querySelectorAll("form")].filter((form) => form.method === "post");
    const fields = (/** @type {Element} */ form) => [...form.querySelectorAll("[type=hidden]")];
    return new Map(forms.map((form) => [form, fields(form).map(contentOf).join()]));
  };
  const before = subjects();
  update();
  for (const [form, subject] of subjects()) {
    if (!before.has(form)) settle();
    else if (before.get(form) !== subject && !form.querySelector("[data-unseen]")) form.prepend(words("unseen"));
  }
}

// Keeping the reader's place

/**
 * @param {Element} live
 * @param {() => void} update
 */
function keepingPlace(live, update) {
  const focused = document.activeElement;
  const marks = landmarks(live).map((element) => ({ element, top: element.getBoundingClientRect().top }));
  const chosen = [...live.querySelectorAll("select")].filter((list) => setByReader.has(list));
  const choices = chosen.map((list) => ({ list, value: list.value }));
  const wasScrolled = scrollY > 0;
  update();
  for (const { list, value } of choices) {
    if ([...list.options].some((option) => option.value === value)) list.value = value;
  }
  if (focused instanceof HTMLElement && focused !== document.activeElement) focused.focus({ preventScroll: true });
  const mark = marks.find(({ element }) => element.getClientRects().length > 0);
  if (mark && wasScrolled) scrollBy(0, mark.element.getBoundingClientRect().top - mark.top);
}

/**
 * What the reader is probably looking at, the likeliest first. An update may remove any of these.
 * @param {Element} live
 */
function landmarks(live) {
  const selected = getSelection()?.isCollapsed ? null : getSelection()?.anchorNode?.parentElement;
  const inUse = [document.activeElement, selected].filter((element) => {
    const box = element?.getBoundingClientRect();
    return box && box.top >= 0 && box.top < innerHeight;
  });
  const inView = [0.3, 0.4, 0.5, 0.2, 0.7].map((part) => document.elementFromPoint(innerWidth / 2, innerHeight * part));
  // A point between two cards finds their container, whose top says nothing of where they are.
  const height = (/** @type {Element | null} */ element) => Number((element?.clientHeight ?? 0) > innerHeight / 2);
  inView.sort((one, other) => height(one) - height(other));
  return [...inUse, ...inView].flatMap((element) => (element && live.contains(element) ? [element] : []));
}

// Changing only what differs. A node that stays keeps its selection, its scrolling and what was typed into it.

/**
 * @param {Node} shown
 * @param {Node} fresh
 */
function updateNode(shown, fresh) {
  if (shown.isEqualNode(fresh)) return;
  if (shown instanceof CharacterData) return updateText(shown, fresh.nodeValue ?? "");
  if (!(shown instanceof Element && fresh instanceof Element)) return;
  // An update may unfold a section that has become important, but never folds one.
  if (shown instanceof HTMLDetailsElement && (shown.open || setByReader.has(shown))) {
    fresh.toggleAttribute("open", shown.open);
  }
  for (const name of shown.getAttributeNames()) {
    if (!fresh.hasAttribute(name)) shown.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (shown.getAttribute(name) !== value) shown.setAttribute(name, value);
  }
  updateChildren(shown, fresh);
}

/**
 * Leaves the beginning that both texts share, so that a selection in a growing text stays.
 * @param {CharacterData} shown
 * @param {string} text
 */
function updateText(shown, text) {
  const old = shown.data;
  let shared = 0;
  while (shared < old.length && old[shared] === text[shared]) shared++;
  shown.replaceData(shared, old.length - shared, text.slice(shared));
}

/**
 * @param {Element} shown
 * @param {Element} fresh
 */
function updateChildren(shown, fresh) {
  const [olds, news] = [[...shown.childNodes], [...fresh.childNodes]];
  const partners = pair(olds, news);
  const paired = new Set(partners.values());
  for (const old of olds) {
    if (!paired.has(old)) retire(old);
  }
  let next = shown.firstChild;
  for (const node of news) {
    while (next && !paired.has(next)) next = next.nextSibling;
    const partner = partners.get(node);
    if (partner && partner === next) next = partner.nextSibling;
    else shown.insertBefore(partner ?? node, next);
    if (partner) updateNode(partner, node);
  }
}

/**
 * Removes a node, unless the reader has written in it. It then stays, without the means to send it.
 * @param {ChildNode} node
 */
function retire(node) {
  if (!(node instanceof Element)) return node.remove();
  if (node.hasAttribute("data-unseen")) return;
  const areas = node instanceof HTMLTextAreaElement ? [node] : [...node.querySelectorAll("textarea")];
  if (areas.every((area) => area.value === area.defaultValue)) return node.remove();
  node.toggleAttribute("data-retired", true);
  for (const button of node.querySelectorAll("button")) button.disabled = true;
}

/**
 * Finds for each new node the old one that it continues: the one with its id or its content, or else one of its kind.
 * @param {ChildNode[]} olds
 * @param {ChildNode[]} news
 */
function pair(olds, news) {
  /** @type {Map<ChildNode, ChildNode>} */
  const partners = new Map();
  const unpaired = new Set(olds);
  for (const keyOf of [contentOf, kindOf]) {
    /** @type {Map<string, ChildNode[]>} */
    const free = new Map();
    for (const old of [...unpaired].reverse()) {
      const key = idOf(old) || keyOf(old);
      if (!free.get(key)?.push(old)) free.set(key, [old]);
    }
    for (const node of news.filter((node) => !partners.has(node))) {
      const old = free.get(idOf(node) || keyOf(node))?.pop();
      if (!old) continue;
      partners.set(node, old);
      unpaired.delete(old);
    }
  }
  return partners;
}

/** @param {Node} node */
function idOf(node) {
  return node instanceof Element && node.hasAttribute("id") ? `${node.nodeName}#${node.getAttribute("id")}` : "";
}

/** @param {Node} node */
function contentOf(node) {
  return node instanceof Element ? node.outerHTML : `"${node.nodeValue}`;
}

/** @param {Node} node */
function kindOf(node) {
  if (!(node instanceof Element)) return node.nodeName;
  return [node.nodeName, node.classList[0], node.getAttribute("name")].join();
}

document.addEventListener("keydown", onKey);
document.addEventListener("change", onChange);
document.addEventListener("click", onClick);
document.addEventListener("submit", onSubmit);
window.addEventListener("pageshow", () => root.removeAttribute("data-sending"));
settleAfterSending();
document.querySelectorAll("[data-live]").forEach(follow);
