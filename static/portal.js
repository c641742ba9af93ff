// Shared portal behaviour: closes menus, and reloads pages restored by the Back button.
(() => {
  // Menus close on Escape, and on a click elsewhere.
  const closeMenus = (clickedElement) =>
    document.querySelectorAll("details.menu[open]").forEach((menu) => (menu.open = menu.contains(clickedElement)));
  document.addEventListener("click", (event) => closeMenus(event.target));
  document.addEventListener("keydown", (event) => event.key === "Escape" && closeMenus(null));

  // A page restored from the back/forward cache has stale progress and prices.
  addEventListener("pageshow", (event) => event.persisted && location.reload());
})();
