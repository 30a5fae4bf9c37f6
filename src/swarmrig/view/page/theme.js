// Light or dark, and the style sheet's colours for the canvases.

import { recall, remember } from "./memory.js";

const NAMES = "field line grid ink muted accent no-fly tone-open tone-done tone-alert tone-plain delivered dropped wrong warning";

export class Theme {
  constructor(onChange) {
    this.onChange = onChange;
    const system = matchMedia("(prefers-color-scheme: dark)");
    system.addEventListener("change", () => this.set(system.matches));
    this.set(recall("localStorage", "dark") ?? system.matches);
  }

  toggle() {
    this.set(!this.isDark);
    remember("localStorage", "dark", this.isDark);
  }

  set(isDark) {
    this.isDark = isDark;
    document.documentElement.dataset.theme = isDark ? "dark" : "light";
    const style = getComputedStyle(document.body);
    const read = (name) => style.getPropertyValue(`--${name}`).trim();
    this.colours = Object.fromEntries(NAMES.split(" ").map((name) => [name, read(name)]));
    this.colours.fleet = read("fleet").split(" ");
    this.colours.font = style.fontFamily;
    this.onChange();
  }
}

export const colourOf = ({ colours, run }, node) =>
  node === run.ground ? colours.ink : colours.fleet[node % colours.fleet.length];
