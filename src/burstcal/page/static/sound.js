// A detection's window of a recording: its spectrogram, with a line that follows the sound.
import { box, element } from "./dom.js";
import { addressOf } from "./rows.js";

export function soundWindow(row, shot) {
  const address = (sound) => addressOf(row, shot, "view", { sound, wider: shot.wider || null });
  const audio = element("audio", { src: address("clip"), autoplay: true });
  const playhead = box("playhead");
  const follow = () => {
    playhead.style.left = `${(100 * audio.currentTime) / audio.duration}%`;
    if (!audio.paused) requestAnimationFrame(follow);
  };
  audio.onplay = follow;
  return box("sound", shot.wider ? element("img", { src: address("picture"), alt: shot.name }) : shot.image, playhead, audio);
}
