"""The least that a lockstep tick can be: the rig's libraries and broker in the usual way, with nothing simulated.

Each tick, the sim sends every node a message by ZeroMQ. The node reads its batch from MQTT, publishes 40 bytes and
replies. A relay waits for all of those and publishes to each node what its neighbours in a ring sent.
"""

import asyncio
import multiprocessing
import socket
import time

import aiomqtt
import msgpack
import zmq
import zmq.asyncio

from swarmrig.broker.servers import Hosting, choose_broker, new_passwords, reserved_port
from swarmrig.sim.processes.brokers import OwnBroker
from swarmrig.sim.processes.supervisor import Supervisor

HEARD = 6  # of eight neighbours, at 20% loss


def client_for(access):
    nodelay = [(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)]
    return aiomqtt.Client(*access[:2], username=access.username, password=access.password, socket_options=nodelay)


async def greet(address, name):
    line = zmq.asyncio.Context().socket(zmq.DEALER)
    line.routing_id = name.encode()
    line.connect(address)
    await line.send(b"")
    return line


async def node(access, address, per_delivery):
    name = access.username
    async with client_for(access) as client:
        await client.subscribe(f"swarmrig/rx/{name}")
        line = await greet(address, name)
        while True:
            tick, *_ = msgpack.unpackb(await line.recv())
            for _ in range((HEARD if per_delivery else 1) * (tick > 0)):
                msgpack.unpackb((await anext(client.messages)).payload)
            await client.publish(f"swarmrig/tx/{name}", msgpack.packb([tick, [bytes(40)]]))
            await line.send(msgpack.packb([tick, "N"]))


async def relay(access, address, per_delivery, names):
    async with client_for(access) as client:
        await client.subscribe("swarmrig/tx/+")
        line = await greet(address, "radio")
        while True:
            tick = msgpack.unpackb(await line.recv())
            sent = [msgpack.unpackb((await anext(client.messages)).payload)[1] for _ in names]
            for number, name in enumerate(names):
                heard = [sent[(number + step) % len(names)] for step in range(1, HEARD + 1)]
                for batch in ([frame] for frame in heard) if per_delivery else [heard]:
                    await client.publish(f"swarmrig/rx/{name}", msgpack.packb([tick, batch]))
            await line.send(b"")


def ticks_per_second(vehicles, ticks, broker, per_delivery=False):
    names = [f"uav{number}" for number in range(1, vehicles + 1)]
    with Supervisor() as supervisor, reserved_port() as port:
        own = OwnBroker(choose_broker(broker), Hosting(port, new_passwords(names)), supervisor)
        own.start()
        own.wait_until_up(time.sleep)
        address = f"ipc://{supervisor.folder}/bare"
        jobs = [(node, own.access(name), address, per_delivery) for name in names]
        jobs.append((relay, own.access("radio"), address, per_delivery, names))
        children = [multiprocessing.get_context("fork").Process(target=_run, args=job, daemon=True) for job in jobs]
        try:
            for child in children:
                child.start()
            return _drive(address, names, ticks)
        finally:
            for child in filter(lambda child: child.pid, children):
                child.kill()
                child.join()


def _run(job, *arguments):
    asyncio.run(job(*arguments))


def _drive(address, names, ticks):
    with zmq.Context() as context, context.socket(zmq.ROUTER) as sim:
        sim.rcvtimeo, sim.linger = 60_000, 0
        sim.bind(address)
        for _ in range(len(names) + 1):
            sim.recv_multipart()
        began = time.perf_counter()
        for tick in range(ticks):
            for name in names:
                sim.send_multipart([name.encode(), msgpack.packb([tick, [3, 4], "N"])])
            for _ in names:
                msgpack.unpackb(sim.recv_multipart()[1])
            sim.send_multipart([b"radio", msgpack.packb(tick)])
            sim.recv_multipart()
        return ticks / (time.perf_counter() - began)
