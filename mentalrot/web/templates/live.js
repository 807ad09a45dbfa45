// The server's camera or stream. Frames are asked for only while they can be seen.
import { $, ask, asFile, write } from "./parts.js";
import { upload } from "./photos.js";
import { complain, session } from "./session.js";

const FRAME_MILLISECONDS = 80;
let watching = false;

function draw({ picture, counts = [], problem }) {
  $("#frame").hidden = $("#keep-frame").disabled = !picture;
  if (picture) $("#frame").src = picture;
  const inView = counts.map(([label, count]) => `${count} × ${label}`).join(", ");
  const nothing = session.state.things.length ? "None of your things is in view." : "There is nothing to look for yet.";
  write($("#in-view"), problem ? `${problem} Trying again…` : !picture ? "Opening the stream…" : inView || nothing);
}

async function watch() {
  watching = true;
  while (location.hash === "#live" && !document.hidden) {
    draw(await ask("live").catch(error => ({ problem: error.message })));
    await new Promise(resolve => setTimeout(resolve, FRAME_MILLISECONDS));
  }
  draw({});
  watching = false;
}

export function showLive() {
  if (!session.state.stream) return location.replace("#things");
  write($("#live h1"), session.state.stream);
  if (!watching) watch();
}

$("#keep-frame").onclick = async () => {
  try {
    const { picture } = await ask("live?plain=true");
    if (picture) await upload([await asFile(picture, `live ${new Date().toLocaleString("sv").replaceAll(":", ".")}.jpg`)]);
  } catch (error) {
    complain(error.message);
  }
};
