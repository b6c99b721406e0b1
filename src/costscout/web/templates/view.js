// Every page works without this. It keeps a person's place, follows a run, and zooms a drawing.
"use strict";

// After a form, what was worked on stands at the same height in the window, whatever has changed above it.
addEventListener("submit", ({ target: form, submitter }) => {
  if (form.method !== "post") return;
  const place = form.matches(".editor") ? form : form.closest("[id][tabindex]");
  const anchor = place.matches(".panel, .editor") ? document.querySelector("main") : place;
  const kept = { id: anchor.id, top: anchor.getBoundingClientRect().top, row: submitter?.name === "more" };
  sessionStorage.setItem("place", JSON.stringify(kept));
});

// A double click would come back as a change by someone else.
addEventListener("click", (event) => event.detail > 1 && event.target.closest("button") && event.preventDefault());

const kept = JSON.parse(sessionStorage.getItem("place"));
sessionStorage.removeItem("place");

function takePlace() {
  const anchor = kept && document.getElementById(kept.id);
  if (anchor) scrollBy(0, anchor.getBoundingClientRect().top - kept.top);
  const wanted = document.querySelector("[autofocus]");
  if (wanted) {
    (kept?.row ? wanted.querySelector("input, textarea") : wanted).focus({ preventScroll: true });
    wanted.scrollIntoView({ block: "nearest" });
  } else if (!anchor && !location.hash) {
    document.getElementById("marked")?.scrollIntoView({ block: "center" });
  }
}
takePlace();
addEventListener("load", takePlace);

addEventListener("keydown", ({ key, target }) => {
  const popup = key === "Escape" && target.closest(".agenda details[open]");
  if (popup) {
    popup.open = false;
    popup.querySelector("summary").focus();
  }
});
addEventListener("click", ({ target }) => {
  const own = target.closest(".agenda details");
  for (const other of document.querySelectorAll(".agenda details[open]")) other.open = other === own;
  if (own && target.closest("summary")) setTimeout(() => own.open && own.querySelector("textarea").focus());
});

async function follow() {
  if (!document.querySelector("[data-live]")) return;
  try {
    if (!document.hidden) {
      const page = new DOMParser().parseFromString(await (await fetch(location.href)).text(), "text/html");
      for (const old of document.querySelectorAll("[data-follows]")) {
        const fresh = page.getElementById(old.id);
        const focused = old.contains(document.activeElement) && document.activeElement.getAttribute("href");
        if (fresh && !fresh.isEqualNode(old)) {
          old.replaceWith(fresh);
          [...fresh.querySelectorAll("a")].find((link) => link.getAttribute("href") === focused)?.focus({ preventScroll: true });
        }
      }
    }
    setTimeout(follow, 2000);
  } catch {
    // The server has stopped, and the page stays as it last was.
  }
}
setTimeout(follow, 2000);

// A click zooms in on that point or out again, and dragging moves the sheet.
const viewer = document.getElementById("viewer");
if (viewer) {
  const picture = viewer.querySelector("img");
  let dragged = 0;
  picture.draggable = false;
  viewer.addEventListener("pointerdown", () => (dragged = 0));
  viewer.addEventListener("pointermove", ({ buttons, pointerType, movementX, movementY }) => {
    if (buttons !== 1 || pointerType !== "mouse") return;
    dragged += Math.abs(movementX) + Math.abs(movementY);
    viewer.scrollBy(-movementX, -movementY);
  });
  viewer.addEventListener("click", ({ clientX, clientY }) => {
    if (dragged > 4) return;
    const { left, top, width, height } = picture.getBoundingClientRect();
    if (!viewer.classList.toggle("zoomed")) return;
    picture.src = picture.dataset.full;
    const across = ((clientX - left) / width) * picture.width, down = ((clientY - top) / height) * picture.height;
    viewer.scrollTo(across - viewer.clientWidth / 2, down - viewer.clientHeight / 2);
    viewer.scrollIntoView({ block: "nearest" });
  });
  document.getElementById("spot")?.scrollIntoView({ block: viewer.matches(".zoomed") ? "center" : "nearest", inline: "center" });
}
