// When an HTMX request or a form submission fails, keeps the user's input and shows an error banner with a retry
// button. A preview that no longer matches its form is marked stale until a request succeeds.
(() => {
  const config = document.querySelector("meta[name=request-failures]").dataset;
  const failedRequests = new Map(); // source element -> request configuration

  const createElement = (tag, properties) => Object.assign(document.createElement(tag), properties);

  function setStale(element, isStale) {
    element.classList.toggle("stale", isStale);
    element.inert = isStale;
  }

  function showErrorBanner(status, onRetry = retryRequests) {
    const messages = {
      0: config.offline,
      401: config.loggedOut,
      403: config.refused,
      404: config.gone,
      413: config.tooLarge,
    };
    const message = messages[status] ?? config.serverError;
    if (document.querySelector("#request-failure span")?.textContent === message) {
      document.querySelector("#request-failure button").onclick = onRetry;
      return;
    }
    const banner = createElement("p", { id: "request-failure", role: "alert" });
    banner.append(createElement("span", { textContent: message }));
    // Log in from another tab, so that this one keeps the user's input.
    if (status === 401) {
      banner.append(createElement("a", { href: config.loginUrl, target: "_blank", textContent: config.logIn }));
    }
    banner.append(createElement("button", { type: "button", textContent: config.retry, onclick: onRetry }));
    document.getElementById("request-failure")?.remove();
    document.body.prepend(banner);
  }

  function retryRequests() {
    for (const [source, { verb, path, triggeringEvent }] of failedRequests) {
      if (source.id === "watcher") continue; // live.js retries its own requests
      htmx.ajax(verb, path, { source, event: triggeringEvent }).catch(() => {});
    }
  }

  function handleFailure({ detail: { requestConfig, target, xhr } }) {
    failedRequests.set(requestConfig.elt, requestConfig);
    if (["change", "input", "submit"].includes(requestConfig.triggeringEvent?.type)) setStale(target, true);
    showErrorBanner(xhr.status);
  }

  for (const name of ["htmx:sendError", "htmx:timeout", "htmx:responseError"]) {
    document.addEventListener(name, handleFailure);
  }

  document.addEventListener("htmx:beforeSwap", ({ detail: { isError, target } }) => {
    if (isError) return;
    setStale(target, false);
    for (const [source, request] of failedRequests) {
      if (request.target === target || target.contains(source) || !source.isConnected) failedRequests.delete(source);
    }
    if (!failedRequests.size) document.getElementById("request-failure")?.remove();
  });

  for (const name of ["online", "focus"]) {
    addEventListener(name, () => document.querySelector(".stale") && retryRequests());
  }

  // Logging in again changes the CSRF cookie, so this page's forms must send the new token.
  const getCsrfCookie = () => document.cookie.match(/(?:^|; )csrftoken=(\w+)/)?.[1];
  const initialCookie = getCsrfCookie();
  const getRotatedToken = () => getCsrfCookie() !== initialCookie && getCsrfCookie();
  document.addEventListener("htmx:configRequest", ({ detail }) => {
    if (getRotatedToken() && detail.verb !== "get") detail.parameters.csrfmiddlewaretoken = getRotatedToken();
  });
  document.addEventListener("submit", ({ target }) => {
    const field = target.elements.csrfmiddlewaretoken;
    if (field && getRotatedToken()) field.value = getRotatedToken();
  });

  // A plain POST would replace the page, and its input, with the login page or the browser's error page.
  // So a form with fields is sent only once the server has confirmed the session.
  const SESSION_TIMEOUT_MS = 30_000;
  const pendingForms = new Set();
  let confirmedForm = null;

  const needsSessionCheck = (form) =>
    config.sessionUrl &&
    form.matches("[method=post i]:not([data-draft-key]):has(textarea, select, input:not([type=hidden]))");

  async function getSessionStatus() {
    const options = { method: "HEAD", redirect: "manual", signal: AbortSignal.timeout(SESSION_TIMEOUT_MS) };
    const response = await fetch(config.sessionUrl, options).catch(() => ({ status: 0 }));
    return response.type === "opaqueredirect" ? 401 : response.status;
  }

  // On `window`, so that it runs after any listener that handles the form itself.
  addEventListener("submit", async (event) => {
    const { target: form, submitter } = event;
    if (event.defaultPrevented || form === confirmedForm || !needsSessionCheck(form)) return;
    event.preventDefault();
    if (pendingForms.has(form)) return;
    pendingForms.add(form);
    const status = await getSessionStatus();
    pendingForms.delete(form);
    const submit = () => form.requestSubmit(submitter?.form === form ? submitter : null);
    if (status !== 204) return showErrorBanner(status, submit);
    confirmedForm = form;
    submit();
    confirmedForm = null;
  });
})();
