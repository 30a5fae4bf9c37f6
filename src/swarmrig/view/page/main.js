// Opens the run, takes its ticks as they come until it is over, and finds the server again when it is lost.

import { App } from "./app.js";
import { Run } from "./run.js";
import { Refusal, fetchDocument, fetchZipped } from "./source.js";
import { showBanner, showTitle } from "./status.js";
import { Theme } from "./theme.js";

const RETRY_MS = 1000;

async function follow({ run, player, details, refresh, disconnect }, isFromLiveRun) {
  const keepAll = () => isFromLiveRun && details.keepAll().catch(disconnect);
  keepAll();
  for (let seen = ""; !run.state.summary; seen = run.state.version) {
    const { scenes, state } = await fetchDocument(`scenes/${run.scenes.length}`, `?seen=${seen}`);
    // The newest tick waits for its frames and beliefs, so that they do not flicker in after it.
    if (player.isFollowing && scenes.length) await details.load(run.last + scenes.length);
    for (const scene of scenes) run.add(scene);
    run.state = state ?? run.state;
    keepAll();
    refresh();
  }
}

async function stayConnected(app) {
  const isFromLiveRun = app.run.isLive;
  for (;;) {
    await follow(app, isFromLiveRun).catch(app.disconnect);
    if (!app.run.isLost) await new Promise((wake) => (app.onLost = wake));
    while (app.run.isLost) {
      await new Promise((wake) => setTimeout(wake, RETRY_MS));
      app.run.isLost = await fetchZipped("mission").then(() => false, () => true);
    }
    app.refresh();
  }
}

const theme = new Theme(() => {});
addEventListener("hashchange", () => location.reload());
try {
  const run = new Run(await fetchDocument("mission"));
  showTitle(run);
  stayConnected(new App(run, theme));
} catch (error) {
  showBanner(error instanceof Refusal ? error.message : `The run could not be opened: ${error.message}`);
}
