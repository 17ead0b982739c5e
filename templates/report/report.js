// The page reads well without this. It opens what a link points to, filters jobs, and traces needs.
const all = (selector) => [...document.querySelectorAll(selector)];

function reveal(hash) {
  const target = document.getElementById(decodeURIComponent(hash.slice(1)));
  if (!target?.matches("details")) return;
  target.hidden = false;
  for (let fold = target; fold; fold = fold.parentElement.closest("details")) fold.open = true;
  target.scrollIntoView();
  setTimeout(() => target.querySelector("summary").focus({ preventScroll: true }));
}
addEventListener("hashchange", () => reveal(location.hash));
reveal(location.hash);

addEventListener("click", ({ target }) => {
  const link = target.closest("a");
  if (link) reveal(link.getAttribute("href"));
  const picture = target.closest("figure button");
  if (picture) picture.ariaPressed = String(picture.closest("figure").classList.toggle("large"));
});

for (const filter of all(".filter")) {
  filter.hidden = false;
  filter.addEventListener("input", ({ target }) => {
    const wanted = target.value.trim().toLowerCase();
    const jobs = all(".job");
    for (const job of jobs) job.hidden = !job.firstElementChild.textContent.toLowerCase().includes(wanted);
    for (const rest of all("#other-jobs")) {
      rest.open = Boolean(wanted);
      rest.firstElementChild.hidden = Boolean(wanted);
    }
    filter.querySelector("output").value = wanted && `${jobs.filter((job) => !job.hidden).length} of ${jobs.length}`;
  });
}

for (const dag of all(".dag")) {
  dag.parentElement.scrollLeft = (dag.parentElement.scrollWidth - dag.parentElement.clientWidth) / 2;
  dag.addEventListener("pointerover", ({ target }) => {
    const job = target.closest("a")?.dataset.job;
    for (const edge of all(".dag path")) edge.classList.toggle("lit", [edge.dataset.from, edge.dataset.to].includes(job));
  });
}
