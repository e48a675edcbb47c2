// Keeps the page up to date, and copies commands. The pages can be read without it.
"use strict";

const POLL_MS = 2000;
const HIDDEN_POLL_MS = 30000;
const TIMEOUT_MS = 15000;
const main = document.getElementById("main");
const contact = document.getElementById("contact");
const pulse = document.getElementById("pulse");
let lastHeard = new Date();
let asking = null;

const alike = (a, b) => a.nodeName === b.nodeName && a.id === b.id;

function drop(node) {
  const next = node.nextSibling;
  node.remove();
  return next;
}

// Changes `old` in place until it reads as `fresh`, so focus, scroll and typed text stay.
function morph(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  if (old.isEqualNode(fresh) || old.matches(".copy, select:focus")) return;
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  const wanted = [...fresh.childNodes];
  const ids = new Set(wanted.map((node) => node.id));
  const kept = new Map();
  for (const child of [...old.children].filter((node) => node.id)) {
    if (ids.has(child.id)) kept.set(child.id, child);
    else child.remove();
  }
  let at = old.firstChild;
  for (const node of wanted) {
    // Spare text goes first, or every element after it would be moved, and lose its scroll anchor.
    while (node.nodeType === Node.ELEMENT_NODE && at?.nodeType === Node.TEXT_NODE) at = drop(at);
    const twin = node.id ? kept.get(node.id) : at;
    const reused = twin && alike(twin, node);
    kept.delete(node.id);
    if (reused) morph(twin, node);
    if (reused && twin === at) at = at.nextSibling;
    else old.insertBefore(reused ? twin : node, at);
  }
  while (at) at = drop(at);
}

function show(html) {
  const page = new DOMParser().parseFromString(html, "text/html");
  const fresh = page.getElementById("main");
  if (!fresh?.dataset.edition) throw new Error("not one of undrift's pages");
  const focused = document.activeElement;
  const { top } = focused.getBoundingClientRect();
  const inUse = scrollY > 0 && top >= 0 && top < innerHeight;
  morph(main, fresh);
  document.title = page.title;
  if (!main.contains(focused)) return;
  if (focused !== document.activeElement) focused.focus({ preventScroll: true });
  if (inUse) scrollBy(0, focused.getBoundingClientRect().top - top);
}

function warn(what, next) {
  const text = what ? `${what} This page is as of ${lastHeard.toLocaleTimeString()}. ${next}` : "";
  if (contact.textContent !== text) contact.textContent = text;
  if (what && !document.title.startsWith("(Stale) ")) document.title = `(Stale) ${document.title}`;
  if (!what) document.title = document.title.replace(/^\(Stale\) /, "");
  // An age that no longer moves on would be untrue.
  if (what) for (const time of main.querySelectorAll("time")) time.textContent = time.dateTime;
  document.body.classList.toggle("lost", Boolean(what));
  pulse.hidden = Boolean(what);
}

function signedOut() {
  main.replaceChildren();
  main.dataset.edition = "none";
  document.title = "Signed out · undrift";
  contact.textContent = "You are signed out. Reload the page to sign in.";
  pulse.hidden = true;
}

// A newer call takes over from an older one, whose answer may be for another URL.
async function refresh({ changedOnly }) {
  asking?.abort();
  const mine = (asking = new AbortController());
  const timer = setTimeout(() => mine.abort(), TIMEOUT_MS);
  try {
    const headers = changedOnly ? { "If-None-Match": `"${main.dataset.edition}"` } : {};
    const response = await fetch(location.href, { headers, cache: "no-store", signal: mine.signal });
    if (response.status === 401) return signedOut();
    if (response.status !== 304) show(await response.text());
    lastHeard = new Date();
    warn("");
  } catch {
    if (asking === mine) warn("Lost contact with the daemon.", "Trying again.");
  } finally {
    clearTimeout(timer);
    if (asking === mine) asking = null;
  }
}

function poll() {
  // A hidden tab still shows the verdict in its title.
  const due = !document.hidden || new Date() - lastHeard > HIDDEN_POLL_MS;
  if (!asking && due) refresh({ changedOnly: true });
}

function filter(form, typed = false) {
  const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
  const search = query.size ? `?${query}` : "";
  if (search === location.search) return;
  // Each filter is one step of Back, and so is a whole search, however many keys it took.
  const step = typed && history.state?.typed ? "replaceState" : "pushState";
  history[step]({ typed }, "", search || location.pathname);
  refresh({ changedOnly: false });
}

// After Back or Forward, the fields must say what the URL says.
async function restore() {
  if (!document.getElementById("filters")) return;
  document.activeElement.closest("#filters select")?.blur();
  await refresh({ changedOnly: false });
  document.getElementById("filters")?.reset();
}

async function copy(button) {
  const text = button.parentElement.querySelector("pre");
  let copied = true;
  try {
    await navigator.clipboard.writeText(text.textContent);
  } catch {
    // Browsers offer the clipboard only over HTTPS and on localhost.
    getSelection().selectAllChildren(text);
    copied = document.execCommand("copy");
  }
  const said = document.getElementById("said");
  button.textContent = said.textContent = copied ? "Copied" : "Selected";
  setTimeout(() => {
    button.textContent = "Copy";
    said.textContent = "";
  }, 2000);
}

let typing;
document.addEventListener("input", ({ target: { form, id } }) => {
  if (form?.id !== "filters") return;
  clearTimeout(typing);
  typing = setTimeout(() => filter(form, id === "search"), 200);
});
document.addEventListener("submit", (event) => {
  if (event.target.id !== "filters") return;
  event.preventDefault();
  filter(event.target);
});
addEventListener("popstate", restore);
document.addEventListener("click", ({ target }) => {
  if (target.matches(".copy")) copy(target);
});
document.addEventListener("keydown", (event) => {
  const search = document.getElementById("search");
  if (event.key !== "/" || !search || event.target.matches("input, select")) return;
  event.preventDefault();
  search.focus();
});

if (main.dataset.edition) {
  pulse.hidden = false;
  setInterval(poll, POLL_MS);
  document.addEventListener("visibilitychange", poll);
}
