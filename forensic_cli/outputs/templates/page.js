const OPEN_AT_FIRST = 10;
const cards = [...document.querySelectorAll(".card")];
cards.slice(0, OPEN_AT_FIRST).forEach((card) => (card.open = true));

document.querySelector("main").addEventListener("input", ({ target }) => {
  target.closest(".compare").style.setProperty("--shown", `${target.value}%`);
});

const filter = document.querySelector("#filter");
filter?.addEventListener("submit", (event) => event.preventDefault());
filter?.addEventListener("input", () => {
  const wanted = [...filter.querySelectorAll(":checked")].map((box) => box.value);
  const text = filter.querySelector("[type=search]").value.toLowerCase();
  for (const card of cards) {
    const named = card.querySelector(".name").textContent.toLowerCase().includes(text);
    card.hidden = !(named && wanted.includes(card.dataset.verdict));
  }
});

// On paper, every suspect is shown in full, with its original beside the overlay. Other closed cards stay one line.
const restore = [];
addEventListener("beforeprint", () => {
  for (const card of cards.filter((card) => !card.hidden && (card.open || !card.matches(".no-evidence")))) {
    const [wasOpen, frame] = [card.open, card.querySelector(".frame")];
    card.open = true;
    card.querySelectorAll("img").forEach((image) => (image.loading = "eager"));
    const original = frame?.cloneNode(true);
    original?.querySelector("svg").remove();
    frame?.before(original);
    restore.push(() => ((card.open = wasOpen), original?.remove()));
  }
});
addEventListener("afterprint", () => restore.splice(0).forEach((undo) => undo()));
