// Keeps the page fresh, and says so when it cannot. The server draws everything, so all else works without this.
"use strict";

const LIVE_EVERY_MS = 3000;
const HISTORY_EVERY_MS = 60000;
const LOST_AFTER_MS = 15000;

// Change only what differs, so that the focus, an open section and a playing clip stay as they are.
function morph(old, fresh) {
  if (old.nodeName !== fresh.nodeName || old.id !== fresh.id) return old.replaceWith(fresh);
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  if (old.nodeName === "IMG" && !old.complete) return; // a slow link finishes one picture before the next
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  const children = [...fresh.childNodes];
  for (const child of [...old.children]) {
    if (child.id && !children.some((other) => other.id === child.id)) child.remove();
  }
  children.forEach((child, place) => {
    const same = child.id && [...old.children].find((other) => other.id === child.id);
    const here = old.childNodes[place];
    if (same && same !== here) old.insertBefore(same, here);
    if (same || (here && !here.id && !child.id)) morph(same || here, child);
    else old.insertBefore(child, here ?? null);
  });
  while (old.childNodes.length > children.length) old.lastChild.remove();
}

async function refresh(address, ...ids) {
  const stop = new AbortController();
  setTimeout(() => stop.abort(), 2 * LOST_AFTER_MS);
  const response = await fetch(address, { headers: { "Fishguard-Refresh": "1" }, signal: stop.signal });
  if (response.status === 401) location.reload(); // the password has changed
  if (!response.ok) throw new Error(response.statusText);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const focused = document.activeElement;
  for (const id of ids) morph(document.getElementById(id), page.getElementById(id));
  if (focused !== document.activeElement) focused.focus({ preventScroll: true });
  return page;
}

// Run `step` again and again while the page is in view, and at once when it comes back into view.
function repeat(step, everyMs) {
  let timer = null;
  let isBusy = false;
  async function run() {
    if (isBusy || document.hidden) return;
    clearTimeout(timer);
    isBusy = true;
    const waitMs = await step().then(() => everyMs, () => LIVE_EVERY_MS);
    isBusy = false;
    timer = setTimeout(run, waitMs);
  }
  document.addEventListener("visibilitychange", run);
  run();
}

function followLive() {
  const banner = document.getElementById("lost");
  let title = document.title;
  let freshAtMs = performance.timeOrigin; // the wall clock runs on while a phone sleeps
  function show() {
    const isLost = Math.abs(Date.now() - freshAtMs) > LOST_AFTER_MS;
    banner.hidden = !isLost;
    document.body.classList.toggle("lost", isLost);
    document.title = isLost ? banner.firstElementChild.textContent : title;
  }
  setInterval(show, 1000);
  document.addEventListener("visibilitychange", show);
  repeat(async () => {
    const askedAtMs = Date.now();
    freshAtMs = await refresh(location.href, "live", "last-contact").then(
      (page) => ((title = page.title), askedAtMs),
      () => 0,
    );
    show();
  }, LIVE_EVERY_MS);
}

function followHistory(section) {
  let address = section.dataset.source;
  repeat(() => refresh(address, section.id), HISTORY_EVERY_MS);
  section.addEventListener("click", (event) => {
    const link = event.target.closest("a");
    if (!link) return;
    event.preventDefault();
    address = link.href;
    refresh(address, section.id).catch(() => location.assign(address));
  });
}

if (document.getElementById("live")) followLive();
document.querySelectorAll("[data-source]").forEach(followHistory);
