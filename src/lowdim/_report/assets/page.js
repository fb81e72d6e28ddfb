// The page around the figures: its menu, lines to copy, and cues that a box holds more.

function startPage() {
  const menu = byId("menu");
  document.addEventListener("click", (event) => {
    const { target } = event;
    menu.ariaExpanded = target === menu && menu.ariaExpanded === "false";
    if (target.matches(".copy")) copyLine(target);
    if (target.matches(".links a")) {
      // In a notebook's frame, the link itself would lead to the notebook's address.
      event.preventDefault();
      location.hash = target.hash;
      byId(target.hash.slice(1)).scrollIntoView();
    }
  });
  cueScrolling(document);
}

function copyLine(button) {
  getSelection().selectAllChildren(button.parentElement.querySelector("code"));
  // navigator.clipboard is refused in a notebook's frame.
  if (document.execCommand("copy")) button.textContent = "Copied";
  setTimeout(() => (button.textContent = "Copy"), 1500);
}

/** Have each card in `part` say in which directions its content goes on. */
function cueScrolling(part) {
  for (const box of part.querySelectorAll(".scroll, .sideways, pre")) {
    const card = box.closest(".card");
    const cue = () => {
      const right = box.scrollWidth - box.clientWidth - box.scrollLeft > 4;
      const below = !box.matches(".sideways") && box.scrollHeight - box.clientHeight - box.scrollTop > 4;
      if (right || below) card.dataset.more = `Scroll for more ${below ? "↓" : ""}${right ? "→" : ""}`;
      else delete card.dataset.more;
    };
    box.addEventListener("scroll", cue);
    const observer = new ResizeObserver(cue);
    [box, ...box.children].forEach((node) => observer.observe(node));
  }
}
