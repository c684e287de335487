const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const cards = all(".card");

// A Mac spells accents apart from their letters, and a keyboard does not.
const plain = (text) => text.normalize("NFC").toLowerCase();
const filter = document.querySelector("#filter");

function applyFilter() {
  const ticked = (name) => all(`[name=${name}]:checked`, filter).map((box) => box.value);
  const [verdicts, tags] = [ticked("verdict"), ticked("tag")];
  const typed = filter.querySelector("[type=search]").value.trim();
  const words = plain(typed).split(/\s+/);
  for (const card of cards) {
    const name = plain(card.querySelector(".name").textContent);
    const tagged = !tags.length || card.dataset.tags.split(" ").some((tag) => tags.includes(tag));
    card.hidden = !(tagged && verdicts.includes(card.dataset.verdict) && words.every((word) => name.includes(word)));
  }
  for (const tile of all(".tile")) tile.hidden = document.getElementById(tile.dataset.card).hidden;
  // A group is shown whole, or the copy that was looked for would stand alone.
  for (const group of all(".group")) if (group.querySelector(".tile:not([hidden])")) all(".tile", group).forEach((tile) => (tile.hidden = false));
  for (const section of all(".filtered")) section.hidden = !section.querySelector(".tile:not([hidden])");
  const shown = cards.filter((card) => !card.hidden).length;
  const status = `${shown ? "Filtered:" : "No file matches the filter:"} ${shown} of ${cards.length} shown`;
  document.querySelector("#shown").textContent = shown < cards.length ? status + (typed ? `, for "${typed}".` : ".") : "";
}

if (filter) {
  filter.addEventListener("submit", (event) => event.preventDefault());
  filter.addEventListener("input", applyFilter);
  // After Back, a browser restores the controls without telling, and only once the page shows.
  addEventListener("pageshow", () => (applyFilter(), setTimeout(applyFilter)));
}

const zoom = document.querySelector("#zoom");
const [pane, level] = [zoom.querySelector("div"), zoom.querySelector("input")];

function applyZoom(x = (pane.scrollLeft + pane.clientWidth / 2) / pane.scrollWidth, y = (pane.scrollTop + pane.clientHeight / 2) / pane.scrollHeight) {
  const [image, times] = [pane.firstChild, 2 ** level.value];
  image.style.width = `${image.dataset.width * times}px`;
  image.style.height = `${image.dataset.height * times}px`;
  zoom.querySelector("output").value = `${Math.round(100 * times)}%`;
  pane.scrollTo(x * pane.scrollWidth - pane.clientWidth / 2, y * pane.scrollHeight - pane.clientHeight / 2);
}
level.addEventListener("input", () => applyZoom());

const main = document.querySelector("main");
main.addEventListener("click", (event) => {
  const { target } = event;
  const linked = document.getElementById(target.closest("a")?.hash.slice(1));
  if (linked?.matches(".card")) Object.assign(linked, { open: true, hidden: false });
  if (target.matches("figure img, .cue img")) {
    const image = target.cloneNode();
    Object.assign(image.dataset, { width: target.naturalWidth, height: target.naturalHeight });
    pane.replaceChildren(image);
    zoom.showModal();
    applyZoom(event.offsetX / target.clientWidth, event.offsetY / target.clientHeight);
  }
});
main.addEventListener("input", ({ target }) => target.closest(".compare").style.setProperty("--shown", `${target.value}%`));

// On paper, whatever has a finding is shown in full, with its original beside the overlay. The rest take one line.
const NOTABLE = ".notable, [data-tags~=pdf-overlay], [data-tags~=thumbnail]";
const restore = [];
addEventListener("beforeprint", () => {
  for (const card of cards.filter((card) => !card.hidden && (card.open || card.matches(NOTABLE)))) {
    const [wasOpen, frame] = [card.open, card.querySelector(".compare .frame")];
    card.open = true;
    const original = frame?.querySelector(".mark").getAttribute("d") ? frame.cloneNode(true) : null;
    original?.querySelector("svg").remove();
    if (original) frame.before(original);
    restore.push(() => ((card.open = wasOpen), original?.remove()));
  }
});
addEventListener("afterprint", () => restore.splice(0).forEach((undo) => undo()));
