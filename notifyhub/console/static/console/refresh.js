// Keeps the home page current, except while it is out of sight or a search is being typed.
setInterval(() => {
  if (!document.hidden && !document.querySelector("#q")?.value) location.reload();
}, 30_000);
