// The server makes all of the HTML. This sends forms, takes dropped files, and follows tasks.

let busy = false;

// send posts a form. The answer is the next page's address, or a message to show in the form.
function send(form, submitter) {
  if (busy) return;
  const problem = form.querySelector(".problem") ?? document.querySelector(".problem") ?? addProblem(form);
  const upload = form.querySelector("progress");
  const data = new FormData(form, submitter);
  const setBusy = (on) => {
    busy = on;
    submitter?.setAttribute("aria-busy", on);
    upload?.toggleAttribute("hidden", !on);
  };
  const request = new XMLHttpRequest();
  request.open("POST", form.getAttribute("action"));
  request.responseType = "document";
  if (upload) request.upload.onprogress = (event) => (upload.value = event.loaded / event.total);
  request.onloadend = () => {
    if (request.status === 204) return location.assign(request.getResponseHeader("Location"));
    if (request.status === 401) return location.reload();
    setBusy(false);
    if (upload) form.reset();
    problem.replaceChildren(request.response?.querySelector(".notice") ?? unanswered(request.status));
    problem.focus();
  };
  setBusy(true);
  request.send(upload ? data : new URLSearchParams(data));
}

function addProblem(form) {
  const problem = Object.assign(document.createElement("div"), { className: "problem", role: "alert", tabIndex: -1 });
  form.after(problem);
  return problem;
}

function unanswered(status) {
  const textContent = status ? `The server refused that (status ${status}).` : "The server did not answer, or broke off a file that is too large for it.";
  return Object.assign(document.createElement("p"), { className: "notice bad", textContent });
}

// unsaved is the form, if any, whose edits would be lost by leaving the page.
let unsaved = null;
addEventListener("input", (event) => (unsaved = event.target.closest("[data-guarded]") ?? unsaved));
addEventListener("beforeunload", (event) => unsaved && !busy && event.preventDefault());
addEventListener("pageshow", (event) => event.persisted && location.reload());

addEventListener("submit", (event) => {
  const form = event.target;
  if (form.getAttribute("method") !== "post" || "plain" in form.dataset) return;
  event.preventDefault();
  if (!unsaved || unsaved === form || confirm("The changes in the table are not saved. Go on without them?")) send(form, event.submitter);
});

// A button with data-set gives its value to the field with that id.
addEventListener("click", (event) => {
  const button = event.target.closest("[data-set]");
  if (!button) return;
  const field = document.getElementById(button.dataset.set);
  field.value = button.value;
  field.focus();
});

// A form with data-decides says what another shows, which is out of date once it changes.
addEventListener("input", (event) => {
  const form = event.target.closest("[data-decides]");
  form?.querySelector("button").classList.add("primary");
  document.getElementById(form?.dataset.decides)?.setAttribute("inert", "");
});

const picker = document.querySelector(".drop input");
if (picker) {
  const zone = picker.closest(".drop");
  picker.onchange = () => picker.files.length && send(picker.form);
  addEventListener("dragover", (event) => {
    event.preventDefault();
    zone.classList.add("over");
  });
  addEventListener("dragleave", () => zone.classList.remove("over"));
  addEventListener("drop", (event) => {
    event.preventDefault();
    zone.classList.remove("over");
    picker.files = event.dataTransfer.files;
    picker.onchange();
  });
}

// follow keeps a part of the page fresh, and loads the whole again once that part is gone.
async function follow(part) {
  for (let pause = 100; "live" in part.dataset; pause = Math.min(2 * pause, 1000)) {
    await new Promise((done) => setTimeout(done, pause));
    const answer = await fetch(location.href).catch(() => null);
    if (!answer || answer.status >= 500 || part.contains(document.activeElement)) continue;
    const fresh = new DOMParser().parseFromString(await answer.text(), "text/html").getElementById(part.id);
    if (!fresh) return location.reload();
    if (fresh.isEqualNode(part)) continue;
    part.replaceWith(fresh);
    part = fresh;
  }
}
document.querySelectorAll("[data-live]").forEach(follow);
