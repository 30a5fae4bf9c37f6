// What the timeline charts. Each measure is a part and a whole, from one tick's figures.

import { number, percent } from "./words.js";

const ofWhole = (part, whole) => `${number(part)} of ${number(whole)}`;

export function measuresFor(run) {
  const delivery = {
    name: "Frames delivered",
    about: "Of the frames due at a receiver in range, or addressed to one",
    of: (figures) => [figures.delivered, figures.delivered + figures.dropped],
    words: (part, whole) => percent(part / whole),
  };
  const contact = {
    name: "Linked to ground",
    about: "Live vehicles with a radio path to the ground station, over any number of hops",
    of: (figures) => [figures.in_contact, figures.live],
  };
  const hearing = {
    name: "Heard a frame",
    about: "Live vehicles that received a frame in this tick",
    of: (figures) => [figures.hearing, figures.live],
  };
  return [progress(run), delivery, run.formation ? hearing : contact].map((measure) => ({ words: ofWhole, ...measure }));
}

function progress(run) {
  if (run.formation) {
    const about = "Live vehicles on the cell that they take for their slot";
    return { name: "On their slot", about, of: (figures) => [figures.on_slot, figures.live] };
  }
  if (run.areas.size) {
    const of = (figures) => [figures.areas_visited, figures.areas_total];
    const second = (figures) => [figures.areas_reported, figures.areas_total];
    return { name: "Areas visited", about: "The dashed line is what the ground station knows of", of, second };
  }
  return { name: "Vehicles live", about: "Frozen ones too", of: (figures) => [figures.live, run.ground] };
}
