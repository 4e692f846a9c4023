// What an app does with the client. Messages are only ever added as text nodes.

import { Inbox } from "../bell/inbox.js";

const byId = (id) => document.getElementById(id);
const [login, status] = [byId("login"), byId("status")];
let inbox = null;

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function say(text, live = false) {
  status.textContent = text;
  status.className = live ? "live" : "";
}

function row({ id, title, body, read, created_at }) {
  const toggle = () => (read ? inbox.unread(id) : inbox.read(id));
  return element(
    "li",
    { className: read ? "" : "unread" },
    element("time", {}, new Date(created_at).toLocaleTimeString()),
    element("strong", {}, title ?? ""),
    element("p", {}, body ?? ""),
    element("button", { onclick: toggle }, read ? "Mark unread" : "Mark read"),
    element("button", { onclick: () => inbox.archive(id) }, "Archive"),
  );
}

function draw() {
  say(inbox.connected ? "Live" : "Connecting", inbox.connected);
  byId("inbox").hidden = false;
  byId("count").textContent = inbox.unreadCount;
  byId("count").hidden = !inbox.unreadCount;
  byId("messages").replaceChildren(...inbox.messages.map(row));
  byId("more").hidden = !inbox.hasMore;
}

async function askForToken(who) {
  const response = await fetch("bell/token", { method: "POST", body: JSON.stringify(who) });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.detail);
  return answer;
}

async function open() {
  const who = Object.fromEntries(new FormData(login));
  const { url } = await askForToken(who);
  const ended = who.tenant ? "This user or tenant is gone." : "This user has been erased.";
  inbox?.close();
  inbox = new Inbox({ url, getToken: () => askForToken(who) });
  inbox.addEventListener("change", draw);
  inbox.addEventListener("error", ({ detail }) => say(detail.message));
  inbox.addEventListener("end", () => say(ended));
}

addEventListener("unhandledrejection", ({ reason }) => say(reason.message));
byId("read-all").onclick = () => inbox.readAll();
byId("more").onclick = () => inbox.loadMore();
login.onsubmit = (event) => {
  event.preventDefault();
  open();
};

// From the fragment, which is sent to no server: #user=42&key=...
for (const [name, value] of new URLSearchParams(location.hash.slice(1))) {
  if (["user", "app", "tenant", "key"].includes(name)) login.elements[name].value = value;
}
if (login.checkValidity()) open();
