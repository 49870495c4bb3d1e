// @ts-check
// Every page works without this. It adds keys, applies filters at once, and keeps live pages current.

const REFRESH_MILLISECONDS = 1500;

/** @param {KeyboardEvent} event */
function onKey(event) {
  const { target, key } = event;
  if (target instanceof HTMLTextAreaElement && key === "Enter" && (event.ctrlKey || event.metaKey)) {
    target.form?.querySelector("button")?.click();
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

/** @param {Event} event */
function onChange({ target }) {
  if (target instanceof HTMLSelectElement && target.form?.hasAttribute("data-submits")) target.form.submit();
}

/** Whether this page has sent a change. A second click would only be refused, and would hide the first one's answer. */
let hasPosted = false;

/** @param {SubmitEvent} event */
function onSubmit(event) {
  if (!(event.target instanceof HTMLFormElement) || event.target.method !== "post") return;
  if (hasPosted) event.preventDefault();
  hasPosted = true;
}

/** @param {Element} live */
async function follow(live) {
  let shown = live.innerHTML;
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, REFRESH_MILLISECONDS));
    const response = document.hidden ? null : await fetch(location.href).catch(() => null);
    if (!response?.ok) continue;
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html").querySelector("[data-live]");
    const areas = [...live.querySelectorAll("textarea")];
    const isWriting = areas.some((area) => area.value || area === document.activeElement);
    if (!fresh || fresh.innerHTML === shown || isWriting) continue;
    shown = fresh.innerHTML;
    for (const { id } of live.querySelectorAll("details[id][open]")) {
      fresh.querySelector(`#${id}`)?.setAttribute("open", "");
    }
    live.replaceChildren(...fresh.childNodes);
  }
}

document.addEventListener("keydown", onKey);
document.addEventListener("change", onChange);
document.addEventListener("submit", onSubmit);
window.addEventListener("pageshow", () => {
  hasPosted = false;
});
document.querySelectorAll("[data-live]").forEach(follow);
