import zmq

from swarmrig.node.control_client import set_heartbeats


def test_a_board_can_leave_a_run_that_has_been_paused_for_thousands_of_greetings():
    with zmq.Context() as context, context.socket(zmq.ROUTER) as sim:
        set_heartbeats(sim)
        with sim.get_monitor_socket(zmq.EVENT_DISCONNECTED) as monitor:
            port = sim.bind_to_random_port("tcp://127.0.0.1")
            with context.socket(zmq.DEALER) as board:
                board.connect(f"tcp://127.0.0.1:{port}")
                for _ in range(3000):
                    board.send(b"hello")
            assert monitor.poll(30_000)
            sim.disable_monitor()
        greetings = 0
        while sim.poll(100):
            greetings += sim.recv_multipart()[1] == b"hello"
    assert greetings == 3000
