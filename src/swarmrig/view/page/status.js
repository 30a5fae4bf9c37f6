// How the run stands: the title, the pill beside it, the banner for what went wrong, and passing notices.

import { byId, setText } from "./dom.js";

const [NOTICE_MS, NOTICE_MS_PER_LETTER] = [4000, 50];
const OUTCOMES = { complete: "Complete", timeout: "Timed out", failed: "Failed", lost: "Fleet lost", interrupted: "Interrupted", error: "Error" };

let noticeTimer, lastNotice;

export function showTitle(run) {
  document.title = `${run.title} · Swarmrig`;
  setText(byId("title"), run.title);
  setText(byId("subtitle"), run.subtitle);
  lastNotice = run.state.notice?.number; // it was meant for an earlier page
}

export function showStatus(run) {
  const [words, tone] = standing(run);
  setText(byId("status"), words);
  byId("status").dataset.tone = tone;
  showBanner(problem(run));
  const { notice } = run.state;
  if (notice?.number !== lastNotice) showNotice(notice.words, notice.refused);
  lastNotice = notice?.number;
}

export function showBanner(words) {
  setText(byId("banner"), words ?? "");
  byId("banner").hidden = !words;
}

export function showNotice(words, isRefusal) {
  setText(byId("notice"), isRefusal ? `Refused: ${words}` : words);
  byId("notice").dataset.tone = isRefusal ? "bad" : "";
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => setText(byId("notice"), ""), NOTICE_MS + NOTICE_MS_PER_LETTER * words.length);
}

function standing({ state: { summary, cutOff, control }, isLost, last }) {
  if (cutOff) return ["Incomplete", "bad"];
  if (summary) return [OUTCOMES[summary.outcome], summary.outcome === "complete" ? "good" : "bad"];
  if (isLost) return ["Disconnected", "bad"];
  if (control) return [last < 0 ? "Starting" : control.paused ? "Live, paused" : "● Live", "good"];
  return ["Loading", ""];
}

function problem({ state: { summary, cutOff }, isLost, last }) {
  if (cutOff && last < 0) return "This recording is incomplete: it was cut off before its first tick.";
  if (cutOff) return `This recording is incomplete: it was cut off after tick ${last}. Everything up to there is shown.`;
  if (summary?.error) return summary.error;
  if (!isLost) return null;
  return "The server does not answer, and this page keeps trying. If it has ended, swarmrig view on the run's folder shows everything.";
}
