// Keeps the workflow editor's unsaved steps in sessionStorage until they are saved or discarded, and restores them
// after a login, a language change, a navigation or a reload.
(() => {
  const { user, saved } = document.currentScript.dataset;
  const getStorageKey = (draftKey) => `draft ${user} ${draftKey}`;
  if (saved) sessionStorage.removeItem(getStorageKey(saved));

  const getEditor = () => document.getElementById("editor");
  if (!getEditor()) return;
  const storageKey = getStorageKey(getEditor().dataset.draftKey);
  let isNavigating = false;

  function saveDraft() {
    const values = {};
    for (const [name, value] of new FormData(getEditor())) (values[name] ??= []).push(value);
    delete values.csrfmiddlewaretoken;
    sessionStorage.setItem(storageKey, JSON.stringify(values));
  }

  function restoreDraft(draft) {
    const token = getEditor().elements.csrfmiddlewaretoken.value;
    const values = { ...JSON.parse(draft), action: "restore", csrfmiddlewaretoken: token };
    // The source is not the form, because HTMX would merge the form's values with the draft's.
    const request = { source: "#main", target: "#editor", select: "#editor", swap: "outerHTML", values };
    htmx.ajax("POST", location.pathname, request).catch(() => {});
  }

  document.addEventListener("input", ({ target }) => target.closest("#editor") && saveDraft());
  document.addEventListener("htmx:afterSettle", () => "unsaved" in getEditor().dataset && saveDraft());

  // Block input during a request: the swap replaces the form and would discard it.
  document.addEventListener("htmx:beforeRequest", () => (getEditor().inert = true));
  document.addEventListener("htmx:afterRequest", () => (getEditor().inert = false));

  // Only closing the tab loses a draft, so links and form submissions need no confirmation.
  document.addEventListener("click", ({ target }) => {
    isNavigating = Boolean(target.closest("a"));
    if (target.closest("[data-discard]")) sessionStorage.removeItem(storageKey);
  });
  document.addEventListener("submit", () => (isNavigating = true));
  addEventListener("beforeunload", (event) => {
    if (sessionStorage.getItem(storageKey) && !isNavigating) event.preventDefault();
  });

  if ("unsaved" in getEditor().dataset) saveDraft();
  else if (sessionStorage.getItem(storageKey)) restoreDraft(sessionStorage.getItem(storageKey));
})();
