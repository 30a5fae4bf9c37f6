"""The `lora` profile's delivery beside pure ALOHA's e^(-2G) without capture, and beside LoRaSim's rules with it."""

from _aloha import WITH_CAPTURE, delivered, pure_aloha

if __name__ == "__main__":
    print(f"{'nodes':>6}{'no capture':>12}{'e^(-2G)':>10}{'capture':>10}{'LoRaSim':>10}")
    for nodes, expected in WITH_CAPTURE.items():
        without, with_capture = (delivered(nodes, 40_000, capture) for capture in (False, True))
        print(f"{nodes:6}{without:12.3f}{pure_aloha(nodes):10.3f}{with_capture:10.3f}{expected:10.2f}")
