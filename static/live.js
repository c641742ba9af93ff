// Refreshes a job's page as its progress arrives over the WebSocket. See templates/jobs/live.html.
// Every change is followed by a refresh that starts after it and is applied, so the final state is never missed.
(() => {
  const REFRESH_INTERVAL_MS = 1000;
  const watcher = document.getElementById("watcher");
  const getProgress = () => document.getElementById("progress").dataset;
  const findLiveElements = (selector) =>
    document.querySelectorAll(`:is(#live, #actions, #budget-pause) :is(${selector})`);

  let lastProgress = { ...getProgress() };
  let isOutdated = false;
  let isRefreshing = false;
  let refreshedAt = Date.now();
  let timer;
  let hasSocketFailed = false;
  let isPointerDown = false;
  let wasInterrupted = false;

  // A refresh must not replace the element being clicked, or overwrite the response to the user's own request.
  const isUserBusy = () => isPointerDown || document.querySelector(".htmx-request:not(#watcher), .stale");

  function scheduleRefresh(delay = refreshedAt + REFRESH_INTERVAL_MS - Date.now()) {
    isOutdated = true;
    clearTimeout(timer);
    timer = setTimeout(refreshPage, delay);
  }

  async function refreshPage() {
    if (isRefreshing || getProgress().status === "deleted") return;
    if (isUserBusy()) return scheduleRefresh(REFRESH_INTERVAL_MS / 10);
    isRefreshing = true;
    isOutdated = false;
    wasInterrupted = false;
    const selectOOB = hasSocketFailed ? "#actions,#budget-pause,#progress" : "#actions,#budget-pause";
    const request = { source: watcher, target: "#live", select: "#live", selectOOB, swap: "outerHTML" };
    await htmx.ajax("GET", location.pathname + location.search, request).catch(() => {}); // requests.js reports it
    isRefreshing = false;
    refreshedAt = Date.now();
    const isThrottled = lastProgress.status === "running" || hasSocketFailed;
    if (isOutdated) scheduleRefresh(isThrottled ? REFRESH_INTERVAL_MS : REFRESH_INTERVAL_MS / 4);
  }

  // Map the elements matching `selector` by tag, id or text, and occurrence number. This key survives a refresh.
  function indexElements(selector) {
    const elementsByKey = new Map();
    const counts = new Map();
    for (const element of findLiveElements(selector)) {
      const name = element.tagName + (element.id || element.textContent.trim());
      counts.set(name, (counts.get(name) ?? 0) + 1);
      elementsByKey.set(`${name} ${counts.get(name)}`, element);
    }
    return elementsByKey;
  }

  function preserveControlState() {
    const CONTROL_SELECTOR = "summary, a, button, input:not([type=hidden])";
    const oldControls = indexElements(CONTROL_SELECTOR);
    const focused = document.activeElement;
    queueMicrotask(() => {
      for (const [name, element] of indexElements(CONTROL_SELECTOR)) {
        const oldElement = oldControls.get(name);
        if (!oldElement) continue;
        if (element.matches("summary")) element.parentElement.open = oldElement.parentElement.open;
        if (element.matches("input") && oldElement.value !== oldElement.defaultValue) element.value = oldElement.value;
        if (oldElement === focused) element.focus({ preventScroll: true });
      }
    });
  }

  document.addEventListener("htmx:wsAfterMessage", () => {
    const progress = { ...getProgress() };
    if (progress.status !== lastProgress.status && progress.status !== "running") scheduleRefresh(0);
    else if (progress.status !== lastProgress.status || progress.state !== lastProgress.state) scheduleRefresh();
    lastProgress = progress;
  });

  // Fall back to polling, which either keeps the page current or makes requests.js display the error.
  document.addEventListener("htmx:wsClose", () => {
    hasSocketFailed = true;
    if ("unfinished" in getProgress() && !isOutdated) scheduleRefresh();
  });

  document.addEventListener("htmx:beforeSend", ({ target }) => (wasInterrupted ||= target !== watcher));
  document.addEventListener("htmx:beforeSwap", (event) => {
    if (event.detail.requestConfig.elt !== watcher || !event.detail.shouldSwap) return;
    if (wasInterrupted || isUserBusy()) {
      event.preventDefault();
      isOutdated = true;
    } else preserveControlState();
  });
  watcher.addEventListener("htmx:afterRequest", ({ detail }) => {
    if (detail.successful) return;
    hasSocketFailed = true;
    isOutdated = detail.xhr.status !== 404;
  });

  addEventListener("pointerdown", ({ button }) => (isPointerDown = button === 0));
  for (const name of ["pointerup", "pointercancel", "change", "blur"]) {
    addEventListener(name, () => (isPointerDown = false));
  }

  htmx.config.wsReconnectDelay = () => REFRESH_INTERVAL_MS;
})();
