// Which moment is shown. In a replay the page keeps time itself; in a live run its controls go to the run.

const REPLAY_TICKS_PER_S = 5;
export const SPEEDS = [0.25, 0.5, 1, 2, 5, 10, 20, 50, 100];

export class Player {
  constructor(run, command, onChange) {
    Object.assign(this, { run, command, onChange });
    this.time = 0;
    this.isReplaying = false;
    this.isFollowing = run.isLive;
    this.replaySpeed = SPEEDS.findLast((speed) => speed / run.tickS <= REPLAY_TICKS_PER_S) ?? SPEEDS[0];
  }

  /** Between two ticks, the later one is shown, with the vehicles on their way. */
  get tick() {
    return Math.ceil(this.time);
  }

  get isPlaying() {
    if (this.run.obeys) return !this.run.state.control.paused;
    return this.run.isLive ? this.isFollowing : this.isReplaying;
  }

  /** Null is unpaced. */
  get speed() {
    return this.run.isLive ? this.run.state.control.speed : this.replaySpeed;
  }

  setSpeed(speed) {
    if (this.run.obeys) this.command({ do: "speed", speed });
    this.replaySpeed = speed ?? this.replaySpeed;
    this.onChange();
  }

  toggle() {
    const wasPlaying = this.isPlaying;
    if (this.run.obeys) {
      this.isFollowing ||= !this.isPlaying;
      this.command({ do: this.isPlaying ? "pause" : "resume" });
    } else if (this.run.isLive) {
      this.seek(this.isFollowing ? this.tick : this.run.last);
      this.isFollowing = !wasPlaying;
    } else {
      this.seek(!wasPlaying && this.tick === this.run.last ? 0 : this.tick);
      this.isReplaying = !wasPlaying;
    }
    this.onChange();
  }

  step(ticks) {
    if (ticks > 0 && this.run.obeys && this.isFollowing) this.command({ do: "step" });
    else this.seek(this.tick + ticks);
  }

  seek(tick) {
    this.time = Math.max(Math.min(tick, this.run.last), 0);
    this.isReplaying = false;
    this.isFollowing = this.run.isLive && this.time === this.run.last;
    this.onChange();
  }

  seekEvent(direction) {
    const { events } = this.run;
    const next = direction > 0 ? events.find((e) => e.tick > this.tick) : events.findLast((e) => e.tick < this.tick);
    if (next) this.seek(next.tick);
  }

  /** Returns whether the moment will go on changing by itself. */
  advance(seconds) {
    const { last, tickS } = this.run;
    if (this.isFollowing) {
      const ticksPerS = this.isPlaying && this.speed ? this.speed / tickS : REPLAY_TICKS_PER_S;
      this.time = Math.min(Math.max(this.time + seconds * ticksPerS, last - 1.5), last);
    } else if (this.isReplaying) {
      this.time = Math.min(this.time + (seconds * this.replaySpeed) / tickS, last);
      this.isReplaying = this.time < last;
    }
    return (this.isFollowing || this.isReplaying) && this.time < last;
  }
}
