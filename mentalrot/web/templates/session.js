// What the server last said, and the one way in which the page asks for a change.
import { $, ask, write } from "./parts.js";

export const session = { state: null, doing: [], redraw: async () => {} };
const MILLISECONDS_TO_A_LETTER = 70;
let latest = 0, fading, failure = "";

export function say(text) {
  $("#message").textContent = text;
  clearTimeout(fading);
  fading = setTimeout(() => write($("#message"), ""), 3000 + text.length * MILLISECONDS_TO_A_LETTER);
}

export function complain(text, where = $("dialog[open] .problem") ?? $("#problem")) {
  write(where, text);
  where.hidden = !text;
  if (text) where.scrollIntoView({ block: "nearest" });
}

function showProgress() {
  const { photos = [], things = [] } = session.state ?? {}, bar = $("#progress progress");
  const done = photos.filter(photo => photo.current).length, doing = session.doing.at(-1);
  $("#progress").hidden = !doing && (done === photos.length || !things.length);
  write($("#progress span"), doing ?? `Searching photo ${Math.min(done + 1, photos.length)} of ${photos.length}`);
  if (doing || !done) bar.removeAttribute("value");
  else bar.value = done / photos.length;
}

export async function refresh(rescan = false) {
  const mine = ++latest;
  try {
    const state = await ask(`state?rescan=${rescan}`);
    if (mine !== latest) return;
    session.state = state;
    if (failure) complain((failure = ""), $("#problem"));
    showProgress();
    await session.redraw();
  } catch (error) {
    if (failure !== error.message) complain((failure = error.message), $("#problem"));
  }
}

// Runs `work` with its progress shown, and tells of its result or its error. Gives whether it worked.
// A second press while one is under way does nothing.
export async function attempt(doing, work) {
  if (session.doing.includes(doing)) return false;
  const submit = $("dialog[open] form .main");
  session.doing.push(doing);
  showProgress();
  complain("");
  if (submit) submit.textContent = doing;
  try {
    const change = await work();
    await refresh();
    if (change?.description) say(`${change.description}. ${change.remark ?? ""}`);
    return true;
  } catch (error) {
    complain(error.message);
    return false;
  } finally {
    session.doing.splice(session.doing.indexOf(doing), 1);
    showProgress();
    if (submit) submit.textContent = "Save";
  }
}

export function openForm(dialog, title, label, save) {
  const input = $("input[name=label]", dialog);
  write($("h2", dialog), title);
  complain("", $(".problem", dialog));
  input.value = label;
  $("form", dialog).onsubmit = async event => {
    event.preventDefault();
    if (await attempt("Saving…", () => save(input.value))) dialog.close();
  };
  dialog.showModal();
  input.select();
}

export function askName(title, label, about, save) {
  $("#about").replaceChildren(...about);
  openForm($("#naming"), title, label, save);
}
