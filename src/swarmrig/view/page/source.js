// Where documents come from: the server, or the page itself in an exported file. They arrive as gzipped JSON.

import { byId } from "./dom.js";

const isExported = byId("api/mission") !== null;

export class Refusal extends Error {}

export async function fetchZipped(name, query = "") {
  return isExported ? bytesOf(byId(`api/${name}`).textContent) : (await request(name + query)).arrayBuffer();
}

export function bytesOf(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let place = 0; place < text.length; place++) bytes[place] = text.charCodeAt(place);
  return bytes;
}

export const unzip = (bytes) =>
  new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"))).json();

export const fetchDocument = async (name, query) => unzip(await fetchZipped(name, query));

let lastCommand = Promise.resolve();

/** One at a time, so that they arrive in the order of the clicks. */
export function sendCommand(command) {
  const send = () => request("control", { method: "POST", body: JSON.stringify(command) });
  return (lastCommand = lastCommand.then(send, send));
}

async function request(name, options) {
  const headers = { Authorization: `Bearer ${location.hash.slice(1)}` };
  const response = await fetch(`api/${name}`, { headers, ...options });
  if (!response.ok) throw new Refusal(await response.text());
  return response;
}
