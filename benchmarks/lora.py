"""The `lora` profile's delivery, beside pure ALOHA and LoRaSim.

Nodes are spread evenly over a disc, and each sends 20 bytes at SF7 to the ground station every 6 s, which is 94% of its
duty cycle. Each share is of 40,000 frames. The LoRaSim column follows its rules as we read them. Without capture we
lie a little above pure ALOHA, since no node collides with itself and a preamble bears some overlap. Capture depends on
how much the signals differ, so it saves fewer frames on a radio without fading.
"""

from _aloha import WITH_CAPTURE, delivered, pure_aloha
from _markdown import table

FRAMES = 40_000


def rows():
    for nodes, expected in WITH_CAPTURE.items():
        without, with_capture = (delivered(nodes, FRAMES, capture) for capture in (False, True))
        yield nodes, f"{without:.3f}", f"{pure_aloha(nodes):.3f}", f"{with_capture:.3f}", f"{expected:.2f}"


if __name__ == "__main__":
    table(["nodes", "without capture or fading", "pure ALOHA, e^(-2G)", "the `lora` profile", "LoRaSim"], rows())
