// Opens the run, and takes its ticks as they come until it is over.

import { App } from "./app.js";
import { Run } from "./run.js";
import { Refusal, fetchDocument } from "./source.js";
import { showBanner, showTitle } from "./status.js";
import { Theme } from "./theme.js";

async function follow({ run, player, details, refresh, disconnect }) {
  let isFromLiveRun = false;
  while (!run.state.summary) {
    const { scenes, state } = await fetchDocument(`scenes/${run.scenes.length}`, `?seen=${run.state.version}`);
    isFromLiveRun ||= Boolean(state && "control" in state);
    // The newest tick waits for its frames and beliefs, so that they do not flicker in after it.
    if (isFromLiveRun && player.isFollowing && scenes.length) await details.load(run.last + scenes.length);
    player.isFollowing &&= isFromLiveRun;
    for (const scene of scenes) run.add(scene);
    run.state = state ?? run.state;
    if (isFromLiveRun) details.keepAll().catch(disconnect);
    refresh();
  }
}

const theme = new Theme(() => {});
addEventListener("hashchange", () => location.reload());
try {
  const run = new Run(await fetchDocument("mission"));
  showTitle(run);
  const app = new App(run, theme);
  await follow(app).catch(app.disconnect);
} catch (error) {
  showBanner(error instanceof Refusal ? error.message : `The run could not be opened: ${error.message}`);
}
