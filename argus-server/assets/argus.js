// Every page works without this. It signs in from the printed link, keeps a sign-in for plain
// addresses, and keeps pages up to date.

// The cookie is sent only under a secret path. It is kept where no other port can read it.
const secretPath = location.pathname.match(/^\/s\/[0-9a-f]+(?=\/)/)?.[0] ?? "";
const plainPath = location.pathname.slice(secretPath.length);
const address = location.origin + location.pathname + location.search;

function keptPath() {
  try {
    return localStorage.getItem("path") ?? "";
  } catch {
    return ""; // The browser allows no storage.
  }
}

function keepPath(path) {
  try {
    localStorage.setItem("path", path);
  } catch {} // The secret path then stays in the address.
}

function signIn(form) {
  const next = form.elements.next.value;
  const wasRefused = Boolean(form.querySelector("[role=alert]"));
  // Being sent here under the kept path means that its cookie is gone, or its token revoked.
  if (secretPath === keptPath() && !wasRefused) keepPath("");
  // So that signing in ends the sign-in before it.
  if (keptPath()) form.action = `${keptPath()}/signin`;
  if (location.hash.startsWith("#argus_")) {
    form.elements.token.value = location.hash.slice(1);
    history.replaceState(null, "", location.pathname);
    form.submit();
  } else if (keptPath() && !wasRefused && isAPage(next)) {
    form.hidden = true;
    location.replace(keptPath() + next + location.hash);
  }
}

// A path with `..` would leave the secret path, and come back here for ever.
function isAPage(path) {
  return path.startsWith("/") && new URL(keptPath() + path, address).pathname.startsWith(`${keptPath()}/`);
}

const signin = document.getElementById("signin");
if (document.getElementById("signout") && secretPath) keepPath(secretPath);
// An address that is copied must not give the secret path away.
if (secretPath && (signin || secretPath === keptPath())) {
  history.replaceState(null, "", location.origin + plainPath + location.search + location.hash);
}
if (signin) {
  signIn(signin);
  // Pasting the printed link into this tab changes only the fragment, and loads nothing.
  addEventListener("hashchange", () => signIn(signin));
}

// Older browsers do not open what is folded around a link's target.
function openTarget() {
  const target = document.getElementById(location.hash.slice(1));
  for (let outer = target; outer; outer = outer.parentElement) {
    if (outer instanceof HTMLDetailsElement) outer.open = true;
  }
  target?.scrollIntoView();
}
addEventListener("hashchange", openTarget);
openTarget();

for (const button of document.querySelectorAll("[data-copies]")) {
  button.hidden = !navigator.clipboard;
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(document.getElementById(button.dataset.copies).textContent);
    button.textContent = "Copied";
  });
}

const regions = [...document.querySelectorAll("[data-live]")];
const shown = new Map(regions.map((region) => [region, region.innerHTML]));

// A plan must not change under someone who is giving their reason for approving it.
function isInUse(region) {
  const fields = [...region.querySelectorAll("textarea")];
  const isSelected = !getSelection().isCollapsed && getSelection().containsNode(region, true);
  return isSelected || fields.some((field) => field.value || field === document.activeElement);
}

function update(region, fresh) {
  if (!fresh || fresh.innerHTML === shown.get(region)) return;
  if (isInUse(region)) {
    const offer = (place) => ["[name=plan]", "[name=decision]"].map((it) => place.querySelector(it)?.value).join();
    const warning = region.querySelector("[data-outdated]");
    if (warning) warning.hidden = offer(region) === offer(fresh);
    return;
  }
  const controls = () => [...region.querySelectorAll("a, button, summary")];
  const focused = controls().indexOf(document.activeElement);
  const wereOpen = [...region.querySelectorAll("details")].map((details) => details.open);
  shown.set(region, fresh.innerHTML);
  region.replaceChildren(...fresh.childNodes);
  region.querySelectorAll("details").forEach((details, at) => (details.open = wereOpen[at] ?? details.open));
  controls()[focused]?.focus({ preventScroll: true });
}

async function refresh() {
  if (!document.hidden) {
    const response = await fetch(address, { redirect: "manual" }).catch(() => null);
    const text = response?.ok && (await response.text().catch(() => null));
    const isSignedOut = response?.type === "opaqueredirect";
    document.getElementById("signed-out").hidden = !isSignedOut;
    document.getElementById("offline").hidden = Boolean(text) || isSignedOut;
    const page = new DOMParser().parseFromString(text || "", "text/html");
    regions.forEach((region) => update(region, page.getElementById(region.id)));
  }
  setTimeout(refresh, regions[0].dataset.live * 1000);
}
if (regions.length) setTimeout(refresh, 1000);
